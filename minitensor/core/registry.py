"""The kernel registry: which code runs an op, for a device, dtype and layout."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError
from minitensor.core.loading import first_use, lock
from minitensor.core.op import Op
from minitensor.core.spec import Spec

Backend: TypeAlias = Literal["numba", "numpy", "cuda"]
# `run(*operands, *results)` fills the results, which the dispatcher has allocated.
Run: TypeAlias = Callable[..., object]

SMALL: int = 1024  # below this many elements, a kernel is not worth waiting for a compile
BACKENDS: dict[str, tuple[str, ...]] = {
    "cpu": ("minitensor.backends.numpy_kernels", "minitensor.backends.cpu.kernels"),
    "cuda": ("minitensor.backends.cuda.kernels",),
}


class Call(NamedTuple):
    """What a kernel is asked to do: an op on transformed operands."""

    op: Op
    dtype: DType  # the promoted one
    operands: tuple[Spec, ...]
    results: tuple[Spec, ...]
    in_place: tuple[int, ...] = ()  # if given, result k is operand in_place[k]


class Kernel(NamedTuple):
    """An entry of the registry. `build` does once what each run of one call would repeat."""

    name: str
    family: type[Op]
    build: Callable[[Call], Run]
    backend: Backend
    device: str = "cpu"
    dtypes: frozenset[DType] = dtypes.ALL
    layout: Literal["strided", "contiguous"] = "strided"
    compiles: bool = False  # whether small inputs should go to another kernel if there is one
    exact: bool = False  # whether it is for this very op, and not for those derived from it
    suits: Callable[[Call], bool] | None = None  # any further condition

    def serves(self, call: Call) -> bool:
        op = call.op
        if self.suits is not None and not self.suits(call):
            return False
        if self.exact and type(op) is not self.family:
            return False
        fits = self.layout == "strided" or all(x.contiguous for x in call.operands + call.results)
        return fits and call.dtype in self.dtypes


kernels: dict[type, list[Kernel]] = {}
listeners: list[Callable[[], None]] = []  # told when the choice of kernels may have changed

_loaded: set[str] = set()
_Build = TypeVar("_Build", bound=Callable[[Call], Run])


def nothing(*arrays: object) -> None:
    """What any back end runs for an empty result."""


def register(kernel: Kernel) -> None:
    """Add a kernel. It goes before the earlier ones of its family."""
    with lock:
        kernels.setdefault(kernel.family, []).insert(0, kernel)
        changed()


def unregister(kernel: Kernel) -> None:
    """Take a kernel out again."""
    with lock:
        kernels[kernel.family].remove(kernel)
        changed()


def changed() -> None:
    """Announce that plans made so far may name the wrong kernel."""
    for listener in listeners:
        listener()


def numba_kernel(
    family: type[Op],
    serves: frozenset[DType] = dtypes.ALL,
    suits: Callable[[Call], bool] | None = None,
) -> Callable[[_Build], _Build]:
    """Register the decorated builder as the compiled CPU kernel of an op or a family of ops."""

    def decorate(build: _Build) -> _Build:
        name = build.__name__
        register(Kernel(name, family, build, "numba", dtypes=serves, compiles=True, suits=suits))
        return build

    return decorate


def cuda_kernel(
    family: type[Op],
    serves: frozenset[DType] = dtypes.ALL,
    suits: Callable[[Call], bool] | None = None,
) -> Callable[[_Build], _Build]:
    """Register the decorated builder as the CUDA kernel of an op or a family of ops."""

    def decorate(build: _Build) -> _Build:
        register(Kernel(build.__name__, family, build, "cuda", "cuda", serves, suits=suits))
        return build

    return decorate


def load(device: str) -> None:
    """Import a device's back ends, which register their kernels."""
    if device not in _loaded:
        with first_use():
            for module in BACKENDS[device]:
                importlib.import_module(module)
            _loaded.add(device)


def select(call: Call, device: str, *, native: bool = False) -> Kernel:
    """Choose a kernel. The order of fallback is:

    1. the op's own kernels, then its family's, and last the op's NumPy form, or on CUDA a trip
       through the host;
    2. among those of one class, the latest registered that serves the dtype and layout;
    3. for small inputs, a kernel that must be compiled goes behind all others, unless the caller
       wants `native` code or `MINITENSOR_KERNELS` says otherwise.
    """
    load(device)
    known = [k for cls in type(call.op).__mro__ for k in kernels.get(cls, ()) if k.device == device]
    able = [kernel for kernel in known if kernel.serves(call)]
    if not able:
        listed = "; ".join(
            f"{k.name} ({k.layout}: {dtypes.describe(k.dtypes)})"
            for k in known
            if k.family is not Op
        )
        raise DTypeError(f"no {device} kernel serves {call.dtype}. Registered: {listed or 'none'}")
    small = all(x.size < SMALL for x in call.operands + call.results)
    if setting() == "default" and not native and (small or call.op.best_in_numpy):
        return min(able, key=lambda kernel: kernel.compiles)
    return able[0]


def setting() -> str:
    """`MINITENSOR_KERNELS`. With "python", Numba's kernels are chosen but run uncompiled."""
    chosen = os.environ.get("MINITENSOR_KERNELS") or "default"
    if chosen not in ("default", "numba", "python"):
        raise ValueError(
            f"MINITENSOR_KERNELS must be 'default', 'numba' or 'python', not {chosen!r}"
        )
    return chosen

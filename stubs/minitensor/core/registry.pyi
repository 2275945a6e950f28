# Made from the source by tools/make_stubs.py.
"""The kernel registry: which code runs an op, for a device, dtype and layout."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, TypeVar
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.op import Op
from minitensor.core.spec import Spec

Backend: TypeAlias = Literal["numba", "numpy", "cuda"]
Run: TypeAlias = Callable[..., object]
SMALL: int = ...
BACKENDS: dict[str, tuple[str, ...]] = ...

class Call(NamedTuple):
    """What a kernel is asked to do: an op on transformed operands."""

    op: Op
    dtype: DType
    operands: tuple[Spec, ...]
    results: tuple[Spec, ...]
    in_place: tuple[int, ...] = ...

class Kernel(NamedTuple):
    """An entry of the registry. `build` does once what each run of one call would repeat."""

    name: str
    family: type[Op]
    build: Callable[[Call], Run]
    backend: Backend
    device: str = ...
    dtypes: frozenset[DType] = ...
    layout: Literal["strided", "contiguous"] = ...
    compiles: bool = ...
    exact: bool = ...
    suits: Callable[[Call], bool] | None = ...

    def serves(self, call: Call) -> bool: ...

kernels: dict[type, list[Kernel]] = ...
listeners: list[Callable[[], None]] = ...
_loaded: set[str] = ...
_Build = TypeVar("_Build", bound=Callable[[Call], Run])

def nothing(*arrays: object) -> None:
    """What any back end runs for an empty result."""

def register(kernel: Kernel) -> None:
    """Add a kernel. It goes before the earlier ones of its family."""

def unregister(kernel: Kernel) -> None:
    """Take a kernel out again."""

def changed() -> None:
    """Announce that plans made so far may name the wrong kernel."""

def numba_kernel(
    family: type[Op],
    serves: frozenset[DType] = dtypes.ALL,
    suits: Callable[[Call], bool] | None = None,
) -> Callable[[_Build], _Build]:
    """Register the decorated builder as the compiled CPU kernel of an op or a family of ops."""

def cuda_kernel(
    family: type[Op],
    serves: frozenset[DType] = dtypes.ALL,
    suits: Callable[[Call], bool] | None = None,
) -> Callable[[_Build], _Build]:
    """Register the decorated builder as the CUDA kernel of an op or a family of ops."""

def load(device: str) -> None:
    """Import a device's back ends, which register their kernels."""

def select(call: Call, device: str, *, native: bool = False) -> Kernel:
    """Choose a kernel. The order of fallback is:

    1. the op's own kernels, then its family's, and last the op's NumPy form, or on CUDA a trip
       through the host;
    2. among those of one class, the latest registered that serves the dtype and layout;
    3. for small inputs, a kernel that must be compiled goes behind all others, unless the caller
       wants `native` code or `MINITENSOR_KERNELS` says otherwise.
    """

def setting() -> str:
    """`MINITENSOR_KERNELS`. With "python", Numba's kernels are chosen but run uncompiled."""

"""Putting a function of NumPy arrays ahead of a built-in op's kernels."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import numpy as np

from minitensor.core import dtypes as types
from minitensor.core import registry
from minitensor.core.devices import DeviceLike, as_device
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import DeviceError, DTypeError, ShapeError
from minitensor.core.op import Op, View
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.spec import Array
from minitensor.extend.rules import chosen_dtypes
from minitensor.ops.embedding import Embedding
from minitensor.ops.matmul import Matmul

# These serve other functions too, or take a counter or a count that the function does not show.
_UNLIKE_THEIR_FUNCTIONS = {"arange", "dropout", "full", "gather", "nonzero", "norm", "scatter"}
_UNLIKE_THEIR_FUNCTIONS |= {"rand", "randint", "randn"}


class KernelHandle:
    """A registered kernel. It serves until `remove()` is called, or a `with` block ends."""

    _kernels: list[Kernel]

    def __init__(self, kernels: list[Kernel]) -> None:
        self._kernels = kernels

    def remove(self) -> None:
        """Go back to the kernel that served before."""
        while self._kernels:
            registry.unregister(self._kernels.pop())

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self.remove()


def _subclasses(cls: type[Op]) -> Iterator[type[Op]]:
    for child in cls.__subclasses__():
        yield child
        yield from _subclasses(child)


def _ops_named(op: str | Callable[..., object]) -> list[type[Op]]:
    if hasattr(op, "_op"):
        return [op._op]
    name = op if isinstance(op, str) else getattr(op, "__name__", repr(op))
    found = [cls for cls in _subclasses(Op) if cls.name == name and not issubclass(cls, View)]
    if not found:
        raise ValueError(
            f"register_kernel: no op that runs a kernel is named {name!r}; mt.explain shows the "
            "names of the ops that a function is made of"
        )
    if not isinstance(op, str) and name in _UNLIKE_THEIR_FUNCTIONS:
        raise ValueError(
            f"register_kernel: the op {name!r} does not take the operands of the function of that "
            "name, so a kernel for the function cannot serve it; write an op with extend.kernel"
        )
    return found


def register_kernel(
    op: str | Callable[..., object],
    kernel: Callable[..., Any],
    *,
    dtypes: Iterable[DTypeLike] | None = None,
    device: DeviceLike = "cpu",
    layout: Literal["strided", "contiguous"] = "strided",
) -> KernelHandle:
    """Have `kernel` compute an op, given by its function or by the name that `explain` shows.

    It gets the function's operands, promoted, as read-only NumPy arrays, and the op's attributes
    (such as `axes` and `keepdims` for `sum`) as keywords, and returns the result. It goes before
    all kernels registered earlier, for the given promoted dtypes. The op's gradient rule stays.

    >>> import numpy as np
    >>> with mt.extend.register_kernel(mt.exp, np.exp, dtypes=["float64"]):
    ...     mt.explain(mt.exp, mt.ones(5000, dtype="float64")).steps[0].backend
    'numpy'
    """
    if not callable(kernel):
        raise TypeError(
            f"register_kernel: the kernel must be callable, not {type(kernel).__name__}"
        )
    if layout not in ("strided", "contiguous"):
        raise ValueError(
            f"register_kernel: layout must be 'strided' or 'contiguous', not {layout!r}"
        )
    if as_device(device) != "cpu":
        raise DeviceError("register_kernel: a NumPy kernel serves only the CPU; see `elementwise`")
    name, place = getattr(kernel, "__name__", "kernel"), as_device(device).type
    backend: Any = "numba" if type(kernel).__module__.startswith("numba") else "numpy"
    build = functools.partial(_user_run, kernel, name)
    served = chosen_dtypes(dtypes, types.ALL)
    kernels = [
        Kernel(name, cls, build, backend, place, served, layout, exact=True, suits=_is_public)
        for cls in _ops_named(op)
    ]
    registry.load(place)  # the built-in ones first, so that these go before them
    for entry in kernels:
        registry.register(entry)
    return KernelHandle(kernels)


def _is_public(call: Call) -> bool:
    """RMS norm runs on layer norm's op, but is not what a kernel for `layer_norm` computes."""
    return bool(getattr(call.op, "centred", True))


def _as_public(op: Op, kernel: Callable[..., Any], operands: list[Array]) -> Any:
    """Call a kernel as its function would be. Whatever else the op does is done here."""
    if isinstance(op, Matmul):
        a, b, *bias = operands
        product = kernel(a.mT if op.transpose_a else a, b.mT if op.transpose_b else b)
        return product + bias[0] if bias and np.shape(product)[-1:] == bias[0].shape else product
    if isinstance(op, Embedding):
        table, ids = operands
        if ids.size and not 0 <= ids.min() <= ids.max() < op.rows:
            raise op.fault(table, ids)
        return kernel(ids, table)
    return kernel(*operands, **{key: x for key, x in vars(op).items() if key != "centred"})


def _user_run(kernel: Callable[..., Any], name: str, call: Call) -> Run:
    count, public = len(call.operands), call.results[: len(call.results) - call.op.byproducts]
    own: Run = registry.nothing
    if call.op.byproducts:  # what only the gradient rule reads still comes from our own kernel
        own = next(x for x in registry.kernels[type(call.op)] if x.compiles).build(call)

    def run(*arrays: Array) -> None:
        operands = [x.view() for x in arrays[:count]]
        for x in operands:
            x.flags.writeable = False
        returned = _as_public(call.op, kernel, operands)
        values = [np.asarray(x) for x in (returned if isinstance(returned, tuple) else (returned,))]
        got, wanted = [x.shape for x in values], [x.shape for x in public]
        if got != wanted:
            raise ShapeError(f"{call.op.name}: kernel {name} returned shapes {got}, not {wanted}")
        own(*arrays)
        for result, value in zip(arrays[count:], values, strict=False):
            if value.dtype.kind == "c" and result.dtype.kind != "c":
                raise DTypeError(
                    f"{call.op.name}: kernel {name} returned complex values for {result.dtype}"
                )
            np.copyto(result, value, casting="unsafe")

    return run

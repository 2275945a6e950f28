# Made from the source by tools/make_stubs.py.
"""Putting a function of NumPy arrays ahead of a built-in op's kernels."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.op import Op
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.spec import Array

class KernelHandle:
    """A registered kernel. It serves until `remove()` is called, or a `with` block ends."""

    _kernels: list[Kernel]

    def __init__(self, kernels: list[Kernel]) -> None: ...
    def remove(self) -> None:
        """Go back to the kernel that served before."""

    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

def _subclasses(cls: type[Op]) -> Iterator[type[Op]]: ...
def _ops_named(op: str | Callable[..., object]) -> list[type[Op]]: ...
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

def _is_public(call: Call) -> bool:
    """RMS norm runs on layer norm's op, but is not what a kernel for `layer_norm` computes."""

def _as_public(op: Op, kernel: Callable[..., Any], operands: list[Array]) -> Any:
    """Call a kernel as its function would be. Whatever else the op does is done here."""

def _user_run(kernel: Callable[..., Any], name: str, call: Call) -> Run: ...

# Made from the source by tools/make_stubs.py.
"""Defining your own ops, and your own kernels for the built-in ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Protocol, TypeAlias
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Op
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.tensor import Operand, Tensor

__all__ = ["ElementwiseFunction", "KernelHandle", "elementwise", "register_kernel"]
GradientRule: TypeAlias = Callable[..., Tensor | Sequence[Tensor | None]]

class ElementwiseFunction(Protocol):
    """What `elementwise` makes of a formula."""

    __name__: str

    def __call__(self, *operands: Operand) -> Tensor: ...

def _dtypes(names: Iterable[DTypeLike] | None, default: frozenset[DType]) -> frozenset[DType]: ...
def elementwise(
    *, gradient: GradientRule | None = None, dtypes: Iterable[DTypeLike] | None = None
) -> Callable[[Callable[..., complex]], ElementwiseFunction]:
    """Make an op of a function of numbers. It broadcasts, promotes, vectorises and uses threads.

    `gradient(grad, out, *operands)` is written with tensors and returns each operand's gradient.
    `dtypes` are those that the op computes in, by default the real floats; if none of them is an
    integer, integer operands become float32.

    >>> import math
    >>> @mt.extend.elementwise(gradient=lambda grad, out, x: grad * -2 * x * out)
    ... def bell(x: float) -> float:
    ...     return math.exp(-x * x)
    >>> mt.grad(bell)(mt.tensor(1.0))
    tensor(-0.7357589, shape=(), dtype=float32)
    """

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

    It gets the promoted operands as read-only NumPy arrays, and the op's attributes (such as `axes`
    and `keepdims` for `sum`) as keywords, and returns the result. It goes before all kernels
    registered earlier, for the given promoted dtypes. The op's gradient rule stays.

    >>> import numpy as np
    >>> with mt.extend.register_kernel(mt.exp, np.exp, dtypes=["float64"]):
    ...     mt.explain(mt.exp, mt.ones(5000, dtype="float64")).steps[0].backend
    'numpy'
    """

def _user_run(kernel: Callable[..., Any], name: str, call: Call) -> Run: ...

# Made from the source by tools/make_stubs.py.
"""Making an elementwise op of a function of numbers."""

from collections.abc import Callable, Iterable
from typing import Protocol
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Operand, Tensor
from minitensor.extend.rules import GradientRule

class ElementwiseFunction(Protocol):
    """What `elementwise` makes of a formula."""

    __name__: str

    def __call__(self, *operands: Operand) -> Tensor: ...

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

# Made from the source by tools/make_stubs.py.
"""Norms. None overflows or underflows on the way, and each has gradient 0 at 0."""

from typing import Literal
from minitensor.core.shapes import Axes
from minitensor.core.tensor import Tensor

def vector_norm(
    x: Tensor, /, axis: Axes = None, *, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """sum(|x| ** ord) ** (1 / ord) over some axes. Order 0 counts what is not zero.

    >>> mt.linalg.vector_norm(mt.tensor([3e30, 4e30]))
    tensor(5.e+30, shape=(), dtype=float32)
    """

def _power_norm(sizes: Tensor, axes: tuple[int, ...], order: float) -> Tensor: ...
def matrix_norm(
    x: Tensor, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Tensor:
    """A norm of each matrix.

    "fro" is the root of the sum of squares and "nuc" the sum of the singular values. 1, inf and 2
    are the largest column sum, row sum and singular value; -1, -inf and -2 are the smallest.
    """

def renorm(x: Tensor, /, p: float, axis: int, maxnorm: float) -> Tensor:
    """`x` with each slice along an axis scaled down, if need be, to a `p`-norm of `maxnorm`.

    >>> mt.renorm(mt.tensor([[6.0, 8.0], [3.0, 0.0]]), 2, 0, 5.0)
    tensor([[3., 4.],
            [3., 0.]], shape=(2, 2), dtype=float32)
    """

def norm(
    x: Tensor,
    /,
    ord: float | Literal["fro", "nuc"] | None = None,
    axis: Axes = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """`vector_norm` over one axis, or `matrix_norm` over two; by default over all that `x` has.

    With no `ord` it is the root of the sum of squares, over any axes.

    >>> mt.linalg.norm(mt.tensor([[3.0, 4.0], [0.0, 1.0]]), axis=1)
    tensor([5., 1.], shape=(2,), dtype=float32)
    """

def cond(x: Tensor, /, p: float | Literal["fro", "nuc"] | None = None) -> Tensor:
    """The condition number in a matrix norm, by default 2. A singular matrix's is infinite.

    >>> mt.linalg.cond(mt.tensor([[4.0, 0.0], [0.0, 0.5]]))
    tensor(8., shape=(), dtype=float32)
    """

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

# Made from the source by tools/make_stubs.py.
"""Products and traces."""

from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor

def cross(x1: Tensor, x2: Tensor, /, axis: int = -1) -> Tensor:
    """The cross product of vectors of three elements along an axis. The other axes broadcast."""

def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The matrix of x1[i] * x2[j], for two vectors."""

def trace(x: Tensor, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Tensor:
    """The sum of each matrix's diagonal, or of one above or below it."""

def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, if `n` is negative."""

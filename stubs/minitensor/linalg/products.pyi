# Made from the source by tools/make_stubs.py.
"""Products and traces."""

from collections.abc import Sequence
from minitensor.core import modes
from minitensor.core.dtypes import DTypeLike
from minitensor.core.op import Gradients, Op
from minitensor.core.tensor import Tensor

class Cross(Op):
    """Only the history of a cross product, whose gradients are two more of them."""

    axis: int

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients: ...

def _crossed(a: Tensor, b: Tensor, axis: int) -> Tensor: ...
def cross(x1: Tensor, x2: Tensor, /, axis: int = -1) -> Tensor:
    """The cross product of vectors of three elements along an axis. The other axes broadcast."""

def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The matrix of x1[i] * x2[j], for two vectors."""

def trace(x: Tensor, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Tensor:
    """The sum of each matrix's diagonal, or of one above or below it."""

def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, if `n` is negative."""

def multi_dot(tensors: Sequence[Tensor], /) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. Its ends may be vectors.

    >>> mt.linalg.multi_dot([mt.ones(2, 50), mt.ones(50, 50), mt.ones(50)])
    tensor([2500., 2500.], shape=(2,), dtype=float32)
    """

def vander(x: Tensor, /, N: int | None = None) -> Tensor:
    """For each element of some vectors, a row of its powers from 0 to N - 1; by default square.

    >>> mt.linalg.vander(mt.tensor([2, 3]), N=3)
    tensor([[1, 2, 4],
            [1, 3, 9]], shape=(2, 3), dtype=int64)
    """

@modes.full_precision
def householder_product(A: Tensor, tau: Tensor, /) -> Tensor:
    """The first columns of the product of the reflections I - tau[i] v vᴴ, in the shape of A.

    The i-th v is 0 above row i, 1 in that row, and below it is column i of A.

    >>> mt.linalg.householder_product(mt.ones(2, 2), mt.tensor([1.0]))
    tensor([[ 0., -1.],
            [-1.,  0.]], shape=(2, 2), dtype=float32)
    """

# Made from the source by tools/make_stubs.py.
"""Triangular systems, and systems whose matrix is given by its Cholesky factor."""

from typing import Any
from minitensor.core.op import Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.linalg.solving import Solve

BLOCK: int = ...

def substitute(a: Array, b: Array, *, upper: bool, unit: bool) -> Array:
    """Solve with one triangle of `a`. NumPy has only LAPACK's general solver."""

class SolveTriangular(Solve):
    upper: bool
    unit: bool

    def solver(self, a: Array, b: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients: ...

def solve_triangular(
    A: Tensor, B: Tensor, /, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """The X for which A @ X is B, or if not `left`, X @ A. Only one triangle of A is read.

    With `unitriangular` its diagonal counts as ones. B is one vector or a stack of matrices.

    >>> lower = mt.tensor([[2.0, 0.0], [1.0, 1.0]])
    >>> mt.linalg.solve_triangular(lower, mt.tensor([2.0, 3.0]), upper=False)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """

def cholesky_solve(B: Tensor, L: Tensor, /, upper: bool = False) -> Tensor:
    """The X for which A @ X is B, where L is `cholesky(A, upper=upper)`.

    >>> factor = mt.linalg.cholesky(4 * mt.eye(2))
    >>> mt.linalg.cholesky_solve(mt.tensor([4.0, 8.0]), factor)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """

def cholesky_inverse(L: Tensor, /, upper: bool = False) -> Tensor:
    """The inverse of A, where L is `cholesky(A, upper=upper)`.

    >>> mt.linalg.cholesky_inverse(2 * mt.eye(2))
    tensor([[0.25, 0.  ],
            [0.  , 0.25]], shape=(2, 2), dtype=float32)
    """

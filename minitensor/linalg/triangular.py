"""Triangular systems, and systems whose matrix is given by its Cholesky factor."""

from __future__ import annotations

from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.dispatch import apply
from minitensor.core.op import Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import adjoint, square
from minitensor.linalg.solving import Solve, solved
from minitensor.ops.families import cast, widened

BLOCK: int = 32  # larger matrices are halved, so that most of the work is matrix products


def substitute(a: Array, b: Array, *, upper: bool, unit: bool) -> Array:
    """Solve with one triangle of `a`. NumPy has only LAPACK's general solver."""
    n = a.shape[-1]
    if n <= BLOCK:  # on an upper triangle its pivoting swaps nothing, so it just substitutes
        order = slice(None, None, 1 if upper else -1)
        triangle = np.triu(a[..., order, order])
        if unit:
            triangle[..., range(n), range(n)] = 1
        return np.linalg.solve(triangle, b[..., order, :])[..., order, :]
    halves = slice(n // 2), slice(n // 2, n)
    first, second = halves[::-1] if upper else halves
    known = substitute(a[..., first, first], b[..., first, :], upper=upper, unit=unit)
    rest = b[..., second, :] - a[..., second, first] @ known
    rest = substitute(a[..., second, second], rest, upper=upper, unit=unit)
    return np.concatenate([rest, known] if upper else [known, rest], -2)


class SolveTriangular(Solve):
    upper: bool
    unit: bool

    failure = "the matrix is singular, having a zero on its diagonal"

    def solver(self, a: Array, b: Array) -> Any:
        return substitute(a, b, upper=self.upper, unit=self.unit)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients:
        of_b = apply(SolveTriangular(not self.upper, self.unit), adjoint(a), grad)

        def of_a() -> Tensor:
            full, k = -of_b @ adjoint(out), int(self.unit)
            return mt.triu(full, k=k) if self.upper else mt.tril(full, k=-k)

        return of_a, of_b


def solve_triangular(
    A: Tensor, B: Tensor, /, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """The X for which A @ X is B, or if not `left`, X @ A. Only one triangle of A is read.

    With `unitriangular` its diagonal counts as ones. B is one vector or a stack of matrices.

    >>> lower = mt.tensor([[2.0, 0.0], [1.0, 1.0]])
    >>> mt.linalg.solve_triangular(lower, mt.tensor([2.0, 3.0]), upper=False)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """
    op = SolveTriangular(bool(upper) == bool(left), bool(unitriangular))
    return solved("solve_triangular", lambda a, b: apply(op, a, b), A, B, left=left)


def cholesky_solve(B: Tensor, L: Tensor, /, upper: bool = False) -> Tensor:
    """The X for which A @ X is B, where L is `cholesky(A, upper=upper)`.

    >>> factor = mt.linalg.cholesky(4 * mt.eye(2))
    >>> mt.linalg.cholesky_solve(mt.tensor([4.0, 8.0]), factor)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """

    def both(factor: Tensor, b: Tensor) -> Tensor:
        lower = adjoint(factor) if upper else factor
        half = solve_triangular(lower, b, upper=False)
        return solve_triangular(adjoint(lower), half, upper=True)

    return solved("cholesky_solve", both, L, B)


def cholesky_inverse(L: Tensor, /, upper: bool = False) -> Tensor:
    """The inverse of A, where L is `cholesky(A, upper=upper)`.

    >>> mt.linalg.cholesky_inverse(2 * mt.eye(2))
    tensor([[0.25, 0.  ],
            [0.  , 0.25]], shape=(2, 2), dtype=float32)
    """
    factor, dtype = widened(square("cholesky_inverse", L))
    unit = mt.eye(factor.shape[-1], dtype=factor.dtype, device=factor.device)
    return cast(cholesky_solve(unit, factor, upper), dtype)

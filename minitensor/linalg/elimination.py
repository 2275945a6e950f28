"""The LU factorisation. NumPy does not offer LAPACK's, so this one is made of its products."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Gradients, Keep, Op
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.linalg import lapack
from minitensor.linalg.lapack import Lapack, run
from minitensor.linalg.solving import solved
from minitensor.linalg.triangular import solve_triangular, substitute
from minitensor.ops.families import conjugate

NARROW: int = 32  # so many columns are eliminated one at a time, by Crout's method


def _eliminate(a: Array, pivots: Array, start: int, stop: int, swaps: bool) -> None:
    """Factorise some columns of a stack of matrices in place: the left half, then the right."""
    if stop - start > NARROW:
        middle = (start + stop) // 2
        _eliminate(a, pivots, start, middle, swaps)
        _update(a, start, middle, stop)
        _eliminate(a, pivots, middle, stop, swaps)
        return
    each = np.arange(len(a))
    for j in range(start, stop):
        column = a[:, j:, j]
        column -= (a[:, j:, start:j] @ a[:, start:j, j, None])[..., 0]
        if swaps:  # by LAPACK's measure of size
            sizes = abs(column.real) + abs(column.imag) if a.dtype.kind == "c" else abs(column)
            rows = j + sizes.argmax(1)
            a[:, j], a[each, rows], pivots[:, j] = a[each, rows], a[:, j].copy(), rows + 1
        elif column[column[:, 0] == 0].any():
            raise np.linalg.LinAlgError
        column[:, 1:] /= column[:, :1] + (column[:, :1] == 0)
        a[:, j, j + 1 : stop] -= (a[:, None, j, start:j] @ a[:, start:j, j + 1 : stop])[:, 0]


def _update(a: Array, start: int, middle: int, stop: int) -> None:
    """Apply the elimination of the columns from `start` to those from `middle` to `stop`."""
    done, rest = slice(start, middle), slice(middle, stop)
    a[:, done, rest] = substitute(a[:, done, done], a[:, done, rest], upper=False, unit=True)
    a[:, middle:, rest] -= a[:, middle:, done] @ a[:, done, rest]


class Lu(Lapack):
    pivot: bool

    keeps = Keep.RESULT
    failure = "without pivoting it meets a zero on the diagonal; use pivot=True"

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]:
        return dense(a.shape, dtype), dense((*a.shape[:-2], min(a.shape[-2:])), dtypes.int32)

    def compute(self, a: Array) -> Any:
        k = min(a.shape[-2:])
        pivots = np.tile(np.arange(1, k + 1), (*a.shape[:-2], 1))
        a = a.astype(np.result_type(a, np.float64), order="C")
        if a.size:
            stack = a.reshape(-1, *a.shape[-2:])
            _eliminate(stack, pivots.reshape(-1, k), 0, k, self.pivot)
            _update(stack, 0, k, a.shape[-1])
        return a, pivots

    def vjp(self, grad: tuple[Tensor, None], out: tuple[Tensor, ...], a: Tensor) -> Gradients:
        of_lu, h, k = grad[0], lapack.adjoint(out[0]), min(a.shape[-2:])

        def over_lower(x: Tensor) -> Tensor:
            return solve_triangular(h[..., :k, :k], x, upper=True, unitriangular=True)

        def over_upper(x: Tensor) -> Tensor:
            return solve_triangular(h[..., :k, :k], x, upper=False, left=False)

        # Beyond the leading square there are more columns of U, or more rows of L.
        of_lower, of_upper = mt.tril(of_lu[..., :k, :k], k=-1), mt.triu(of_lu[..., :k, :k])
        if wide := a.shape[-1] > k:
            of_rest = over_lower(of_lu[..., k:])
            of_lower = of_lower - of_rest @ h[..., k:, :]
        else:
            of_rest = over_upper(of_lu[..., k:, :])
            of_upper = of_upper - h[..., k:] @ of_rest
        lower_h, upper_h = mt.triu(h[..., :k, :k], k=1), mt.tril(h[..., :k, :k])
        inner = mt.tril(of_lower + lower_h @ of_lower, k=-1) + mt.triu(of_upper @ upper_h)
        total = mt.concat([over_upper(over_lower(inner)), of_rest], -1 if wide else -2)
        return (_rows(total, apply(RowOrder(a.shape[-2], True), out[1])),)


class RowOrder(Op):
    """For each row of L @ U, the row of the matrix that the swaps put there; or the inverse."""

    rows: int
    inverse: bool

    name = "lu_solve"

    def infer(self, dtype: DType, pivots: Spec) -> Spec:
        return dense((*pivots.shape[:-1], self.rows), dtypes.int64)

    def numpy(self, pivots: Array) -> Array:
        if (bad := pivots[(pivots < 1) | (pivots > self.rows)]).size:
            raise IndexError(f"lu_solve: pivots run from 1 to {self.rows}, got {bad[0]}")
        order = np.tile(np.arange(self.rows), (*pivots.shape[:-1], 1))
        each = np.indices(pivots.shape[:-1], sparse=True)
        for row in range(pivots.shape[-1]):
            here, there = (*each, row), (*each, pivots[..., row] - 1)
            order[here], order[there] = order[there], order[here]
        return order.argsort() if self.inverse else order


def _rows(x: Tensor, order: Tensor) -> Tensor:
    ndim = max(x.ndim, order.ndim + 1)
    index = order.reshape((1,) * (ndim - order.ndim - 1) + order.shape + (1,))
    return mt.take_along_axis(x.reshape((1,) * (ndim - x.ndim) + x.shape), index, -2)


class LUFactorResult(NamedTuple):
    """The result of `lu_factor`."""

    LU: Tensor
    pivots: Tensor


def lu_factor(x: Tensor, /, *, pivot: bool = True) -> LUFactorResult:
    """The factors of `lu` in LAPACK's compact form, for `lu_solve`.

    L lies below the diagonal, and U on and above it. Row i was swapped with row pivots[i] - 1.

    >>> mt.linalg.lu_factor(mt.tensor([[1.0, 2.0], [2.0, 2.0]])).pivots
    tensor([2, 2], shape=(2,), dtype=int32)
    """
    return LUFactorResult(*run(Lu(bool(pivot)), x))


class LUResult(NamedTuple):
    """The result of `lu`."""

    P: Tensor
    L: Tensor
    U: Tensor


def lu(x: Tensor, /, *, pivot: bool = True) -> LUResult:
    """A permutation P, a lower L with ones on its diagonal and an upper U, with P @ L @ U = x.

    Without `pivot`, P is the identity.

    >>> mt.linalg.lu(mt.tensor([[1.0, 2.0], [2.0, 2.0]])).U
    tensor([[2., 2.],
            [0., 1.]], shape=(2, 2), dtype=float32)
    """
    return unpack_lu(*lu_factor(x, pivot=pivot))


def unpack_lu(both: Tensor, pivots: Tensor) -> LUResult:
    """The factors of `lu`, from those of `lu_factor`."""
    rows, k, device = both.shape[-2], pivots.shape[-1], both.device
    order = apply(RowOrder(rows, False), pivots)
    permutation = mt.arange(rows, device=device)[:, None] == order[..., None, :]
    lower = mt.tril(both[..., :k], k=-1) + mt.eye(rows, k, dtype=both.dtype, device=device)
    return LUResult(permutation.astype(both.dtype), lower, mt.triu(both[..., :k, :]))


def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, /, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """The X for which A @ X is B, given `lu_factor(A)`; or if not `left`, X @ A.

    With `adjoint`, it solves with the conjugate transpose of A.

    >>> factors = mt.linalg.lu_factor(mt.tensor([[1.0, 2.0], [2.0, 2.0]]))
    >>> mt.linalg.lu_solve(*factors, mt.tensor([5.0, 6.0]))
    tensor([1., 2.], shape=(2,), dtype=float32)
    """
    both, pivots = lapack.square("lu_solve", LU), as_tensor("lu_solve", pivots)
    if pivots.dtype not in dtypes.INTEGER:
        raise DTypeError(f"lu_solve: pivots must be integers, not {pivots.dtype}")
    if pivots.shape != both.shape[:-1]:
        raise ShapeError(f"lu_solve: pivots of shape {pivots.shape} do not suit LU of {both.shape}")
    transposed = bool(adjoint) == bool(left)
    order = apply(RowOrder(both.shape[-1], transposed), pivots)

    def solver(factors: Tensor, b: Tensor) -> Tensor:
        b = b if transposed else _rows(b, order)
        half = solve_triangular(factors, b, upper=False, unitriangular=not transposed)
        x = solve_triangular(factors, half, upper=True, unitriangular=transposed)
        return _rows(x, order) if transposed else x

    return solved("lu_solve", solver, conjugate(both).mT if adjoint else both, B, left=left)

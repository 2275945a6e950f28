"""Factorisations and spectra."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.linalg.factorisations import mirrored
from minitensor.linalg.lapack import adjoint, square
from minitensor.torch import return_types
from minitensor.torch.door.tables import Function

_CholeskyEx = return_types.define("linalg_cholesky_ex", "L info")
_Eig = return_types.define("linalg_eig", "eigenvalues eigenvectors")
_Eigh = return_types.define("linalg_eigh", "eigenvalues eigenvectors")
_Lu = return_types.define("linalg_lu", "P L U")
_LuFactor = return_types.define("linalg_lu_factor", "LU pivots")
_LuFactorEx = return_types.define("linalg_lu_factor_ex", "LU pivots info")
_Qr = return_types.define("linalg_qr", "Q R")
_Slogdet = return_types.define("linalg_slogdet", "sign logabsdet")
_Svd = return_types.define("linalg_svd", "U S Vh")


def nothing(like: Tensor, dtype: Any = None) -> Tensor:
    """What stands for a result that was not asked for."""
    return mt.zeros(0, dtype=dtype or like.dtype, device=like.device)


def from_triangle(name: str, x: Tensor, upper: bool = False) -> Tensor:
    """The Hermitian matrix that has one triangle of `x`. The gradient still goes to both."""
    values = square(name, x).detach()
    whole = mirrored(adjoint(values) if upper else values)
    return whole + mt.where(mt.isfinite(values), x - values, 0) if x.requires_grad else whole


def _is_upper(uplo: str) -> bool:
    if uplo.upper() not in ("L", "U"):
        raise RuntimeError(f"UPLO is 'L' or 'U', not {uplo!r}")
    return uplo.upper() == "U"


def _cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    return mt.linalg.cholesky(from_triangle("cholesky", input, upper), upper=upper)


def _first_bad_minor(matrix: Tensor) -> int:
    """The order of the smallest leading minor that is not positive definite, or 0."""
    good, bad = 0, len(matrix) + 1
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            fits = mt.all(mt.isfinite(mt.linalg.cholesky(matrix[:middle, :middle])))
        except mt.linalg.LinAlgError:
            fits = mt.tensor(False)
        good, bad = (middle, bad) if fits else (good, middle)
    return 0 if good == len(matrix) else bad


def _cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    info = mt.zeros(input.shape[:-2], dtype=mt.int32, device=input.device)
    try:
        factor = _cholesky(input, upper=upper)
        if mt.all(mt.isfinite(factor)):
            return _CholeskyEx(factor, info)
    except mt.linalg.LinAlgError:
        if check_errors:
            raise
    stack = mt.flatten(from_triangle("cholesky_ex", input.detach(), upper)[None], 0, -3)
    info[...] = mt.reshape(mt.tensor([_first_bad_minor(matrix) for matrix in stack]), info.shape)
    return _CholeskyEx(where_sound(info, lambda x: _cholesky(x, upper=upper), input), info)


def where_sound(info: Tensor, f: Function, x: Tensor) -> Tensor:
    """`f` of each matrix whose `info` is 0. The others' results, which mean nothing, are NaN."""
    failed = (info != 0)[..., None, None]
    unit = mt.eye(x.shape[-1], dtype=x.dtype, device=x.device)
    return mt.where(failed, mt.nan, f(mt.where(failed, unit, x)))


def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    """`lu_factor`, with the place of each matrix's first pivot of zero, counted from 1."""
    both, pivots = mt.linalg.lu_factor(A, pivot=pivot)
    zeros = mt.linalg.diagonal(both) == 0
    if check_errors and mt.any(zeros):
        raise mt.linalg.LinAlgError("the matrix is singular, having a pivot of zero")
    first = mt.count_nonzero(mt.cumulative_sum(zeros, -1) == 0, -1) + 1
    return _LuFactorEx(both, pivots, mt.astype(first * mt.any(zeros, -1), mt.int32))


def _lu(A: Tensor, *, pivot: bool = True) -> Any:
    permutation, lower, upper = mt.linalg.lu(A, pivot=pivot)
    return _Lu(permutation if pivot else nothing(A), lower, upper)


def _qr(A: Tensor, mode: Any = "reduced") -> Any:
    return _Qr(nothing(A), mt.linalg.qr(A).R) if mode == "r" else _Qr(*mt.linalg.qr(A, mode=mode))


def _relative(x: Tensor, atol: Any, rtol: Any) -> Any:
    """One tolerance for singular values, as a share of the largest."""
    if atol is None:
        return rtol
    largest = mt.linalg.matrix_norm(x.detach(), ord=2)
    atol = mt.asarray(atol, dtype=mt.float64, device=x.device)
    if rtol is None:
        rtol = (atol <= 0) * (max(x.shape[-2:]) * mt.finfo(x.dtype).eps)
    return mt.maximum(atol / mt.where(largest == 0, 1, largest), rtol)


def _matrix_rank(
    input: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    input = from_triangle("matrix_rank", input) if hermitian else input
    atol, rtol = (atol, rtol) if tol is None else (tol, 0.0)
    return mt.linalg.matrix_rank(input, rtol=_relative(input, atol, rtol))


def _pinv(
    input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    input = from_triangle("pinv", input) if hermitian else input
    return mt.linalg.pinv(input, rtol=_relative(input, atol, rtol) if rcond is None else rcond)


TABLE: dict[str, Function] = {
    "cholesky": _cholesky,
    "cholesky_ex": _cholesky_ex,
    "det": lambda A: mt.linalg.det(A),
    "eig": lambda input: _Eig(*mt.linalg.eig(input)),
    "eigh": lambda input, UPLO="L": _Eigh(
        *mt.linalg.eigh(from_triangle("eigh", input, _is_upper(UPLO)))
    ),
    "eigvals": lambda input: mt.linalg.eigvals(input),
    "eigvalsh": lambda input, UPLO="L": mt.linalg.eigvalsh(
        from_triangle("eigvalsh", input, _is_upper(UPLO))
    ),
    "householder_product": lambda input, tau: mt.linalg.householder_product(input, tau),
    "lu": _lu,
    "lu_factor": lambda A, *, pivot=True: _LuFactor(
        *lu_factor_ex(A, pivot=pivot, check_errors=True)[:2]
    ),
    "lu_factor_ex": lu_factor_ex,
    "matrix_rank": _matrix_rank,
    "pinv": _pinv,
    "qr": _qr,
    "slogdet": lambda A: _Slogdet(*mt.linalg.slogdet(A)),
    "svd": lambda A, full_matrices=True, *, driver=None: _Svd(
        *mt.linalg.svd(A, full_matrices=full_matrices)
    ),
    "svdvals": lambda A, *, driver=None: mt.linalg.svdvals(A),
}

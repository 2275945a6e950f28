# Made from the source by tools/make_stubs.py.
"""Factorisations and spectra."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

def nothing(like: Tensor, dtype: Any = None) -> Tensor:
    """What stands for a result that was not asked for."""

def from_triangle(name: str, x: Tensor, upper: bool = False) -> Tensor:
    """The Hermitian matrix that has one triangle of `x`. The gradient still goes to both."""

def _is_upper(uplo: str) -> bool: ...
def _cholesky(input: Tensor, *, upper: bool = False) -> Tensor: ...
def _first_bad_minor(matrix: Tensor) -> int:
    """The order of the smallest leading minor that is not positive definite, or 0."""

def _cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any: ...
def where_sound(info: Tensor, f: Function, x: Tensor) -> Tensor:
    """`f` of each matrix whose `info` is 0. The others' results, which mean nothing, are NaN."""

def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    """`lu_factor`, with the place of each matrix's first pivot of zero, counted from 1."""

def _lu(A: Tensor, *, pivot: bool = True) -> Any: ...
def _qr(A: Tensor, mode: Any = "reduced") -> Any: ...
def _relative(x: Tensor, atol: Any, rtol: Any) -> Any:
    """One tolerance for singular values, as a share of the largest."""

def _matrix_rank(
    input: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor: ...
def _pinv(
    input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor: ...

TABLE: dict[str, Function] = ...

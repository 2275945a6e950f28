"""Inverses and linear systems."""

from __future__ import annotations

import math
from typing import Any

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.torch import return_types
from minitensor.torch.door.tables import Function, renamed
from minitensor.torch.linalg.factorisations import lu_factor_ex, nothing, where_sound

_InvEx = return_types.define("linalg_inv_ex", "inverse info")
_Lstsq = return_types.define("linalg_lstsq", "solution residuals rank singular_values")
_SolveEx = return_types.define("linalg_solve_ex", "result info")


def _solved(solver: Function, a: Tensor, b: Tensor, left: bool) -> Any:
    """`solver(a, b)` for a `b` that is a vector for each matrix, or that stands on the left."""
    if b.ndim == 1 or b.shape == a.shape[:-1]:
        if not left:
            raise ShapeError(f"solve: with left=False, B must hold matrices, got shape {b.shape}")
        return solver(a, b[..., None])[..., 0]
    return solver(a, b) if left else solver(a.mT, b.mT).mT


def _solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    info = lu_factor_ex(A.detach(), check_errors=check_errors).info

    def solver(a: Tensor, b: Tensor) -> Tensor:
        return where_sound(info, lambda sound: mt.linalg.solve(sound, b), a)

    return _SolveEx(_solved(solver, A, B, left), info)


def _inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    info = lu_factor_ex(A.detach(), check_errors=check_errors).info
    return _InvEx(where_sound(info, mt.linalg.inv, A), info)


def _lstsq(input: Tensor, b: Tensor, rcond: Any = None, *, driver: str | None = None) -> Any:
    """The driver decides which results are filled in."""
    driver = (driver or ("gelsy" if input.device.type == "cpu" else "gels")).lower()
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"lstsq: the driver is gels, gelsy, gelsd or gelss, not {driver!r}")
    solution, residuals, rank, values = mt.linalg.lstsq(
        input, b, None if driver == "gels" else rcond
    )
    rows, columns = input.shape[-2:]
    has_residuals = driver != "gelsy" and rows > columns and mt.all(rank == columns)
    return _Lstsq(
        solution,
        residuals if has_residuals else nothing(values),
        nothing(rank) if driver == "gels" else rank,
        values.detach() if driver in ("gelsd", "gelss") else nothing(values),
    )


def _tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    if ind < 1:
        raise RuntimeError(f"tensorinv: ind must be positive, got {ind}")
    first, last = input.shape[:ind], input.shape[ind:]
    inverse = mt.linalg.inv(mt.reshape(input, (math.prod(first), math.prod(last))))
    return mt.reshape(inverse, (*last, *first))


def _tensorsolve(input: Tensor, other: Tensor, dims: Any = None) -> Tensor:
    if dims is not None:
        input = mt.moveaxis(input, tuple(dims), tuple(range(-len(dims), 0)))
    shape = input.shape[other.ndim :]
    matrix = mt.reshape(input, (math.prod(other.shape), math.prod(shape)))
    return mt.reshape(mt.linalg.solve(matrix, mt.reshape(other, math.prod(other.shape))), shape)


TABLE: dict[str, Function] = {
    "inv": lambda A: mt.linalg.inv(A),
    "inv_ex": _inv_ex,
    "lstsq": _lstsq,
    "lu_solve": renamed(mt.linalg.lu_solve),
    "solve": lambda A, B, *, left=True: _solved(mt.linalg.solve, A, B, left),
    "solve_ex": _solve_ex,
    "solve_triangular": renamed(mt.linalg.solve_triangular, A="input"),
    "tensorinv": _tensorinv,
    "tensorsolve": _tensorsolve,
}

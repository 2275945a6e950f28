# Made from the source by tools/make_stubs.py.
"""Inverses and linear systems."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

def _solved(solver: Function, a: Tensor, b: Tensor, left: bool) -> Any:
    """`solver(a, b)` for a `b` that is a vector for each matrix, or that stands on the left."""

def _solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any: ...
def _inv_ex(A: Tensor, *, check_errors: bool = False) -> Any: ...
def _lstsq(input: Tensor, b: Tensor, rcond: Any = None, *, driver: str | None = None) -> Any:
    """The driver decides which results are filled in."""

def _tensorinv(input: Tensor, ind: int = 2) -> Tensor: ...
def _tensorsolve(input: Tensor, other: Tensor, dims: Any = None) -> Tensor: ...

TABLE: dict[str, Function] = ...

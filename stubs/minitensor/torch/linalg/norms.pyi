# Made from the source by tools/make_stubs.py.
"""Norms and products."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

def _as(x: Tensor, dtype: Any) -> Tensor: ...
def _norm(
    input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor: ...
def _vector_norm(
    x: Tensor, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor: ...
def _matrix_norm(
    input: Tensor,
    ord: Any = "fro",
    dim: Any = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor: ...
def _from_the_end(name: str, dim: int, *operands: Tensor) -> int: ...
def _vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor: ...

TABLE: dict[str, Function] = ...

"""Norms and products."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_axis
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import axes, in_dtype
from minitensor.torch.door.tables import Function, renamed


def _norm(
    input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    return mt.linalg.norm(in_dtype(input, dtype), ord, axes(input, dim), keepdims=keepdim)


def _vector_norm(
    x: Tensor, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    return mt.linalg.vector_norm(in_dtype(x, dtype), axes(x, dim), keepdims=keepdim, ord=ord)


def _matrix_norm(
    input: Tensor,
    ord: Any = "fro",
    dim: Any = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    if len(dim) != 2:
        raise ShapeError(f"matrix_norm: dim must be two axes, got {dim}")
    return _norm(input, ord, dim, keepdim, dtype=dtype)


def _from_the_end(name: str, dim: int, *operands: Tensor) -> int:
    ndim = max(x.ndim for x in operands)
    return as_axis(name, dim, ndim) - ndim


def _vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    x, y = mt.broadcast_arrays(x, y)
    return mt.vecdot(x, y, axis=_from_the_end("vecdot", dim, x))


TABLE: dict[str, Function] = {
    "cond": renamed(mt.linalg.cond),
    "cross": lambda input, other, *, dim=-1: mt.linalg.cross(
        input, other, _from_the_end("cross", dim, input, other)
    ),
    "diagonal": lambda A, *, offset=0, dim1=-2, dim2=-1: A.diagonal(offset, dim1, dim2),
    "matmul": renamed(mt.matmul),
    "matrix_exp": renamed(mt.linalg.matrix_exp),
    "matrix_norm": _matrix_norm,
    "matrix_power": renamed(mt.linalg.matrix_power),
    "multi_dot": renamed(mt.linalg.multi_dot),
    "norm": _norm,
    "vander": lambda x, *, N=None: mt.linalg.vander(x, N),
    "vecdot": _vecdot,
    "vector_norm": _vector_norm,
}

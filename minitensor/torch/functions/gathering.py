"""Reading and writing the elements that indices or masks choose."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.ops import indexing
from minitensor.ops.gathering import Scatter, scattered
from minitensor.torch.door.arguments import scalars_too
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.tables import (
    Function,
    in_place_method,
    in_place_methods,
    method,
    methods,
)
from minitensor.torch.objects.conversion import storable

_REDUCTIONS: dict[str, Any] = {"add": "sum", "multiply": "prod"}


def _vector(x: Any) -> Any:
    """In these functions a 0-d tensor counts as a vector of one element."""
    return x[None] if isinstance(x, Tensor) and not x.ndim else x


def _writing(native: Function) -> Function:
    @scalars_too
    def _call(input: Tensor, dim: int, index: Tensor, src: Any, *args: Any, **kwargs: Any) -> Any:
        result = native(input, dim, _vector(index), _vector(src), *args, **kwargs)
        if input.dtype in dtypes.INTEGER and "mean" in (*args, *kwargs.values()):
            return mt.astype(mt.floor(result), input.dtype)
        return result

    return _call


def _writing_slices(native: Function) -> Function:
    write = _writing(native)
    return lambda input, dim, index, source, *args, **kwargs: write(
        input, dim, index, source, *args, **kwargs
    )


@method
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """The elements that `index` names along an axis."""
    if not index._spec.size:  # then it may have any shape and dtype
        return mt.reshape(mt.reshape(input, -1)[:0], index._spec.shape).clone()
    if input._spec.ndim and index._spec.ndim:
        return mt.gather(input, dim, index)
    result = mt.gather(_vector(input), dim, _vector(index))
    return result if index.ndim else result[0]


@in_place_method
@scalars_too
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: Any = None,
) -> Tensor:
    """With `src` written, added or multiplied at the places that `index` names along an axis."""
    src, index = value if src is None else src, _vector(index)
    if not isinstance(src, Tensor):
        src = storable(src, input.dtype)
    if reduce is None:
        return mt.scatter(input, dim, index, _vector(src))
    if reduce not in _REDUCTIONS:
        raise RuntimeError(f"scatter: reduce is 'add' or 'multiply', not {reduce!r}")
    if not isinstance(src, Tensor):
        src = mt.full(index.shape, src, dtype=input.dtype, device=input.device)
    return mt.scatter_reduce(input, dim, index, _vector(src), _REDUCTIONS[reduce])


@method
@scalars_too
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices at some places along an axis."""
    if index.ndim > 1:
        raise IndexError(f"index_select: the index must be a vector, got {index.shape}")
    return mt.take(input, _vector(index), dim)


@method
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with broadcasting."""
    if dim is None:
        return mt.take(mt.reshape(input, -1), mt.reshape(indices, -1))
    return mt.take_along_axis(input, indices, dim)


@method
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where a mask is true, as a vector."""
    input, mask = mt.broadcast_arrays(input, mask)
    return mt.reshape(input[mt.astype(mask, mt.bool, copy=False)], -1)


@in_place_method
def index_put(input: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    """With `values` written, or added, at `input[indices]`."""
    result = mt.astype(input, input.dtype)
    if not accumulate:
        result[tuple(indices)] = values
        return result
    window, op, checked = indexing.resolve(result, tuple(indices))
    if op is None or window is not result:
        raise IndexError("index_put: with accumulate=True, every index must be a tensor")
    return scattered(Scatter(op.walks, op.picks, True), result, values, checked)


def _fill_diagonal(self: Any, fill_value: Any, wrap: bool = False) -> Any:
    if self.ndim < 2 or (self.ndim > 2 and len(set(self.shape)) > 1):
        raise ShapeError(f"fill_diagonal_: expected a matrix or a cube, got {self.shape}")
    rows, columns = self.shape[:2]
    for start in range(0, rows if wrap else 1, columns + 1):
        places = mt.arange(min(rows - start, columns), device=self.device)
        self[(places + start, *[places] * (self.ndim - 1))] = fill_value
    return self


add_member(Tensor, "fill_diagonal_", _fill_diagonal)
methods({"take": lambda input, index: indexing.read(mt.reshape(input, -1), index)})
in_place_methods(
    {
        "scatter_add": _writing(mt.scatter_add),
        "scatter_reduce": _writing(mt.scatter_reduce),
        "index_add": _writing_slices(mt.index_add),
        "index_copy": _writing_slices(mt.index_copy),
        "index_reduce": _writing_slices(mt.index_reduce),
        "index_fill": scalars_too(
            lambda input, dim, index, value: mt.index_fill(
                input, dim, _vector(index), storable(value, input.dtype)
            )
        ),
        "masked_scatter": lambda input, mask, source: mt.masked_scatter(
            mt.broadcast_arrays(input, mask)[0], mask, source
        ),
    }
)

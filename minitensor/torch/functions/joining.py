"""Joining, repeating and rearranging, which all copy."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_axes
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import lengths
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.tables import (
    Function,
    by_position,
    functions,
    in_place_methods,
    method,
    methods,
    renamed,
)


def _cat(tensors: Any, dim: int = 0) -> Tensor:
    """An empty vector joins anything, so that a loop can start from `torch.tensor([])`."""
    for x in tensors:
        if isinstance(x, Tensor) and not x._spec.size:
            break
    else:
        return mt.concat(tensors, dim)
    kept = [x for x in tensors if not isinstance(x, Tensor) or x._spec.shape != (0,)]
    joined = mt.concat(kept, dim) if kept else mt.concat(tensors)
    return mt.astype(joined, mt.result_type(*tensors), copy=False)


def _stack(tensors: Any, dim: int = 0) -> Tensor:
    return mt.stack(tensors, dim)


def _at_least(x: Tensor, ndim: int) -> Tensor:
    if x.ndim >= ndim:
        return x
    return _at_least(x[..., None] if x.ndim == 2 else x[None], ndim)


def _at_least_each(ndim: int) -> Function:
    def _call(*tensors: Any) -> Any:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return _at_least(tensors[0], ndim)
        return tuple([_at_least(x, ndim) for x in (tensors[0] if len(tensors) == 1 else tensors)])

    return _call


def _hstack(tensors: Any) -> Tensor:
    tensors = [_at_least(x, 1) for x in tensors]
    return _cat(tensors, 0 if tensors and tensors[0].ndim == 1 else 1)


def _repeat(self: Tensor, *counts: Any, repeats: Any = None) -> Tensor:
    counts = lengths("repeat", counts, repeats)
    if len(counts) < self.ndim:
        raise ShapeError(f"repeat: {counts} has no count for each axis of {self._spec.shape}")
    return mt.tile(self, counts)


@method
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each element repeated; or, given only the counts, each of their indices."""
    if repeats is None:
        input, repeats = mt.arange(len(input), dtype=input.dtype, device=input.device), input
    result = mt.repeat(input, repeats, dim)
    if output_size not in (None, length := result.shape[dim or 0]):
        raise ShapeError(f"repeat_interleave: the length is {length}, not {output_size}")
    return result


@method
def flip(input: Tensor, *axes: Any, dims: Any = None) -> Tensor:
    """A copy that is reversed along some axes."""
    given = as_axes("flip", lengths("flip", axes, dims), input.ndim or 1)
    return mt.astype(mt.flip(input, given if input.ndim else ()), input.dtype)


add_member(Tensor, "repeat", _repeat)
functions(
    {
        "cat concat concatenate": _cat,
        "stack": by_position(mt.stack, _stack),
        "hstack": _hstack,
        "vstack row_stack": lambda tensors: _cat([_at_least(x, 2) for x in tensors], 0),
        "dstack": lambda tensors: _cat([_at_least(x, 3) for x in tensors], 2),
        "column_stack": lambda tensors: _cat(
            [x if x.ndim > 1 else mt.reshape(x, (x._spec.size, 1)) for x in tensors], 1
        ),
        "atleast_1d": _at_least_each(1),
        "atleast_2d": _at_least_each(2),
        "atleast_3d": _at_least_each(3),
    }
)
methods(
    {
        "tile": lambda input, *counts, dims=None: mt.tile(input, lengths("tile", counts, dims)),
        "fliplr": lambda input: flip(input, 1),
        "flipud": lambda input: flip(input, 0),
        "roll": lambda input, shifts, dims=None: mt.roll(
            input, shifts, None if dims in ((), []) else dims
        ),
        "diag": renamed(mt.diag),
        "diag_embed": renamed(mt.diag_embed),
    }
)
in_place_methods(
    {
        "tril": lambda input, diagonal=0: mt.tril(input, k=diagonal),
        "triu": lambda input, diagonal=0: mt.triu(input, k=diagonal),
    }
)

"""Max pooling to a given size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from minitensor.core import dtypes
from minitensor.core.dispatch import apply_many
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import channels_first, grid_of
from minitensor.nn.functional.volumes import Pooled, largest_in_volumes
from minitensor.ops.families import cast
from minitensor.ops.pooling import MaxPool, Windows

Grid: TypeAlias = int | Sequence[int | None]


@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Grid, return_indices: Literal[False] = False
) -> Tensor: ...
@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Grid, return_indices: Literal[True]
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool1d(input: Tensor, output_size: Grid, return_indices: bool) -> Pooled: ...
def adaptive_max_pool1d(input: Tensor, output_size: Grid, return_indices: bool = False) -> Pooled:
    """The largest values in `output_size` windows that cover the last axis evenly.

    >>> nn.functional.adaptive_max_pool1d(mt.tensor([[1.0, 5.0, 4.0, 2.0, 3.0]]), 2).tolist()
    [[5.0, 4.0]]
    """
    return _adaptive(1, input, output_size, return_indices)


@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Grid, return_indices: Literal[False] = False
) -> Tensor: ...
@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Grid, return_indices: Literal[True]
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool2d(input: Tensor, output_size: Grid, return_indices: bool) -> Pooled: ...
def adaptive_max_pool2d(input: Tensor, output_size: Grid, return_indices: bool = False) -> Pooled:
    """The largest values in windows that cover the last two axes evenly. None keeps an axis.

    `return_indices` adds where each value lies in its flattened plane.

    >>> nn.functional.adaptive_max_pool2d(mt.arange(6.0).reshape(1, 2, 3), (1, None)).tolist()
    [[[3.0, 4.0, 5.0]]]
    """
    return _adaptive(2, input, output_size, return_indices)


@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Grid, return_indices: Literal[False] = False
) -> Tensor: ...
@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Grid, return_indices: Literal[True]
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool3d(input: Tensor, output_size: Grid, return_indices: bool) -> Pooled: ...
def adaptive_max_pool3d(input: Tensor, output_size: Grid, return_indices: bool = False) -> Pooled:
    """The largest values in windows that cover the last three axes evenly. None keeps an axis.

    >>> nn.functional.adaptive_max_pool3d(mt.ones(2, 5, 6, 7), 2).shape
    (2, 2, 2, 2)
    """
    return _adaptive(3, input, output_size, return_indices)


def _adaptive(axes: int, input: Tensor, output_size: Grid, with_places: bool) -> Pooled:
    name = f"adaptive_max_pool{axes}d"
    x, dtype = channels_first(name, input, axes)
    counts = grid_of(name, output_size, x.shape[-axes:])
    if 0 in counts + x.shape[-axes:]:
        raise ShapeError(f"{name}: shape {x.shape} cannot be pooled to {counts}; an axis is empty")
    if math.prod(x.shape[-axes:]) >= 2**31:
        raise ShapeError(f"{name}: each channel must hold fewer than 2**31 values, got {x.shape}")
    if axes == 3:
        return largest_in_volumes(
            x,
            lambda planes: _largest(planes, *counts[1:]),
            lambda stacks: _largest(stacks, counts[0], stacks.shape[-1]),
            dtype,
            with_places,
        )
    found = _largest(x, *counts) if axes == 2 else _largest(x[..., None, :], 1, *counts)
    values, places = [part.reshape(*x.shape[:-axes], *counts) for part in found]
    return (cast(values, dtype), cast(places, dtypes.int64)) if with_places else cast(values, dtype)


def _largest(x: Tensor, rows: int, columns: int) -> tuple[Tensor, ...]:
    return apply_many(MaxPool(Windows(x.shape[-2], rows), Windows(x.shape[-1], columns)), x)

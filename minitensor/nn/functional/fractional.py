"""Max pooling over windows that lie at random."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, channels_first, per_axis
from minitensor.nn.functional.pooling import max_pool2d
from minitensor.nn.functional.volumes import Pooled, max_pool3d
from minitensor.ops.dropout import noise
from minitensor.ops.families import cast

Ratio: TypeAlias = float | Sequence[float]


@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: Literal[False] = False,
    _random_samples: Tensor | None = None,
) -> Tensor: ...
@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    *,
    return_indices: Literal[True],
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled: ...
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled:
    """Graham's max pooling, whose windows lie at random, to shrink planes by any ratio.

    Give either `output_size` or `output_ratio`. `_random_samples`, of shape (N, C, 2), can stand in
    for the draws from [0, 1): the one for the columns, and then the one for the rows.

    >>> nn.functional.fractional_max_pool2d(mt.ones(3, 10, 10), 2, output_ratio=0.7).shape
    (3, 7, 7)
    """
    options = output_size, output_ratio, return_indices, _random_samples
    return _fractional(2, input, kernel_size, *options)


@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: Literal[False] = False,
    _random_samples: Tensor | None = None,
) -> Tensor: ...
@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    *,
    return_indices: Literal[True],
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled: ...
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled:
    """`fractional_max_pool2d` over three axes. Here `_random_samples` has them in their order.

    >>> nn.functional.fractional_max_pool3d(mt.ones(1, 6, 6, 6), 2, output_size=4).shape
    (1, 4, 4, 4)
    """
    options = output_size, output_ratio, return_indices, _random_samples
    return _fractional(3, input, kernel_size, *options)


def _fractional(
    axes: int,
    input: Tensor,
    kernel_size: Size,
    size: Size | None,
    ratio: Ratio | None,
    with_places: bool,
    draws: Tensor | None,
) -> Pooled:
    name = f"fractional_max_pool{axes}d"
    x, dtype = channels_first(name, input, axes)
    lengths, taps = x.shape[-axes:], per_axis(name, "kernel_size", kernel_size, axes)
    if size is None and ratio is not None:
        ratios = ratio if isinstance(ratio, Sequence) else [ratio] * axes
        size = [int(n * share) for n, share in zip(lengths, ratios, strict=False)]
    elif size is None or ratio is not None:
        raise ValueError(f"{name}: give either output_size or output_ratio")
    counts = per_axis(name, "output_size", size, axes)
    if any(count + k - 1 > n for count, k, n in zip(counts, taps, lengths, strict=True)):
        raise ShapeError(f"{name}: {counts} windows of {taps} do not fit in shape {x.shape}")
    shape = (*x.shape[:-axes], axes)
    draws = noise(shape, x) if draws is None else draws.detach()
    draws = draws[0] if draws.ndim > len(shape) else draws  # one sample takes a batch's first
    if draws.shape != shape:
        raise ShapeError(f"{name}: _random_samples must have shape {shape}, not {draws.shape}")
    draws, tables = cast(draws, x.dtype), []
    for axis, (count, k, n) in enumerate(zip(counts, taps, lengths, strict=True)):
        u, step = draws[..., 1 - axis if axes == 2 else axis, None], (n - k) / max(count - 1, 1)
        order = mt.arange(count, device=x.device)
        starts = cast(mt.trunc((order + u) * step) - mt.trunc(u * step), dtypes.int64)
        starts = mt.where(order == count - 1, n - k, starts)
        tables.append(starts[..., None] + mt.arange(k, device=x.device))
    return _largest_of(cast(x, dtype), tables, with_places)


def _largest_of(x: Tensor, tables: list[Tensor], with_places: bool) -> Pooled:
    """Pool the windows that a table of (..., windows, places in each) lists for each axis."""
    axes, lengths = len(tables), x.shape[-len(tables) :]
    flat = mt.zeros((), dtype=dtypes.int64, device=x.device)
    for axis, (table, length) in enumerate(zip(tables, lengths, strict=True)):
        line = table.flatten(-2)
        shape = *line.shape[:-1], *[1] * axis, line.shape[-1], *[1] * (axes - axis - 1)
        flat = flat * length + line.reshape(shape)
    grid, flat = flat.shape[-axes:], flat.flatten(-axes)
    x = x.flatten(-axes)
    windows = mt.take_along_axis(x.detach(), flat).reshape(*x.shape[:-1], *grid)
    pool = max_pool2d if axes == 2 else max_pool3d
    result, places = pool(windows, [table.shape[-1] for table in tables], return_indices=True)
    if not (with_places or x.requires_grad):
        return result
    places = mt.take_along_axis(flat, places.flatten(-axes))
    if x.requires_grad:  # so that the gradient goes straight to the largest, not to every window
        result = mt.take_along_axis(x, places).reshape(result.shape)
    return (result, places.reshape(result.shape)) if with_places else result

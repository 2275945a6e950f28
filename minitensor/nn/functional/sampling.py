"""Reading an image or a volume between its samples, at the places that a grid gives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_ints, with_length
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.activations import hardtanh
from minitensor.nn.functional.arguments import check_choice, in_working_precision
from minitensor.nn.functional.padding import pad
from minitensor.ops.blending import blend
from minitensor.ops.families import cast

SampleMode: TypeAlias = Literal["bilinear", "nearest", "bicubic"]
Outside: TypeAlias = Literal["zeros", "border", "reflection"]

_SLOPE = -0.75  # of the cubic filter at a distance of 1, as in `interpolate`


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: SampleMode = "bilinear",
    padding_mode: Outside = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Sample (N, C, H, W) at the (x, y) of a grid of (N, rows, columns, 2); or so in three axes.

    x runs along W, and y along H. -1 and 1 are the image's edges, or with `align_corners` the
    centres of its outermost pixels. `padding_mode` says what lies beyond.

    >>> image, places = mt.tensor([[[[0.0, 4.0]]]]), mt.tensor([[[[-0.5, 0.0], [0.25, 0.0]]]])
    >>> nn.functional.grid_sample(image, places).tolist()
    [[[[0.0, 3.0]]]]
    """
    name = "grid_sample"
    check_choice(name, "mode", mode, "bilinear", "nearest", "bicubic")
    check_choice(name, "padding_mode", padding_mode, "zeros", "border", "reflection")
    (x, grid), dtype = in_working_precision(name, input=input, grid=grid)
    axes = x.ndim - 2
    if axes not in (2, 3) or grid.shape != (len(x), *grid.shape[1 : axes + 1], axes):
        raise ShapeError(
            f"{name}: the input {x.shape} and grid {grid.shape} are not (N, C, H, W) and "
            "(N, rows, columns, 2), or (N, C, D, H, W) and (N, planes, rows, columns, 3)"
        )
    if 0 in x.shape[2:] or (mode == "bicubic" and axes == 3):
        raise ShapeError(f"{name}: shape {x.shape} cannot be sampled in mode {mode!r}")
    framed = pad(x, (1,) * 2 * axes)  # any place outside reads the frame of zeros
    count = math.prod(grid.shape[1:-1])
    coordinates = mt.unstack(grid.reshape(len(x), 1, count, axes), -1)[::-1]
    pixels = mt.zeros((1, 1, 1), dtype=dtypes.int64, device=x.device)
    shares = mt.ones((1, 1, 1), dtype=x.dtype, device=x.device)
    for length, coordinate in zip(x.shape[2:], coordinates, strict=True):
        if length > 2**24:  # float32 would round the bound of the indices, which are trusted
            coordinate = cast(coordinate, dtypes.float64)
        index, share = _taps(coordinate, length, mode, padding_mode, bool(align_corners))
        pixels = (pixels * (length + 2) + 1)[:, :, None] + cast(index, dtypes.int64)[:, None]
        pixels, shares = pixels.flatten(1, 2), (shares[:, :, None] * share[:, None]).flatten(1, 2)
    out = blend(framed.flatten(2), 2, pixels, cast(shares, x.dtype))
    return cast(out.reshape(*x.shape[:2], *grid.shape[1:-1]), dtype)


def _taps(
    coordinate: Tensor, length: int, mode: SampleMode, outside: Outside, aligned: bool
) -> tuple[Tensor, Tensor]:
    """Along axis 1: the samples to blend, from -1 to `length`, and their shares."""
    place = (coordinate + 1) / 2 * (length - 1) if aligned else ((coordinate + 1) * length - 1) / 2
    if mode != "bicubic":  # which brings each tap inside instead
        place = _inside(place, length, outside, aligned)
    if mode == "nearest":
        index = mt.clip(mt.round(place), -1, length)
        return index.detach(), index * 0 + 1  # with a history, so that the grid's gradient is 0
    below = mt.floor(place.detach())
    t = place - below
    if mode == "bilinear":
        return mt.clip(mt.concat([below, below + 1], 1), -1, length), mt.concat([1 - t, t], 1)
    index = _inside(mt.concat([below + k for k in (-1, 0, 1, 2)], 1), length, outside, aligned)
    shares = [_far(t), _near(t), _near(1 - t), _far(1 - t)]
    return mt.clip(index, -1, length), mt.concat(shares, 1)


def _near(distance: Tensor) -> Tensor:
    return ((_SLOPE + 2) * distance - (_SLOPE + 3)) * distance * distance + 1


def _far(beyond: Tensor) -> Tensor:
    """The cubic filter at a distance of 1 + `beyond`."""
    return _SLOPE * beyond * mt.square(beyond - 1)


def _inside(place: Tensor, length: int, outside: Outside, aligned: bool) -> Tensor:
    if outside == "zeros":
        return place
    low, span = (0, length - 1) if aligned else (-0.5, length)
    if outside == "reflection" and span:
        place = low + span - mt.abs(mt.abs(place - low) % (2 * span) - span)
    return hardtanh(place, 0, length - 1)


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid for `grid_sample` that reads each place p of the output from theta @ (*p, 1).

    `theta` is (N, 2, 3) for a `size` of (N, C, H, W), or (N, 3, 4) for (N, C, D, H, W).

    >>> nn.functional.affine_grid(mt.eye(2, 3)[None], (1, 3, 1, 2)).tolist()
    [[[[-0.5, 0.0], [0.5, 0.0]]]]
    """
    (theta,), dtype = in_working_precision("affine_grid", theta=theta)
    size = as_ints("affine_grid", size)
    axes = len(size) - 2
    if axes not in (2, 3) or theta.shape != (size[0], axes, axes + 1) or min(size[1:]) < 1:
        raise ShapeError(
            f"affine_grid: theta {theta.shape} and size {size} are not (N, 2, 3) and "
            "(N, C, H, W), or (N, 3, 4) and (N, C, D, H, W), with positive lengths"
        )
    *columns, grid = mt.unstack(theta.reshape(len(theta), *[1] * axes, axes, axes + 1), -1)
    for axis, (length, column) in enumerate(zip(size[2:], columns[::-1], strict=True)):
        steps = mt.arange(1 - length, length, 2, dtype=theta.dtype, device=theta.device)
        line = steps / (max(length - 1, 1) if align_corners else length)
        grid = grid + line.reshape(with_length((1,) * (axes + 1), axis, length)) * column
    return cast(grid, dtype)

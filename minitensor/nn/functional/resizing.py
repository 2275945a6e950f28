"""Resizing signals and images, one axis at a time."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape, ShapeLike, as_ints, with_length
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import constant
from minitensor.nn.functional.pooling import adaptive_avg_pool1d, adaptive_avg_pool2d
from minitensor.ops.families import cast, widened

ResizeMode: TypeAlias = Literal[
    "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area"
]

# The modes that blend neighbours, and how many spatial axes each is for.
_BLENDING = {"linear": 1, "bilinear": 2, "trilinear": 3, "bicubic": 2}


def interpolate(
    input: Tensor,
    size: ShapeLike | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: ResizeMode = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the axes after the first two of an (N, C, ...) input, to a size or by a factor.

    With `align_corners`, the centres of the first and last samples stay in place; without, their
    outer edges do. `antialias` widens the filter when shrinking.

    >>> x = mt.tensor([[[0.0, 4.0]]])
    >>> nn.functional.interpolate(x, scale_factor=2, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """
    given = x = as_tensor("interpolate", input)
    _check_mode(x, mode, align_corners, antialias)
    lengths, factors = _targets(x.shape, size, scale_factor)
    if mode == "area":
        return _averaged(x, lengths)
    x = widened(x)[0] if mode in _BLENDING else x
    for axis in reversed(range(2, x.ndim)):  # the last is the slowest, so while there is least
        old, new = x.shape[axis], lengths[axis - 2]
        step = old / new if recompute_scale_factor or not factors else 1 / factors[axis - 2]
        if mode in _BLENDING:
            taps = _taps(old, new, step, mode == "bicubic", bool(align_corners), antialias)
            x = _blended(x, axis, *taps)
        else:
            x = _picked(x, axis, _nearest(old, new, step, mode == "nearest-exact"))
    return cast(x, given.dtype)


def _check_mode(x: Tensor, mode: ResizeMode, align_corners: bool | None, antialias: bool) -> None:
    modes = ["nearest", "nearest-exact", "area", *_BLENDING]
    if mode not in modes:
        raise ValueError(f"interpolate: mode must be one of {modes}, not {mode!r}")
    if mode not in _BLENDING and (align_corners is not None or antialias):
        raise ValueError(f"interpolate: align_corners and antialias are for {list(_BLENDING)}")
    if x.ndim < 3 or x.ndim - 2 != _BLENDING.get(mode, x.ndim - 2) or 0 in x.shape[2:]:
        raise ShapeError(
            f"interpolate: mode {mode!r} needs a shape (N, C, ...) with "
            f"{_BLENDING.get(mode, 'some')} more axes, none of them empty, not {x.shape}"
        )
    if x.dtype not in dtypes.REAL and not mode.startswith("nearest"):
        raise DTypeError(
            f"interpolate: mode {mode!r} does not take {x.dtype}; cast with astype(mt.float32)"
        )


def _targets(
    shape: Shape, size: ShapeLike | None, scale_factor: float | Sequence[float] | None
) -> tuple[Shape, list[float]]:
    """The new length of each spatial axis, and its factor if factors were given."""
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: give either size or scale_factor")
    given = np.asarray(scale_factor if size is None else size)
    if given.shape not in ((), (len(shape) - 2,)):
        raise ShapeError(f"interpolate: {given} does not give one value for each of {shape[2:]}")
    values = np.broadcast_to(given, len(shape) - 2).tolist()
    factors = [] if size is not None else values
    if factors:
        values = [math.floor(n * factor) for n, factor in zip(shape[2:], factors, strict=True)]
    lengths = as_ints("interpolate", values)
    if min(lengths) < 1:
        raise ShapeError(f"interpolate: {shape} cannot be resized to {lengths}, which is empty")
    return lengths, factors


def _nearest(old: int, new: int, step: float, exact: bool) -> Array:
    """The sample that each new one copies. It is found in float32, so ties fall as in PyTorch."""
    places = (np.arange(new, dtype=np.float32) + (0.5 if exact else 0)) * np.float32(step)
    return np.minimum(places.astype(np.int64), old - 1)


def _picked(x: Tensor, axis: int, index: Array) -> Tensor:
    times = len(index) // x.shape[axis]
    if times and np.array_equal(index, np.repeat(np.arange(x.shape[axis]), times)):
        spread = x.unsqueeze(axis + 1)  # a plain copy, whose gradient is a sum and not a scatter
        spread = spread.broadcast_to(with_length(spread.shape, axis + 1, times))
        return spread.clone().reshape(with_length(x.shape, axis, len(index)))
    return mt.take(x, constant(index, x.device), axis)


def _cubic(distance: Array, a: float) -> Array:
    """Keys's cubic convolution filter, whose slope at a distance of 1 is `a`."""
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (distance - 1) * (distance - 2) ** 2
    return np.where(distance < 1, near, np.where(distance < 2, far, 0))


def _taps(
    old: int, new: int, step: float, cubic: bool, align_corners: bool, antialias: bool
) -> tuple[Array, Array]:
    """The samples that each new one blends, and their weights. Both have the shape (taps, new)."""
    if old == new and (antialias or not cubic):
        return np.arange(new)[None], np.ones((1, new))
    if align_corners:
        step = (old - 1) / (new - 1) if new > 1 else 0.0
    places = np.arange(new) * step + (0 if align_corners and not antialias else step / 2 - 0.5)
    stretch = max(step, 1) if antialias else 1
    reach = math.ceil((2 if cubic else 1) * stretch)
    index = np.floor(places).astype(np.int64) + np.arange(1 - reach, 1 + reach)[:, None]
    distance = abs(index - places) / stretch
    # These slopes are the ones that PyTorch takes from Pillow and from OpenCV.
    slope = -0.5 if antialias else -0.75
    weights = _cubic(distance, slope) if cubic else np.maximum(1 - distance, 0)
    if antialias:  # the filter is cut off at the ends; otherwise the last sample repeats
        weights = weights * ((index >= 0) & (index < old))
        weights = weights / weights.sum(0)
    return np.clip(index, 0, old - 1), weights


def _blended(x: Tensor, axis: int, indices: Array, weights: Array) -> Tensor:
    shape = weights.shape + (1,) * (x.ndim - axis - 1)
    shares = constant(weights.reshape(shape).astype(x.dtype._numpy), x.device)
    places = constant(indices, x.device)
    terms = (mt.take(x, index, axis) * share for index, share in zip(places, shares, strict=True))
    return functools.reduce(mt.add, terms)


def _averaged(x: Tensor, lengths: Shape) -> Tensor:
    if len(lengths) == 2:
        return adaptive_avg_pool2d(x, lengths)
    for axis, length in enumerate(lengths, 2):
        rows = mt.moveaxis(x, axis, -1)
        means = adaptive_avg_pool1d(rows.flatten(1, -2), length)
        x = mt.moveaxis(means.reshape(*rows.shape[:-1], length), -1, axis)
    return x

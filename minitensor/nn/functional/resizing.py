"""Resizing signals and images, one axis at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply_many, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Elementwise
from minitensor.core.shapes import Shape, ShapeLike, as_ints, broadcast, with_length
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import check_choice
from minitensor.nn.functional.pooling import adaptive_avg_pool1d, adaptive_avg_pool2d
from minitensor.ops.blending import blend
from minitensor.ops.families import cast, widened
from minitensor.scalar_math import Scalar

ResizeMode: TypeAlias = Literal[
    "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area"
]

_MODES = get_args(ResizeMode)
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
        if mode not in _BLENDING:
            x = _nearest(x, axis, new, step, mode == "nearest-exact")
        elif old != new or (mode == "bicubic" and not antialias):
            taps = _taps(x, old, new, step, mode == "bicubic", bool(align_corners), antialias)
            x = blend(x, axis, *taps)
    return x.clone() if x is given else cast(x, given.dtype)


def _check_mode(x: Tensor, mode: ResizeMode, align_corners: bool | None, antialias: bool) -> None:
    check_choice("interpolate", "mode", mode, *_MODES)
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


def _nearest(x: Tensor, axis: int, new: int, step: float, exact: bool) -> Tensor:
    """Copies of the nearest samples. They are found in float32, so ties fall as in PyTorch."""
    old = x.shape[axis]
    times = new // old
    if times.bit_count() == 1 and new == times * old and step == 1 / times:
        spread = x.unsqueeze(axis + 1)  # a plain copy, whose gradient is a sum and not a scatter
        spread = spread.broadcast_to(with_length(spread.shape, axis + 1, times))
        return spread.clone().reshape(with_length(x.shape, axis, new))
    places = mt.arange(0.5 * exact, new, dtype=dtypes.float32, device=x.device) * step
    return mt.take(x, mt.minimum(cast(places, dtypes.int64), old - 1), axis)


class Tap(Elementwise):
    """Which old sample a tap of a new one reads, and with what weight."""

    dtype: DType  # of the weights

    differentiable = False

    @staticmethod
    def scalar(
        new: Scalar, tap: Scalar, step: Scalar, shift: Scalar, stretch: Scalar, slope: Scalar,
        last: Scalar, is_cut: Scalar,
    ) -> tuple[Scalar, Scalar]:  # fmt: skip
        """A `slope` at a distance of 1 makes it Keys's cubic filter; with 0 it is linear."""
        place = new * step + shift
        old = np.floor(place) + tap
        distance = abs(old - place) / stretch
        near = ((slope + 2.0) * distance - (slope + 3.0)) * distance * distance + 1.0
        far = slope * (distance - 1.0) * (distance - 2.0) * (distance - 2.0)
        weight = (near if slope else 1.0 - distance) if distance < 1.0 else far
        inside = min(max(old, 0.0), last)
        is_void = (distance >= 2.0) | ((is_cut != 0.0) & (inside != old))
        return np.int64(inside), 0.0 if is_void else weight

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, Spec]:
        shape = broadcast(x.shape for x in operands)
        return dense(shape, dtypes.int64), dense(shape, self.dtype)


def _taps(
    x: Tensor, old: int, new: int, step: float, cubic: bool, align_corners: bool, antialias: bool
) -> tuple[Tensor, Tensor]:
    """The samples that each new one blends, and their weights. Both have the shape (taps, new)."""
    if align_corners:
        step = (old - 1) / (new - 1) if new > 1 else 0.0
    shift = 0 if align_corners and not antialias else step / 2 - 0.5
    stretch = max(step, 1) if antialias else 1
    reach = math.ceil((2 if cubic else 1) * stretch)
    # These slopes are the ones that PyTorch takes from Pillow and from OpenCV.
    slope = (-0.5 if antialias else -0.75) if cubic else 0
    places = mt.arange(new, dtype=dtypes.float64, device=x.device)
    taps = mt.arange(1 - reach, 1 + reach, dtype=dtypes.float64, device=x.device)[:, None]
    # With `antialias` the filter is cut off at the ends; otherwise the last sample repeats.
    numbers = map(float, (step, shift, stretch, slope, old - 1, antialias))
    index, weights = apply_many(Tap(x.dtype), places, taps, *numbers)
    return index, weights / mt.sum(weights, 0) if antialias else weights


def _averaged(x: Tensor, lengths: Shape) -> Tensor:
    if len(lengths) == 2:
        return adaptive_avg_pool2d(x, lengths)
    for axis, length in enumerate(lengths, 2):
        rows = mt.moveaxis(x, axis, -1)
        means = adaptive_avg_pool1d(rows.flatten(1, -2), length)
        x = mt.moveaxis(means.reshape(*rows.shape[:-1], length), -1, axis)
    return x

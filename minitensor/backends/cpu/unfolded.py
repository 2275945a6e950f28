"""Convolutions of a few pixels by a large weight, as in a deep layer on small images.

Packing such a weight would take as long as multiplying by it. So here it is the input that moves:
it is unfolded to a matrix of (channels × taps, pixels), which meets the weight in a plain matmul.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, TypeVar, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.matmul import in_rectangles
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.signatures import Dense, Region, Strided, regions, workspace
from minitensor.ops.convolution import (
    Convolution,
    ConvolutionWeightGrad,
    Geometry,
    TransposedConvolution,
    Windowed,
)

MOST_PIXELS: int = 48  # in the whole batch
LEAST_WEIGHTS: int = 1 << 16

_T = TypeVar("_T")

Images = Annotated[Strided, "channels", "reach"]  # each channel, from its first image on
Places = Annotated[Dense, "taps", "pixels"]  # along that; -1 for the padding
Unfolded = Annotated[Strided, "channels", "taps", "pixels"]


def unfold(channel: int, x: Images, places: Places, out: Unfolded, taps: int, pixels: int) -> None:
    for t in range(taps):
        for p in range(pixels):
            out[channel, t, p] = x[channel, places[t, p]] if places[t, p] >= 0 else 0


def fold(
    channel: int, out: Images, places: Places, x: Unfolded, every: Annotated[Dense, "count"],
    bias: Annotated[Dense, "channels_or_0"], taps: int, pixels: int,
) -> None:  # fmt: skip
    """The transpose of `unfold`, on top of the bias, which goes to `every` place."""
    for i in range(len(every)):
        out[channel, every[i]] = bias[channel] if len(bias) else 0
    for t in range(taps):
        for p in range(pixels):
            if places[t, p] >= 0:
                out[channel, places[t, p]] += x[channel, t, p]


def _every_place(x: Region) -> Array:
    """The places of all a channel's pixels, as one tap."""
    area = math.prod(x.shape[2:])
    return np.add.outer(np.arange(x.shape[0]) * x.steps[0], np.arange(area)).reshape(1, -1)


def _places(x: Region, geometry: Geometry, taps: Shape, size: Shape) -> Array:
    """Where each tap of each pixel of a result of some size meets `x`."""
    rows, columns = (
        np.add.outer(np.arange(count) * dilation, np.arange(n) * stride - padding)
        for count, n, stride, padding, dilation in zip(taps, size, *geometry[:3], strict=True)
    )
    rows, columns = rows[:, None, None, :, None], columns[:, None, None, :]
    is_inside = (rows >= 0) & (rows < x.shape[2]) & (columns >= 0) & (columns < x.shape[3])
    places = np.arange(x.shape[0])[:, None, None] * x.steps[0] + rows * x.shape[3] + columns
    return np.where(is_inside, places, -1).reshape(math.prod(taps), -1)


def _moving(
    kernel: Callable[..., None], x: Region, places: Array, matrix: Region, *more: object
) -> Launch:
    """`unfold` or `fold`, between some images and a matrix of any layout."""
    area, (down, across) = math.prod(x.shape[2:]), matrix.steps
    images = x.view((x.shape[1], (x.shape[0] - 1) * x.steps[0] + area), (area, 1))
    by_tap = matrix.view((x.shape[1], *places.shape), (len(places) * down, down, across))
    return Launch(kernel, x.shape[1], 2 * matrix.size, images, places, by_tap, *more)


def _by_role(call: Call, a: _T, b: _T, out: _T) -> tuple[_T, _T, _T]:
    """Some of a call's arrays as the x, weight and y of the convolution y = weight * x."""
    if isinstance(call.op, ConvolutionWeightGrad):
        return a, out, b
    return (out, b, a) if isinstance(call.op, TransposedConvolution) else (a, b, out)


def _suits(call: Call) -> bool:
    x, weight, y = _by_role(call, call.operands[0], call.operands[1], call.results[0])
    is_few = 0 < y.shape[0] * y.shape[2] * y.shape[3] <= MOST_PIXELS
    is_plain = cast("Windowed", call.op).geometry.groups == 1 and call.operands[0].contiguous
    return is_few and is_plain and x.size > 0 and weight.size >= LEAST_WEIGHTS


@numba_kernel(Convolution, dtypes.WIDE_REAL, _suits)
@numba_kernel(TransposedConvolution, dtypes.WIDE_REAL, _suits)
@numba_kernel(ConvolutionWeightGrad, dtypes.WIDE_REAL, _suits)
def unfolded_convolution(call: Call) -> Run:
    op, (a, b, *biases, out) = cast("Windowed", call.op), [x.view(x.shape) for x in regions(call)]
    x, weight, y = _by_role(call, a, b, out)
    of_x, of_y = _places(x, op.geometry, weight.shape[2:], y.shape[2:]), _every_place(y)
    outputs, depth, pixels = weight.shape[0], math.prod(weight.shape[1:]), of_y.size
    weight, none = weight.view((outputs, depth)), out.view([0])
    xs = workspace(call, (depth, pixels), x)
    ys = workspace(call, (outputs, pixels), x, after=xs)

    def product(result: Region, left: Region, right: Region) -> Launch:
        left, right, result = layout.batched((), 4, left, right, result)
        return in_rectangles(call.dtype, left, right, none, result)

    if isinstance(op, ConvolutionWeightGrad):
        rows = xs.view((pixels, depth))
        moves = _moving(unfold, x, of_x, layout.transposed(rows)), _moving(unfold, y, of_y, ys)
        return job(call, *moves, product(weight, ys, rows))
    last = _every_place(out)[0], biases[0] if biases else none
    if isinstance(op, TransposedConvolution):
        spread = product(xs, layout.transposed(weight), ys)
        return job(call, _moving(unfold, y, of_y, ys), spread, _moving(fold, x, of_x, xs, *last))
    summed = product(ys, weight, xs)
    return job(call, _moving(unfold, x, of_x, xs), summed, _moving(fold, y, of_y, ys, *last))

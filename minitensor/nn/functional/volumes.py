"""Convolution and pooling over three axes, on the kernels for two."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import (
    Size,
    channels_first,
    grid_of,
    in_working_precision,
    of_one_dtype,
    per_axis,
    reported_as,
)
from minitensor.nn.functional.convolution import (
    Padding,
    Shapes,
    applied,
    convolution_of,
    transposition_of,
)
from minitensor.nn.functional.padding import pad
from minitensor.nn.functional.pooling import adaptive_avg_pool2d, avg_pool2d, max_pool2d
from minitensor.ops.convolution import Convolution, TransposedConvolution
from minitensor.ops.families import cast
from minitensor.ops.gathering import Scatter, scattered

Pooled: TypeAlias = Tensor | tuple[Tensor, Tensor]
_Pooling: TypeAlias = Callable[[Tensor], Sequence[Tensor]]


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Tensor:
    """Slide a weight of (outputs, inputs / groups, *taps) through (batch, inputs, D, H, W).

    The batch axis may be left out. It copies the input once for each tap along D.

    >>> nn.functional.conv3d(mt.ones(2, 3, 8, 8, 8), mt.ones(4, 3, 3, 3, 3), stride=2).shape
    (2, 4, 3, 3, 3)
    """
    operands, dtype = of_one_dtype("conv3d", input=input, weight=weight, bias=bias)
    shapes = [x.shape for x in operands]
    sweep = convolution_of("conv3d", 3, stride, padding, dilation, groups, *shapes)
    x, weight = _batched(operands[0]), operands[1]
    depth, step, gap, before = sweep.size[0], sweep.stride[0], sweep.dilation[0], sweep.padding[0]
    last = (depth - 1) * step + 1
    after = max(last + (weight.shape[2] - 1) * gap - before - x.shape[2], 0)
    planes = pad(x, (0, 0, 0, 0, before, after)) if before or after else x
    planes = planes.transpose(1, 2)
    # Each plane of the result is a 2-d convolution, whose channels are the planes that it sees.
    seen = [planes[:, tap * gap : tap * gap + last : step] for tap in range(weight.shape[2])]
    images = mt.stack(seen, 3).flatten(2, 3).flatten(0, 1)
    out = applied(sweep.op(Convolution), 2, images, weight.flatten(1, 2), *operands[2:])
    return _finished(out.reshape(len(x), depth, *out.shape[1:]).transpose(1, 2), shapes, dtype)


def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
) -> Tensor:
    """The transpose of `conv3d`, with a weight of (inputs, outputs / groups, *taps).

    >>> nn.functional.conv_transpose3d(mt.ones(3, 4, 4, 4), mt.ones(3, 1, 2, 2, 2), stride=2).shape
    (1, 8, 8, 8)
    """
    name = "conv_transpose3d"
    operands, dtype = in_working_precision(name, input=input, weight=weight, bias=bias)
    shapes = [x.shape for x in operands]
    sweep = transposition_of(name, 3, stride, padding, output_padding, groups, dilation, *shapes)
    x, weight = _batched(operands[0]), operands[1]
    (batch, _, planes), taps, channels = x.shape[:3], weight.shape[2], weight.shape[1] * groups
    # Each plane spreads, as an image, to one plane for each tap; those that meet are added.
    images = x.transpose(1, 2).flatten(0, 1)
    parts = applied(sweep.op(TransposedConvolution), 2, images, weight.flatten(1, 2))
    parts = parts.reshape(batch, planes, channels, taps, *sweep.size[1:]).transpose(1, 2)
    starts = mt.arange(planes, device=x.device)[:, None] * sweep.stride[0]
    places = starts + mt.arange(taps, device=x.device) * sweep.dilation[0]
    depth, cut = sweep.size[0], sweep.padding[0]
    start = mt.zeros((), dtype=x.dtype, device=x.device)
    start = start if bias is None else operands[2].reshape(channels, 1, 1, 1)
    start = start.broadcast_to((batch, channels, depth + 2 * cut, *sweep.size[1:]))
    out = scattered(
        Scatter((0, 1, None, None, 3, 4), (2,), True), start, parts, [places[..., None, None]]
    )
    return _finished(out[:, :, cut : cut + depth], shapes, dtype)


def _batched(x: Tensor) -> Tensor:
    return x if x.ndim == 5 else x[None]


def _finished(out: Tensor, shapes: Shapes, dtype: DType) -> Tensor:
    return cast(out if len(shapes[0]) == 5 else out[0], dtype).contiguous()


@overload
def max_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor: ...
@overload
def max_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    *,
    return_indices: Literal[True],
) -> tuple[Tensor, Tensor]: ...
@overload
def max_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Pooled: ...
def max_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Pooled:
    """The largest value in each window over the last three axes; see `max_pool2d`.

    >>> nn.functional.max_pool3d(mt.arange(16.0).reshape(1, 2, 2, 4), 2).tolist()
    [[[[13.0, 15.0]]]]
    """
    name = "max_pool3d"
    x, dtype = _volumes(name, input)
    gaps = per_axis(name, "dilation", dilation, 3)
    flat, deep = _parted(*_window(name, kernel_size, stride, padding), gaps)

    def pool(window: Shapes) -> _Pooling:
        taps, steps, added, gaps = window
        return lambda y: max_pool2d(y, taps, steps, added, gaps, ceil_mode, return_indices=True)

    with reported_as(name):
        return largest_in_volumes(x, pool(flat), pool(deep), dtype, return_indices)


def largest_in_volumes(
    x: Tensor, in_planes: _Pooling, in_stacks: _Pooling, dtype: DType, with_places: bool
) -> Pooled:
    """Pool each plane, and then down the `_stacked` planes. Both give values and their places."""
    planes, in_plane = in_planes(x.flatten(-4, -3))
    values, in_stack = in_stacks(stacks := _stacked(planes, x))
    values = cast(_unstacked(values, planes), dtype)
    if not with_places:
        return values
    in_stack = cast(in_stack.flatten(-2), dtypes.int64)
    in_plane = mt.take_along_axis(_stacked(in_plane, x).flatten(-2), in_stack)
    places = in_stack // stacks.shape[-1] * (x.shape[-2] * x.shape[-1]) + in_plane
    return values, places.reshape(values.shape)


def avg_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window over the last three axes. The stride defaults to the kernel.

    >>> nn.functional.avg_pool3d(mt.arange(16.0).reshape(1, 2, 2, 4), 2).tolist()
    [[[[6.5, 8.5]]]]
    """
    name = "avg_pool3d"
    x, dtype = _volumes(name, input)
    (taps, steps, added), deep = _parted(*_window(name, kernel_size, stride, padding))
    options, rest = (ceil_mode, count_include_pad), None if divisor_override is None else 1
    with reported_as(name):
        planes = avg_pool2d(x.flatten(-4, -3), taps, steps, added, *options, divisor_override)
        means = avg_pool2d(_stacked(planes, x), deep[0], deep[1], deep[2], *options, rest)
    return cast(_unstacked(means, planes), dtype)


def adaptive_avg_pool3d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """The means of windows that cover the last three axes evenly. A size of None keeps an axis.

    >>> nn.functional.adaptive_avg_pool3d(mt.ones(2, 5, 6, 7), (1, None, 3)).shape
    (2, 1, 6, 3)
    """
    x, dtype = _volumes("adaptive_avg_pool3d", input)
    depth, rows, columns = grid_of("adaptive_avg_pool3d", output_size, x.shape[-3:])
    if not depth * rows * columns:
        return cast(x[..., :0, :0, :0].reshape(*x.shape[:-3], depth, rows, columns), dtype)
    planes = adaptive_avg_pool2d(x.flatten(-4, -3), (rows, columns))
    return cast(_unstacked(adaptive_avg_pool2d(_stacked(planes, x), (depth, None)), planes), dtype)


def _volumes(name: str, input: Tensor) -> tuple[Tensor, DType]:
    x, dtype = channels_first(name, input, 3)
    if 0 in x.shape[-3:]:
        raise ShapeError(f"{name}: the channels of shape {x.shape} are empty")
    return x, dtype


def _window(name: str, kernel: Size, stride: Size | None, padding: Size) -> Shapes:
    taps = per_axis(name, "kernel_size", kernel, 3)
    steps = taps if stride is None or stride in ((), []) else per_axis(name, "stride", stride, 3)
    return taps, steps, per_axis(name, "padding", padding, 3, 0)


def _parted(*options: Sequence[int]) -> tuple[Shapes, Shapes]:
    """A kernel, stride, padding and dilation: within the planes, and down `_stacked` planes."""
    deep = [(option[0], plain) for option, plain in zip(options, (1, 1, 0, 1), strict=False)]
    return [tuple(option[1:]) for option in options], deep


def _stacked(planes: Tensor, x: Tensor) -> Tensor:
    """The pooled planes of each channel of `x`, as the rows of a matrix."""
    return planes.reshape(*x.shape[:-2], planes.shape[-2] * planes.shape[-1])


def _unstacked(stacks: Tensor, planes: Tensor) -> Tensor:
    return stacks.reshape(*stacks.shape[:-1], *planes.shape[-2:])

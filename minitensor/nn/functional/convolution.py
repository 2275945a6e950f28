"""Convolutions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from minitensor.core.dispatch import apply_many
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, as_int
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import (
    Size,
    check_channels,
    of_one_dtype,
    per_axis,
    remembered,
)
from minitensor.ops.convolution import Convolution, Geometry, TransposedConvolution, Windowed

Padding: TypeAlias = Size | Literal["same", "valid"]
Shapes: TypeAlias = Sequence[Shape]


class Sweep(NamedTuple):
    """A convolution's checked options and the size of its result, along each spatial axis."""

    stride: Shape
    padding: Shape  # before the axis
    dilation: Shape
    size: Shape
    groups: int

    def op(self, kind: type[Windowed]) -> Windowed:
        """The op for the last two axes. A single axis is the columns."""
        stride, padding, dilation, size = [
            (values[-2] if values[1:] else plain, values[-1])
            for values, plain in zip(self[:4], (1, 0, 1, 1), strict=True)
        ]
        return kind(Geometry(stride, padding, dilation, self.groups), size)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Tensor:
    """Slide a weight of (outputs, inputs / groups, taps) along (batch, inputs, length).

    >>> nn.functional.conv1d(mt.tensor([[1.0, 4.0, 9.0]]), mt.tensor([[[-1.0, 1.0]]])).tolist()
    [[3.0, 5.0]]
    """
    return _convolve(1, input, weight, bias, stride, padding, dilation, groups)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Padding = 0,
    dilation: Size = 1,
    groups: int = 1,
) -> Tensor:
    """Slide a weight of (outputs, inputs / groups, rows, columns) over (batch, inputs, H, W).

    The batch axis may be left out. As in PyTorch, the weight is not flipped.

    >>> nn.functional.conv2d(mt.ones(8, 3, 32, 32), mt.ones(16, 3, 5, 5), stride=2).shape
    (8, 16, 14, 14)
    """
    return _convolve(2, input, weight, bias, stride, padding, dilation, groups)


def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
) -> Tensor:
    """The transpose of `conv1d`, with a weight of (inputs, outputs / groups, taps).

    >>> nn.functional.conv_transpose1d(mt.tensor([[1.0, 4.0]]), mt.ones(1, 1, 2)).tolist()
    [[1.0, 5.0, 4.0]]
    """
    return _spread(1, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    output_padding: Size = 0,
    groups: int = 1,
    dilation: Size = 1,
) -> Tensor:
    """The transpose of `conv2d`, with a weight of (inputs, outputs / groups, rows, columns).

    >>> nn.functional.conv_transpose2d(mt.ones(8, 5, 5), mt.ones(8, 3, 2, 2), stride=2).shape
    (3, 10, 10)
    """
    return _spread(2, input, weight, bias, stride, padding, output_padding, groups, dilation)


def _convolve(
    axes: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Size,
    padding: Padding,
    dilation: Size,
    groups: int,
) -> Tensor:
    name = f"conv{axes}d"
    operands, _ = of_one_dtype(name, input=input, weight=weight, bias=bias)
    shapes = [x._spec.shape for x in operands]
    op = _convolution(name, axes, stride, padding, dilation, groups, *shapes)
    return applied(op, axes, *operands)


@remembered
def _convolution(*arguments: Any) -> Windowed:
    return convolution_of(*arguments).op(Convolution)


def convolution_of(
    name: str,
    axes: int,
    stride: Size,
    padding: Padding,
    dilation: Size,
    groups: int,
    *shapes: Shape,
) -> Sweep:
    lengths, taps = _checked(name, axes, shapes, groups, transposed=False)
    steps, gaps = per_axis(name, "stride", stride, axes), per_axis(name, "dilation", dilation, axes)
    reach = [(k - 1) * gap for k, gap in zip(taps, gaps, strict=True)]
    if not isinstance(padding, str):
        added = [2 * n for n in per_axis(name, "padding", padding, axes, 0)]
    elif padding == "valid" or (padding == "same" and max(steps) == 1):
        added = reach if padding == "same" else [0] * axes
    else:
        raise ValueError(
            f"{name}: padding must be integers, 'valid', or with a stride of 1 'same'; "
            f"got {padding!r} with stride {stride}"
        )
    size = tuple((lengths[i] + added[i] - reach[i] - 1) // steps[i] + 1 for i in range(axes))
    if min(size) < 1:
        raise ShapeError(
            f"{name}: an input of shape {shapes[0]} with padding {padding} is smaller than "
            f"the kernel, which spans {tuple(n + 1 for n in reach)}"
        )
    return Sweep(steps, tuple(n // 2 for n in added), gaps, size, int(groups))


def _spread(
    axes: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Size,
    padding: Size,
    output_padding: Size,
    groups: int,
    dilation: Size,
) -> Tensor:
    name = f"conv_transpose{axes}d"
    operands, _ = of_one_dtype(name, input=input, weight=weight, bias=bias)
    options = stride, padding, output_padding, groups, dilation
    sweep = transposition_of(name, axes, *options, *[x.shape for x in operands])
    return applied(sweep.op(TransposedConvolution), axes, *operands)


def transposition_of(
    name: str,
    axes: int,
    stride: Size,
    padding: Size,
    output_padding: Size,
    groups: int,
    dilation: Size,
    *shapes: Shape,
) -> Sweep:
    lengths, taps = _checked(name, axes, shapes, groups, transposed=True)
    steps, gaps = per_axis(name, "stride", stride, axes), per_axis(name, "dilation", dilation, axes)
    cut = per_axis(name, "padding", padding, axes, 0)
    more = per_axis(name, "output_padding", output_padding, axes, 0)
    if any(more[i] >= max(steps[i], gaps[i]) for i in range(axes)):
        raise ValueError(
            f"{name}: output_padding {output_padding} must be less than the stride or the dilation"
        )
    size = tuple(
        (lengths[i] - 1) * steps[i] + (taps[i] - 1) * gaps[i] + 1 - 2 * cut[i] + more[i]
        for i in range(axes)
    )
    if min(size) < 1 or 0 in lengths:
        raise ShapeError(f"{name}: shape {shapes[0]} with padding {padding} leaves no output")
    return Sweep(steps, cut, gaps, size, int(groups))


def _checked(
    name: str, axes: int, shapes: Shapes, groups: int, *, transposed: bool
) -> tuple[Shape, Shape]:
    """The input's spatial axes, and the weight's, if the channels fit."""
    x, weight, *bias = shapes
    check_channels(name, x, axes)
    if as_int(name, groups) < 1:
        raise ValueError(f"{name}: groups must be at least 1, got {groups}")
    if len(weight) != axes + 2 or 0 in weight[2:] or weight[0] % groups:
        raise ShapeError(
            f"{name}: the weight must have {axes + 2} axes, the first a multiple of "
            f"groups={groups}, and a kernel that is not empty; got shape {weight}"
        )
    inputs, outputs = (weight[0], weight[1] * groups)[:: 1 if transposed else -1]
    if x[-axes - 1] != inputs:
        lacks_channels = inputs == 1 and len(x) == axes + 1
        raise ShapeError(
            f"{name}: a weight of shape {weight} with groups={groups} takes {inputs} channels, but "
            f"the input of shape {x} has {x[-axes - 1]}; channels come before the spatial axes"
            + ", so for a batch with no channel axis, pass x[:, None]"
            * lacks_channels
        )
    if bias and bias[0] != (outputs,):
        raise ShapeError(f"{name}: the bias has shape {bias[0]}, for {outputs} output channels")
    return x[-axes:], weight[2:]


def applied(op: Windowed, axes: int, x: Tensor, weight: Tensor, *bias: Tensor) -> Tensor:
    """The op takes a batch of planes: a line is a plane of one row, and one sample a batch."""
    if x.ndim == axes + 1:
        return applied(op, axes, x[None], weight, *bias).squeeze(0)
    if axes == 1:
        return applied(op, 2, x.unsqueeze(2), weight.unsqueeze(2), *bias).squeeze(2)
    return apply_many(op, x, weight, *bias)[0]

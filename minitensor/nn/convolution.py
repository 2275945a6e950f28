"""Convolutional layers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar, Literal, TypeAlias, get_args

from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, ShapeLike, as_ints
from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.functional.arguments import check_choice, per_axis
from minitensor.nn.layer import Layer, blank, draw_for_fan
from minitensor.nn.parameter import Parameter

PaddingMode: TypeAlias = Literal["zeros", "reflect", "replicate", "circular"]

_CONVOLVE = functional.conv1d, functional.conv2d, functional.conv3d
_SPREAD = functional.conv_transpose1d, functional.conv_transpose2d, functional.conv_transpose3d


class _Filters(Layer):
    """The options and parameters that convolutions and their transposes share."""

    in_channels: int
    out_channels: int
    kernel_size: Shape
    stride: Shape
    dilation: Shape
    groups: int
    weight: Parameter
    bias: Parameter | None

    _axes: ClassVar[int]

    def _set_options(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: ShapeLike,
        stride: ShapeLike,
        dilation: ShapeLike,
        groups: int,
    ) -> None:
        name = type(self).__name__
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{name}: {in_channels} input and {out_channels} output channels do not both "
                f"divide into {groups} groups"
            )
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size = per_axis(name, "kernel_size", kernel_size, self._axes, 1)
        self.stride = per_axis(name, "stride", stride, self._axes, 1)
        self.dilation = per_axis(name, "dilation", dilation, self._axes, 1)
        self.groups = groups

    def _spans(self) -> list[int]:
        """The distance from the kernel's first tap to its last, along each axis."""
        return [d * (k - 1) for d, k in zip(self.dilation, self.kernel_size, strict=True)]

    def reset_parameters(self) -> None:
        """Draw the parameters afresh, evenly within ±1/√(the size of one of `weight`'s filters)."""
        draw_for_fan(math.prod(self.weight.shape[1:]), (self.weight, self.bias))


class _Convolution(_Filters):
    padding: Shape | Literal["same", "valid"]
    padding_mode: PaddingMode

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: ShapeLike,
        stride: ShapeLike = 1,
        padding: ShapeLike | Literal["same", "valid"] = 0,
        dilation: ShapeLike = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: PaddingMode = "zeros",
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        name = type(self).__name__
        self._set_options(in_channels, out_channels, kernel_size, stride, dilation, groups)
        if not isinstance(padding, str):
            padding = per_axis(name, "padding", padding, self._axes, 0)
        elif padding not in ("same", "valid"):
            raise ValueError(
                f"{name}: padding must be integers, 'same' or 'valid', not {padding!r}"
            )
        if padding == "same" and max(self.stride) > 1:
            raise ValueError(f"{name}: padding='same' needs a stride of 1, not {stride}")
        check_choice(name, "padding_mode", padding_mode, *get_args(PaddingMode))
        self.padding, self.padding_mode = padding, padding_mode
        self.weight = blank((out_channels, in_channels // groups, *self.kernel_size), device, dtype)
        self.bias = blank(out_channels, device, dtype) if bias else None
        self.reset_parameters()

    def _pads(self) -> list[int]:
        """The padding as `functional.pad` takes it."""
        if isinstance(self.padding, str):
            totals = self._spans() if self.padding == "same" else [0] * self._axes
        else:
            totals = [2 * n for n in self.padding]
        return [n for total in reversed(totals) for n in (total // 2, total - total // 2)]

    def forward(self, input: Tensor) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros" and padding != "valid":
            input, padding = functional.pad(input, self._pads(), self.padding_mode), "valid"
        convolve = _CONVOLVE[self._axes - 1]
        return convolve(
            input, self.weight, self.bias, self.stride, padding, self.dilation, self.groups
        )


class Conv1d(_Convolution):
    """Filters slid along an input of shape (N, C, L) or (C, L).

    >>> nn.Conv1d(3, 8, kernel_size=5)(mt.ones(2, 3, 20)).shape
    (2, 8, 16)
    """

    _axes = 1


class Conv2d(_Convolution):
    """Filters slid over an input of shape (N, C, H, W) or (C, H, W).

    The weight has the shape (out_channels, in_channels / groups, *kernel_size).

    >>> nn.Conv2d(3, 8, kernel_size=3, stride=2, padding=1).weight.shape
    (8, 3, 3, 3)
    """

    _axes = 2


class Conv3d(_Convolution):
    """Filters slid through an input of shape (N, C, D, H, W) or (C, D, H, W).

    >>> nn.Conv3d(3, 8, kernel_size=3, stride=(1, 2, 2), padding=1)(mt.ones(3, 4, 8, 8)).shape
    (8, 4, 4, 4)
    """

    _axes = 3


class Transposed(_Filters):
    padding: Shape
    output_padding: Shape

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: ShapeLike,
        stride: ShapeLike = 1,
        padding: ShapeLike = 0,
        output_padding: ShapeLike = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: ShapeLike = 1,
        padding_mode: Literal["zeros"] = "zeros",
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        name = type(self).__name__
        if padding_mode != "zeros":
            raise ValueError(f"{name}: the only padding_mode is 'zeros', not {padding_mode!r}")
        self._set_options(in_channels, out_channels, kernel_size, stride, dilation, groups)
        self.padding = per_axis(name, "padding", padding, self._axes, 0)
        self.output_padding = per_axis(name, "output_padding", output_padding, self._axes, 0)
        self.weight = blank((in_channels, out_channels // groups, *self.kernel_size), device, dtype)
        self.bias = blank(out_channels, device, dtype) if bias else None
        self.reset_parameters()

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        extra = self.output_padding if output_size is None else self._to_reach(input, output_size)
        options = self.stride, self.padding, extra, self.groups, self.dilation
        spread = _SPREAD[self._axes - 1]
        return spread(input, self.weight, self.bias, *options)

    def _to_reach(self, input: Tensor, output_size: Sequence[int]) -> Shape:
        """The output padding that gives a size."""
        name, count = type(self).__name__, self._axes
        input, wanted = as_tensor(name, input), as_ints(name, output_size)
        if input.ndim <= count or len(wanted) not in (count, input.ndim):
            raise ShapeError(f"{name}: output_size {wanted} does not suit {input.shape}")
        axes = zip(input.shape[-count:], self.stride, self.padding, self._spans(), strict=True)
        least = [(n - 1) * stride - 2 * padding + span + 1 for n, stride, padding, span in axes]
        extra = tuple(want - n for want, n in zip(wanted[-count:], least, strict=True))
        if not all(0 <= n < stride for n, stride in zip(extra, self.stride, strict=True)):
            raise ShapeError(
                f"{name}: an input of shape {input.shape} gives a size of {tuple(least)}, "
                f"or more by less than the stride {self.stride}, but not {wanted[-count:]}"
            )
        return extra


class ConvTranspose1d(Transposed):
    """The transpose of a Conv1d; see ConvTranspose2d.

    >>> nn.ConvTranspose1d(8, 3, kernel_size=2, stride=2)(mt.ones(8, 5)).shape
    (3, 10)
    """

    _axes = 1


class ConvTranspose2d(Transposed):
    """The transpose of a Conv2d, which with a stride makes an image larger.

    Several sizes convolve down to one; `output_padding`, or `output_size` in a call, picks one.
    The weight has the shape (in_channels, out_channels / groups, *kernel_size).

    >>> nn.ConvTranspose2d(8, 3, kernel_size=4, stride=2, padding=1)(mt.ones(8, 5, 5)).shape
    (3, 10, 10)
    """

    _axes = 2


class ConvTranspose3d(Transposed):
    """The transpose of a Conv3d; see ConvTranspose2d.

    >>> nn.ConvTranspose3d(8, 3, kernel_size=2, stride=2)(mt.ones(8, 2, 4, 4)).shape
    (3, 4, 8, 8)
    """

    _axes = 3

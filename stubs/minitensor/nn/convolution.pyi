# Made from the source by tools/make_stubs.py.
"""Convolutional layers."""

from collections.abc import Sequence
from typing import ClassVar, Literal, TypeAlias
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer
from minitensor.nn.parameter import Parameter

PaddingMode: TypeAlias = Literal["zeros", "reflect", "replicate", "circular"]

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
    ) -> None: ...
    def _spans(self) -> list[int]:
        """The distance from the kernel's first tap to its last, along each axis."""

    def reset_parameters(self) -> None:
        """Draw the parameters afresh, evenly within ±1/√(the size of one of `weight`'s filters)."""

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
    ) -> None: ...
    def _pads(self) -> list[int]:
        """The padding as `functional.pad` takes it."""

    def forward(self, input: Tensor) -> Tensor: ...

class Conv1d(_Convolution):
    """Filters slid along an input of shape (N, C, L) or (C, L).

    >>> nn.Conv1d(3, 8, kernel_size=5)(mt.ones(2, 3, 20)).shape
    (2, 8, 16)
    """

class Conv2d(_Convolution):
    """Filters slid over an input of shape (N, C, H, W) or (C, H, W).

    The weight has the shape (out_channels, in_channels / groups, *kernel_size).

    >>> nn.Conv2d(3, 8, kernel_size=3, stride=2, padding=1).weight.shape
    (8, 3, 3, 3)
    """

class Conv3d(_Convolution):
    """Filters slid through an input of shape (N, C, D, H, W) or (C, D, H, W).

    >>> nn.Conv3d(3, 8, kernel_size=3, stride=(1, 2, 2), padding=1)(mt.ones(3, 4, 8, 8)).shape
    (8, 4, 4, 4)
    """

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
    ) -> None: ...
    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor: ...
    def _to_reach(self, input: Tensor, output_size: Sequence[int]) -> Shape:
        """The output padding that gives a size."""

class ConvTranspose1d(Transposed):
    """The transpose of a Conv1d; see ConvTranspose2d.

    >>> nn.ConvTranspose1d(8, 3, kernel_size=2, stride=2)(mt.ones(8, 5)).shape
    (3, 10)
    """

class ConvTranspose2d(Transposed):
    """The transpose of a Conv2d, which with a stride makes an image larger.

    Several sizes convolve down to one; `output_padding`, or `output_size` in a call, picks one.
    The weight has the shape (in_channels, out_channels / groups, *kernel_size).

    >>> nn.ConvTranspose2d(8, 3, kernel_size=4, stride=2, padding=1)(mt.ones(8, 5, 5)).shape
    (3, 10, 10)
    """

class ConvTranspose3d(Transposed):
    """The transpose of a Conv3d; see ConvTranspose2d.

    >>> nn.ConvTranspose3d(8, 3, kernel_size=2, stride=2)(mt.ones(8, 2, 4, 4)).shape
    (3, 4, 8, 8)
    """

# Made from the source by tools/make_stubs.py.
"""Convolutions."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, remembered
from minitensor.ops.convolution import Windowed

Padding: TypeAlias = Size | Literal["same", "valid"]
Shapes: TypeAlias = Sequence[Shape]

class Sweep(NamedTuple):
    """A convolution's checked options and the size of its result, along each spatial axis."""

    stride: Shape
    padding: Shape
    dilation: Shape
    size: Shape
    groups: int

    def op(self, kind: type[Windowed]) -> Windowed:
        """The op for the last two axes. A single axis is the columns."""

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

def _convolve(
    axes: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Size,
    padding: Padding,
    dilation: Size,
    groups: int,
) -> Tensor: ...
@remembered
def _convolution(*arguments: Any) -> Windowed: ...
def convolution_of(
    name: str,
    axes: int,
    stride: Size,
    padding: Padding,
    dilation: Size,
    groups: int,
    *shapes: Shape,
) -> Sweep: ...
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
) -> Tensor: ...
def transposition_of(
    name: str,
    axes: int,
    stride: Size,
    padding: Size,
    output_padding: Size,
    groups: int,
    dilation: Size,
    *shapes: Shape,
) -> Sweep: ...
def _checked(
    name: str, axes: int, shapes: Shapes, groups: int, *, transposed: bool
) -> tuple[Shape, Shape]:
    """The input's spatial axes, and the weight's, if the channels fit."""

def applied(op: Windowed, axes: int, x: Tensor, weight: Tensor, *bias: Tensor) -> Tensor:
    """The op takes a batch of planes: a line is a plane of one row, and one sample a batch."""

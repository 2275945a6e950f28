# Made from the source by tools/make_stubs.py.
"""Convolution and pooling over three axes, on the kernels for two."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, overload
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size
from minitensor.nn.functional.convolution import Padding, Shapes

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

def _batched(x: Tensor) -> Tensor: ...
def _finished(out: Tensor, shapes: Shapes, dtype: DType) -> Tensor: ...
@overload
def max_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    """The largest value in each window over the last three axes; see `max_pool2d`.

    >>> nn.functional.max_pool3d(mt.arange(16.0).reshape(1, 2, 2, 4), 2).tolist()
    [[[[13.0, 15.0]]]]
    """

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
def largest_in_volumes(
    x: Tensor, in_planes: _Pooling, in_stacks: _Pooling, dtype: DType, with_places: bool
) -> Pooled:
    """Pool each plane, and then down the `_stacked` planes. Both give values and their places."""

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

def adaptive_avg_pool3d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """The means of windows that cover the last three axes evenly. A size of None keeps an axis.

    >>> nn.functional.adaptive_avg_pool3d(mt.ones(2, 5, 6, 7), (1, None, 3)).shape
    (2, 1, 6, 3)
    """

def _volumes(name: str, input: Tensor) -> tuple[Tensor, DType]: ...
def _window(name: str, kernel: Size, stride: Size | None, padding: Size) -> Shapes: ...
def _parted(*options: Sequence[int]) -> tuple[Shapes, Shapes]:
    """A kernel, stride, padding and dilation: within the planes, and down `_stacked` planes."""

def _stacked(planes: Tensor, x: Tensor) -> Tensor:
    """The pooled planes of each channel of `x`, as the rows of a matrix."""

def _unstacked(stacks: Tensor, planes: Tensor) -> Tensor: ...

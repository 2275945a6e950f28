# Made from the source by tools/make_stubs.py.
"""Pooling."""

from collections.abc import Sequence
from typing import Literal, overload
from minitensor.core.dtypes import DType
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, remembered
from minitensor.ops.pooling import MaxPool, Windows

@overload
def max_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    """The largest value in each window along the last axis; see `max_pool2d`.

    >>> nn.functional.max_pool1d(mt.tensor([[1.0, 3.0, 8.0, 4.0]]), 2).tolist()
    [[3.0, 8.0]]
    """

@overload
def max_pool1d(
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
def max_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Tensor]: ...
@overload
def max_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    """The largest value in each window over the last two axes. The stride defaults to the kernel.

    `return_indices` adds where each value lies in its flattened plane.

    >>> nn.functional.max_pool2d(mt.arange(8.0).reshape(1, 2, 4), 2).tolist()
    [[[5.0, 7.0]]]
    """

@overload
def max_pool2d(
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
def max_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Tensor]: ...
def avg_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window along the last axis. The stride defaults to the kernel.

    >>> nn.functional.avg_pool1d(mt.tensor([[1.0, 3.0, 4.0, 8.0]]), 2).tolist()
    [[2.0, 6.0]]
    """

def avg_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window over the last two axes. The stride defaults to the kernel.

    >>> nn.functional.avg_pool2d(mt.arange(8.0).reshape(1, 2, 4), 2).tolist()
    [[[2.5, 4.5]]]
    """

def adaptive_avg_pool1d(input: Tensor, output_size: Size) -> Tensor:
    """The means of `output_size` windows that cover the last axis evenly.

    >>> nn.functional.adaptive_avg_pool1d(mt.tensor([[1.0, 3.0, 7.0]]), 2).tolist()
    [[2.0, 5.0]]
    """

def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """The means of windows that cover the last two axes evenly. A size of None keeps an axis.

    >>> nn.functional.adaptive_avg_pool2d(mt.ones(3, 5, 7), (None, 2)).shape
    (3, 5, 2)
    """

def _adapted(x: Tensor, rows: int, columns: int) -> Tensor: ...
def _largest(
    op: MaxPool, x: Tensor, axes: int, dtype: DType, with_places: bool
) -> Tensor | tuple[Tensor, Tensor]: ...
def _planes(name: str, input: Tensor, axes: int) -> tuple[Tensor, DType]:
    """The input, with a line as a plane of one row, and its dtype."""

def _restored(x: Tensor, axes: int, dtype: DType) -> Tensor: ...
@remembered
def _windows(
    name: str,
    axes: int,
    shape: Shape,
    kernel: Size,
    stride: Size | None,
    padding: Size,
    dilation: Size,
    ceil: bool,
) -> tuple[Windows, Windows]: ...
def _along(
    name: str, length: int, kernel: int, stride: int, padding: int, dilation: int, ceil: bool
) -> Windows: ...

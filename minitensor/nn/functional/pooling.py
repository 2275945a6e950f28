"""Pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_many
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, as_int
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import (
    Size,
    channels_first,
    grid_of,
    remembered,
    sizes,
)
from minitensor.ops.families import cast
from minitensor.ops.pooling import AveragePool, MaxPool, Windows


@overload
def max_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor: ...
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
def max_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """The largest value in each window along the last axis; see `max_pool2d`.

    >>> nn.functional.max_pool1d(mt.tensor([[1.0, 3.0, 8.0, 4.0]]), 2).tolist()
    [[3.0, 8.0]]
    """
    x, dtype = _planes("max_pool1d", input, 1)
    windows = _windows("max_pool1d", 1, x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return _largest(MaxPool(*windows), x, 1, dtype, return_indices)


@overload
def max_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor: ...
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
def max_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """The largest value in each window over the last two axes. The stride defaults to the kernel.

    `return_indices` adds where each value lies in its flattened plane.

    >>> nn.functional.max_pool2d(mt.arange(8.0).reshape(1, 2, 4), 2).tolist()
    [[[5.0, 7.0]]]
    """
    x, dtype = _planes("max_pool2d", input, 2)
    windows = _windows("max_pool2d", 2, x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return _largest(MaxPool(*windows), x, 2, dtype, return_indices)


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
    x, dtype = _planes("avg_pool1d", input, 1)
    windows = _windows("avg_pool1d", 1, x.shape, kernel_size, stride, padding, 1, ceil_mode)
    return _restored(apply(AveragePool(*windows, bool(count_include_pad), 0, False), x), 1, dtype)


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
    if divisor_override == 0:
        raise ValueError("avg_pool2d: divisor_override must not be 0")
    x, dtype = _planes("avg_pool2d", input, 2)
    windows = _windows("avg_pool2d", 2, x.shape, kernel_size, stride, padding, 1, ceil_mode)
    divisor = as_int("avg_pool2d", divisor_override or 0)
    return _restored(
        apply(AveragePool(*windows, bool(count_include_pad), divisor, False), x), 2, dtype
    )


def adaptive_avg_pool1d(input: Tensor, output_size: Size) -> Tensor:
    """The means of `output_size` windows that cover the last axis evenly.

    >>> nn.functional.adaptive_avg_pool1d(mt.tensor([[1.0, 3.0, 7.0]]), 2).tolist()
    [[2.0, 5.0]]
    """
    x, dtype = _planes("adaptive_avg_pool1d", input, 1)
    _, columns = sizes("adaptive_avg_pool1d", "output_size", output_size, 1, 0)
    return _restored(_adapted(x, 1, columns), 1, dtype)


def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """The means of windows that cover the last two axes evenly. A size of None keeps an axis.

    >>> nn.functional.adaptive_avg_pool2d(mt.ones(3, 5, 7), (None, 2)).shape
    (3, 5, 2)
    """
    x, dtype = _planes("adaptive_avg_pool2d", input, 2)
    rows, columns = grid_of("adaptive_avg_pool2d", output_size, x.shape[-2:])
    return _restored(_adapted(x, rows, columns), 2, dtype)


def _adapted(x: Tensor, rows: int, columns: int) -> Tensor:
    if rows == columns == 1:
        return mt.mean(x, (-2, -1), keepdims=True)
    windows = Windows(x.shape[-2], rows), Windows(x.shape[-1], columns)
    return apply(AveragePool(*windows, False, 0, False), x)


def _largest(
    op: MaxPool, x: Tensor, axes: int, dtype: DType, with_places: bool
) -> Tensor | tuple[Tensor, Tensor]:
    values, places = apply_many(op, x)
    values = _restored(values, axes, dtype)
    return (values, _restored(places, axes, dtypes.int64)) if with_places else values


def _planes(name: str, input: Tensor, axes: int) -> tuple[Tensor, DType]:
    """The input, with a line as a plane of one row, and its dtype."""
    x, dtype = channels_first(name, input, axes)
    planes = x if axes == 2 else x.unsqueeze(-2)
    if not 0 < planes.shape[-2] * planes.shape[-1] < 2**31:
        raise ShapeError(
            f"{name}: each channel must hold from 1 to 2**31 - 1 values, got {x.shape}"
        )
    return planes, dtype


def _restored(x: Tensor, axes: int, dtype: DType) -> Tensor:
    return cast(x if axes == 2 else x.squeeze(-2), dtype)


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
) -> tuple[Windows, Windows]:
    taps = sizes(name, "kernel_size", kernel, axes)
    steps = taps if stride in (None, (), []) else sizes(name, "stride", stride or 0, axes)
    added, gaps = sizes(name, "padding", padding, axes, 0), sizes(name, "dilation", dilation, axes)
    rows, columns = [
        _along(name, shape[i], taps[i], steps[i], added[i], gaps[i], bool(ceil)) for i in (-2, -1)
    ]
    return rows, columns


def _along(
    name: str, length: int, kernel: int, stride: int, padding: int, dilation: int, ceil: bool
) -> Windows:
    if padding > kernel // 2:
        raise ValueError(f"{name}: padding {padding} is more than half of kernel_size {kernel}")
    room = length + 2 * padding - (kernel - 1) * dilation - 1
    number = (room + (stride - 1) * ceil) // stride + 1
    number -= ceil and (number - 1) * stride >= length + padding  # none begins in the padding
    windows = Windows(length, number, kernel, stride, padding, dilation)
    if number < 1 or (dilation > 1 and not all(map(windows.places, range(number)))):
        raise ShapeError(
            f"{name}: an axis of length {length} with padding {padding} is too short for a window "
            f"of {kernel} with dilation {dilation}"
        )
    return windows

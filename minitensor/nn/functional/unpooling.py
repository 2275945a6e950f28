"""Putting the maxima of pooling back where they came from."""

from __future__ import annotations

import math
from collections.abc import Sequence

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import as_ints
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, check_channels, per_axis
from minitensor.ops.checks import require


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each value at the index that `max_pool1d` gave for it; see `max_unpool2d`.

    >>> nn.functional.max_unpool1d(mt.tensor([[5.0, 7.0]]), mt.tensor([[1, 2]]), 2).tolist()
    [[0.0, 5.0, 7.0, 0.0]]
    """
    return _unpooled(1, input, indices, kernel_size, stride, padding, output_size)


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each value at the index that `max_pool2d` gave for it.

    Several sizes pool down to one, so give the pooling's input's shape as `output_size`.

    >>> x = mt.tensor([[[1.0, 4.0], [3.0, 2.0]]])
    >>> values, indices = nn.functional.max_pool2d(x, 2, return_indices=True)
    >>> nn.functional.max_unpool2d(values, indices, 2).tolist()
    [[[0.0, 4.0], [0.0, 0.0]]]
    """
    return _unpooled(2, input, indices, kernel_size, stride, padding, output_size)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each value at the index that `max_pool3d` gave for it; see `max_unpool2d`.

    >>> nn.functional.max_unpool3d(mt.ones(1, 1, 1, 1), mt.full((1, 1, 1, 1), 7), 2).shape
    (1, 2, 2, 2)
    """
    return _unpooled(3, input, indices, kernel_size, stride, padding, output_size)


def _unpooled(
    axes: int,
    input: Tensor,
    indices: Tensor,
    kernel: Size,
    stride: Size | None,
    padding: Size,
    output_size: Sequence[int] | None,
) -> Tensor:
    name = f"max_unpool{axes}d"
    x, places = as_tensor(name, input), as_tensor(name, indices)
    check_channels(name, x.shape, axes)
    if places.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{name}: indices must be integers, not {places.dtype}")
    if places.shape != x.shape:
        raise ShapeError(f"{name}: the input is {x.shape} but the indices {places.shape}")
    taps = per_axis(name, "kernel_size", kernel, axes)
    steps = taps if stride is None else per_axis(name, "stride", stride, axes)
    window = zip(
        x.shape[-axes:], taps, steps, per_axis(name, "padding", padding, axes, 0), strict=True
    )
    usual = tuple((n - 1) * step + k - 2 * added for n, k, step, added in window)
    given = usual if output_size is None else as_ints(name, output_size)
    size = given[-axes:]
    if len(given) not in (axes, x.ndim) or not all(
        n > 0 and abs(n - near) < step for n, near, step in zip(size, usual, steps, strict=True)
    ):
        raise ShapeError(
            f"{name}: an input of shape {x.shape} comes from a size of {usual}, give or take less "
            f"than the stride {steps}, and not from {given}"
        )
    count = math.prod(size)
    rule = f"{name}: an index must lie within {size}; give the pooled shape as output_size"
    if places.size:
        ends = mt.stack([mt.min(places), mt.max(places)])
        require((ends >= 0) & (ends < count), ends, rule)
    zeros = mt.zeros((), dtype=x.dtype, device=x.device).broadcast_to((*x.shape[:-axes], count))
    out = mt.scatter(zeros, -1, places.flatten(-axes), x.flatten(-axes))
    return out.reshape(*x.shape[:-axes], *size)

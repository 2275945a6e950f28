"""The norm of each window, by way of its mean or its maximum."""

from __future__ import annotations

import math
from collections.abc import Callable

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, channels_first, per_axis, reported_as
from minitensor.nn.functional.pooling import avg_pool1d, avg_pool2d, max_pool1d, max_pool2d
from minitensor.nn.functional.volumes import avg_pool3d, max_pool3d
from minitensor.ops.families import cast

_MAX: list[Callable[..., Tensor]] = [max_pool1d, max_pool2d, max_pool3d]
_MEAN: list[Callable[..., Tensor]] = [avg_pool1d, avg_pool2d, avg_pool3d]


def lp_pool1d(
    input: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """(Σ xᵖ)^(1/p) of each window along the last axis, where p is `norm_type`.

    >>> nn.functional.lp_pool1d(mt.tensor([[3.0, 4.0, 5.0, 12.0]]), 2, 2).tolist()
    [[5.0, 13.0]]
    """
    return _norms(1, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool2d(
    input: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """(Σ xᵖ)^(1/p) of each window over the last two axes, where p is `norm_type`.

    >>> nn.functional.lp_pool2d(mt.ones(1, 2, 4), 2, 2).tolist()
    [[[2.0, 2.0]]]
    """
    return _norms(2, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool3d(
    input: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """(Σ xᵖ)^(1/p) of each window over the last three axes, where p is `norm_type`.

    >>> nn.functional.lp_pool3d(mt.ones(1, 2, 2, 2), 1, 2).item()
    8.0
    """
    return _norms(3, input, norm_type, kernel_size, stride, ceil_mode)


def _norms(
    axes: int, input: Tensor, p: float, kernel: Size, stride: Size | None, ceil: bool
) -> Tensor:
    name = f"lp_pool{axes}d"
    x, dtype = channels_first(name, input, axes)
    if not abs(p) > 0:
        raise ValueError(f"{name}: norm_type must not be 0 or NaN, got {p}")
    with reported_as(name):
        if math.isinf(p):
            sign = math.copysign(1, p)
            return cast(sign * _MAX[axes - 1](sign * mt.abs(x), kernel, stride, 0, 1, ceil), dtype)
        means = _MEAN[axes - 1](x**p, kernel, stride, 0, ceil)
    sums = means * math.prod(per_axis(name, "kernel_size", kernel, axes))
    if p <= 1:
        return cast(sums ** (1 / p), dtype)
    # The root has no slope at 0, so a window of zeros passes no gradient back.
    return cast(mt.where(sums == 0, 0, mt.where(sums == 0, 1, sums) ** (1 / p)), dtype)

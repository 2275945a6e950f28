"""Where the windows of a pooling lie. Kernels work it out as they go, so no plan holds a table."""

from __future__ import annotations

from minitensor.machinery.intrinsics import parts, quotient
from minitensor.ops.pooling import Windows


def window(axis: Windows, i: int) -> tuple[int, int]:
    """The first place that window i covers, and where it ends. It takes every dilation-th."""
    if not axis.kernel:
        return quotient(i * axis.length, axis.number), parts((i + 1) * axis.length, axis.number)
    start = i * axis.stride - axis.padding
    end = min(start + (axis.kernel - 1) * axis.dilation + 1, axis.length)
    if start < 0:
        start += parts(-start, axis.dilation) * axis.dilation
    return start, end


def covering(axis: Windows, place: int) -> tuple[int, int]:
    """The first window that reaches over a place, and where those that do end."""
    if not axis.kernel:
        first = quotient(place * axis.number, axis.length)
        return first, parts((place + 1) * axis.number, axis.length)
    behind = max(place + axis.padding - (axis.kernel - 1) * axis.dilation, 0)
    end = min(quotient(place + axis.padding, axis.stride) + 1, axis.number)
    return min(parts(behind, axis.stride), end), end


def divisor(axis: Windows, i: int, counts_padding: bool) -> int:
    """How many places an average over window i has along this axis."""
    if counts_padding:
        return min(axis.kernel, axis.length + 2 * axis.padding - i * axis.stride)
    start, end = window(axis, i)
    return end - start

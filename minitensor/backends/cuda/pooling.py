"""Pooling: a thread for each result.

A gradient's thread visits the windows that cover its element, so it needs no atomics and is the
same on every run.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

from minitensor.backends.cuda.teams import LOWEST, ZERO, add_carefully
from minitensor.backends.windows import covering, divisor, window
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.machinery.cuda.intrinsics import BLOCK
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense
from minitensor.ops.pooling import AveragePool, MaxPool, MaxPoolGrad, Pool, Windows
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float_like

Planes: TypeAlias = Annotated[Dense, "planes", "height", "width"]
Pooled: TypeAlias = Annotated[Dense, "planes", "down", "across"]


class Pooling(NamedTuple):
    rows: Windows
    columns: Windows
    counts_padding: bool = False
    divisor: int = 0
    spreads: bool = False


def _largest(block: int, thread: int, x: Planes, out: Pooled, places: Pooled, how: Pooling) -> None:
    plane, i, j = unravel(block * BLOCK + thread, out.shape)
    if plane >= len(out):
        return
    (row, bottom), (left, right) = window(how.rows, i), window(how.columns, j)
    best, place = LOWEST, row * x.shape[2] + left
    while row < bottom:  # a range with a step would first divide, to find its length
        column = left
        while column < right:
            value = x[plane, row, column]
            if value > best or value != value:
                best, place = value, row * x.shape[2] + column
            column += how.columns.dilation
        row += how.rows.dilation
    out[plane, i, j], places[plane, i, j] = best, place


def _largest_grad(
    block: int, thread: int, grad: Pooled, places: Pooled, out: Planes, how: Pooling
) -> None:
    plane, row, column = unravel(block * BLOCK + thread, out.shape)
    if plane >= len(out):
        return
    (top, bottom), (left, right) = covering(how.rows, row), covering(how.columns, column)
    total = ZERO
    for i in range(top, bottom):
        for j in range(left, right):
            if places[plane, i, j] == row * out.shape[2] + column:
                total += grad[plane, i, j]
    out[plane, row, column] = total


def _share(value: Scalar, how: Pooling, i: int, j: int) -> Scalar:
    """A value over the divisor of window (i, j)."""
    count = divisor(how.rows, i, how.counts_padding) * divisor(how.columns, j, how.counts_padding)
    return value / float_like(value, how.divisor or count)


def _average(block: int, thread: int, x: Planes, out: Pooled, how: Pooling) -> None:
    """Each window's average; or, if it `spreads`, each place's share of the windows' gradients."""
    plane, i, j = unravel(block * BLOCK + thread, out.shape)
    if plane >= len(out):
        return
    top, bottom = covering(how.rows, i) if how.spreads else window(how.rows, i)
    left, right = covering(how.columns, j) if how.spreads else window(how.columns, j)
    total = excess = ZERO
    for row in range(top, bottom):
        for column in range(left, right):
            value = x[plane, row, column]
            value = _share(value, how, row, column) if how.spreads else value
            total, excess = add_carefully(total, excess, value)
    out[plane, i, j] = total if how.spreads else _share(total, how, i, j)


@cuda_kernel(MaxPool, dtypes.WIDE_REAL)
@cuda_kernel(MaxPoolGrad, dtypes.WIDE_REAL)
@cuda_kernel(AveragePool, dtypes.WIDE_REAL)
def pooling(call: Call) -> Run:
    op, job = cast("Pool", call.op), Job(call)
    arrays = [x.view((math.prod(x.shape[:-2]), *x.shape[-2:])) for x in job.arrays]
    averages = (op.counts_padding, op.divisor, op.spreads) if isinstance(op, AveragePool) else ()
    how = Pooling(op.rows, op.columns, *averages)
    kernel: Any = {MaxPool: _largest, MaxPoolGrad: _largest_grad}.get(type(op), _average)
    return job.each(kernel, arrays[-1].size, *arrays, how)

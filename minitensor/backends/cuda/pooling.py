"""Pooling: a thread for each result, or a team if the windows are large.

A gradient's thread visits the windows that cover its element, so it needs no atomics and is the
same on every run.
"""

from __future__ import annotations

import math
import operator
from typing import Annotated, NamedTuple, TypeAlias, cast

import numpy as np

from minitensor.backends.cuda.teams import (
    LOWEST,
    ZERO,
    States,
    Team,
    add_carefully,
    merge_team,
    seat,
    team_for,
)
from minitensor.backends.windows import covering, divisor, window
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import BLOCK, WARP
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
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


def _later_or_larger(a: Scalar, b: Scalar) -> Scalar:
    """Of two (value, place) pairs, the first largest or the last NaN."""
    a, b = (a, b) if a[1] < b[1] else (b, a)
    return b if b[0] > a[0] or b[0] != b[0] else a


def _largest(
    block: int, thread: int, x: Planes, out: Pooled, places: Pooled, how: Pooling,
    grid: tuple[int, int], team: Team, states: States,
) -> None:  # fmt: skip
    """A team's threads stand in a grid, which steps over the window."""
    task, _, lane, _ = seat(block, thread, team)
    (plane, i, j), (y, z) = unravel(task, out.shape), unravel(lane, grid)
    (row, bottom), (left, right) = window(how.rows, i), window(how.columns, j)
    best, place = LOWEST, row * x.shape[2] + left
    row += y * how.rows.dilation if lane < BLOCK else bottom
    while row < bottom:  # a range with a step would first divide, to find its length
        column = left + z * how.columns.dilation
        while column < right:
            value = x[plane, row, column]
            if value > best or value != value:
                best, place = value, row * x.shape[2] + column
            column += grid[1] * how.columns.dilation
        row += grid[0] * how.rows.dilation
    best, place = merge_team(_later_or_larger, (best, place), thread, team, states)
    if lane == 0:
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


def _average(
    block: int, thread: int, x: Planes, out: Pooled, how: Pooling, grid: tuple[int, int],
    team: Team, states: States,
) -> None:  # fmt: skip
    """Each window's average; or, if it `spreads`, each place's share of the windows' gradients."""
    task, _, lane, _ = seat(block, thread, team)
    (plane, i, j), (y, z) = unravel(task, out.shape), unravel(lane, grid)
    row, bottom = covering(how.rows, i) if how.spreads else window(how.rows, i)
    left, right = covering(how.columns, j) if how.spreads else window(how.columns, j)
    total = excess = ZERO
    row += y if lane < BLOCK else bottom
    while row < bottom:
        column = left + z
        while column < right:
            value = x[plane, row, column]
            value = _share(value, how, row, column) if how.spreads else value
            total, excess = add_carefully(total, excess, value)
            column += grid[1]
        row += grid[0]
    total = merge_team(operator.add, total, thread, team, states)
    if lane == 0:
        out[plane, i, j] = total if how.spreads else _share(total, how, i, j)


@cuda_kernel(MaxPool, dtypes.WIDE_REAL)
@cuda_kernel(MaxPoolGrad, dtypes.WIDE_REAL)
@cuda_kernel(AveragePool, dtypes.WIDE_REAL)
def pooling(call: Call) -> Run:
    op, job = cast("Pool", call.op), Job(call)
    arrays = [x.view((math.prod(x.shape[:-2]), *x.shape[-2:])) for x in job.arrays]
    averages = (op.counts_padding, op.divisor, op.spreads) if isinstance(op, AveragePool) else ()
    how = Pooling(op.rows, op.columns, *averages)
    results = arrays[-1].size
    if results == 0:
        return nothing
    if isinstance(op, MaxPoolGrad):
        return job.each(_largest_grad, results, *arrays, how)
    tall, wide = (x.kernel or parts(x.length, max(x.number, 1)) for x in (op.rows, op.columns))
    team = team_for(job, results, tall * wide if tall * wide >= WARP and not how.spreads else 1)
    across = min(team.size, 1 << (wide - 1).bit_length())
    given, zero = (*arrays, how, (team.size // across, across), team), arrays[0].element(0)
    if isinstance(op, MaxPool):
        return job.launch(_largest, team.blocks, *given, (zero, np.int64(0)))
    return job.launch(_average, team.blocks, *given)

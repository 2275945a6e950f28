"""Gather and scatter. Their indices have been checked already, by `CheckIndex`.

The selection is walked in rows, and an item is a piece of one.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, cast

from minitensor.backends import layout
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import each_at, parts, unravel
from minitensor.machinery.signatures import Region, Strided, regions
from minitensor.ops.gathering import Gather, Lookup, Scatter

WIDTH: int = 4096

Selection = Annotated[Strided, "*rows", "columns"]


def _read(line: Array, values: Array, j: int) -> None:
    values[j] = line[j]


def _write(line: Array, values: Array, j: int) -> None:
    line[j] = values[j]


def _add(line: Array, values: Array, j: int) -> None:
    line[j] += values[j]


@functools.cache
def _kernel(move: Callable[[Array, Array, int], None]) -> Callable[..., None]:
    def move_selected(
        item: int, values: Selection, indices: tuple[Selection, ...],
        x: Annotated[Strided, "*rows", "*picked", "columns"], rows: tuple[int, ...], columns: int,
        grid: tuple[int, int], whole_rows: bool,
    ) -> None:  # fmt: skip
        number, across = unravel(item, grid)
        row, left = unravel(number, rows), across * WIDTH
        choices, own, end = x[row], values[row], min(left + WIDTH, columns)
        if whole_rows:  # one index for them all, as in an embedding
            line = choices[each_at(indices, row + (0,))]  # noqa: RUF005
            for j in range(left, end):
                move(line, own, j)
        else:
            for j in range(left, end):
                move(choices[each_at(indices, row + (j,))], own, j)  # noqa: RUF005

    return move_selected


@numba_kernel(Gather)
def gather(call: Call) -> Run:
    x, *indices, out = regions(call)
    return _job(call, _read, x.as_bits(), out.as_bits(), indices, out.size)


@numba_kernel(Scatter)
def scatter(call: Call) -> Run:
    """One thread writes in row-major order, so the last write wins and sums are repeatable."""
    x, values, *indices, _ = regions(call)
    if cast("Scatter", call.op).add:
        return _job(call, _add, x, values, indices, 0)
    return _job(call, _write, x.as_bits(), values.as_bits(), indices, 0)


def _job(
    call: Call, move: Callable[..., None], x: Region, values: Region, indices: list[Region],
    work: int,
) -> Run:  # fmt: skip
    op = cast("Lookup", call.op)
    shape = op.selection(x.shape, [index.shape for index in indices])
    if 0 in shape:
        return nothing
    walk = [0 if axis is None else x.steps[axis] for axis in op.walks]
    steps = [array.broadcast_to(shape).steps for array in (values, *indices)]
    rows = layout.merged(layout.loops_over(shape, walk, *steps))
    columns = layout.pop_inner(rows, len(steps) + 1)
    rows = layout.padded(rows, len(steps) + 1, 2)
    picked = [layout.Loop(x.shape[axis], (x.steps[axis],)) for axis in op.picks]
    own = [layout.walked(y, [*rows, columns], i) for i, y in enumerate([values, *indices], 1)]
    grid = math.prod(shape) // columns.length, parts(columns.length, WIDTH)
    arrays = own[0], own[1:], layout.walked(x, [*rows, *picked, columns], 0)
    numbers = {"grid": grid, "whole_rows": not any(columns.steps[2:])}
    return job(call, Launch(_kernel(move), math.prod(grid), work, *arrays, **numbers))

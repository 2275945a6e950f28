"""Gather and scatter. Their indices have been checked already, by `CheckIndex`.

The selection is walked in rows, and an item is a piece of one. An item of a scatter goes on through
all the rows that may reach the same elements, in order. So threads never meet, the last write wins,
and sums are repeatable.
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
from minitensor.machinery.intrinsics import each_at, parts, shaped, spaced, unravel
from minitensor.machinery.signatures import Region, Strided, regions
from minitensor.ops.gathering import Gather, Lookup, Scatter
from minitensor.ops.reductions import larger_of, smaller_of
from minitensor.ops.scattering import ScatterExtreme

WIDTH: int = 4096
SHARE: int = 512  # the same for a scatter, which may have nothing else to share out

Selection = Annotated[Strided, "*rows", "columns"]


def _read(line: Array, values: Array, j: int) -> None:
    values[j] = line[j]


def _write(line: Array, values: Array, j: int) -> None:
    line[j] = values[j]


def _add(line: Array, values: Array, j: int) -> None:
    line[j] += values[j]


def _raise_to(line: Array, values: Array, j: int) -> None:
    line[j] = larger_of(line[j], values[j])


def _lower_to(line: Array, values: Array, j: int) -> None:
    line[j] = smaller_of(line[j], values[j])


@functools.cache
def _kernel(move: Callable[[Array, Array, int], None], is_lookup: bool) -> Callable[..., None]:
    """In a lookup, a row's one index is dense, and picks from one dense line."""

    def move_selected(
        item: int, values: Selection, indices: tuple[Selection, ...],
        x: Annotated[Strided, "*rows", "*picked", "columns"], rows: tuple[int, ...], columns: int,
        grid: tuple[int, int], turns: int, width: int, whole_rows: bool,
    ) -> None:  # fmt: skip
        number, across = unravel(item, grid)
        piece = slice(across * width, (across + 1) * width)
        for turn in range(turns):
            row = unravel(number * turns + turn, rows)
            choices, own = x[row], values[row]
            if is_lookup:
                places = shaped(indices[0][row], columns)[piece]
                line, own = spaced(choices, (len(choices),), (1,)), own[piece]
                for j in range(len(places)):  # `move` takes one place in both of its vectors
                    move(line[places[j] :][:1], own[j:], 0)
            elif whole_rows:  # one index for them all, as in an embedding
                line, own = choices[each_at(indices, row + (0,))][piece], own[piece]  # noqa: RUF005
                for j in range(len(own)):
                    move(line, own, j)
            else:
                for j in range(across * width, min((across + 1) * width, columns)):
                    move(choices[each_at(indices, row + (j,))], own, j)  # noqa: RUF005

    return move_selected


@numba_kernel(Gather)
def gather(call: Call) -> Run:
    x, *indices, out = regions(call)
    return _job(call, _read, x.as_bits(), out.as_bits(), indices)


@numba_kernel(Scatter)
def scatter(call: Call) -> Run:
    op, (x, values, *indices, _) = cast("Scatter", call.op), regions(call)
    if isinstance(op, ScatterExtreme):
        return _job(call, _raise_to if op.largest else _lower_to, x, values, indices)
    if op.add:
        return _job(call, _add, x, values, indices)
    return _job(call, _write, x.as_bits(), values.as_bits(), indices)


def _job(
    call: Call, move: Callable[..., None], x: Region, values: Region, indices: list[Region]
) -> Run:
    op = cast("Lookup", call.op)
    shape = op.selection(x.shape, [index.shape for index in indices])
    if 0 in shape:
        return nothing
    walk = [0 if axis is None else x.steps[axis] for axis in op.walks]
    steps = [array.broadcast_to(shape).steps for array in (values, *indices)]
    rows = layout.merged(layout.loops_over(shape, walk, *steps))
    columns = layout.pop_inner(rows, len(steps) + 1)
    turns, width = 1, WIDTH
    if move is not _read:
        rows.sort(key=lambda loop: loop.steps[0] == 0)
        turns = math.prod(loop.length for loop in rows if loop.steps[0] == 0)
        width = layout.even_part(columns.length, SHARE, 16) if columns.steps[0] else columns.length
    rows = layout.padded(rows, len(steps) + 1, 2)
    picked = [layout.Loop(x.shape[axis], (x.steps[axis],)) for axis in op.picks]
    own = [layout.walked(y, [*rows, columns], i) for i, y in enumerate([values, *indices], 1)]
    grid = math.prod(shape) // (columns.length * turns), parts(columns.length, width)
    arrays = own[0], own[1:], layout.walked(x, [*rows, *picked, columns], 0)
    numbers = {
        "grid": grid,
        "turns": turns,
        "width": width,
        "whole_rows": not any(columns.steps[2:]),
    }
    walks_x, _, *walks_indices = columns.steps
    kernel = _kernel(
        move, is_lookup=not walks_x and walks_indices == [1] and picked[0].steps == (1,)
    )
    return job(call, Launch(kernel, math.prod(grid), 2 * math.prod(shape), *arrays, **numbers))

"""Concatenation of large parts, each of which all the threads copy together."""

from __future__ import annotations

import math
from typing import Annotated, cast

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Region, Strided, regions
from minitensor.ops.joining import Concat

LARGE: int = 1 << 16  # elements in the average part; for fewer, one thread is as quick

Planes = Annotated[Strided, "*planes", "rows", "columns"]


def copy_tile(
    item: int, target: Planes, source: Planes, planes: tuple[int, ...],
    grid: tuple[int, int, int], height: int, width: int,
) -> None:  # fmt: skip
    number, down, across = unravel(item, grid)
    plane = unravel(number, planes)
    tile = slice(down * height, (down + 1) * height), slice(across * width, (across + 1) * width)
    copy(target[plane][tile], source[plane][tile])


def _copying(target: Region, source: Region) -> Launch:
    loops = layout.padded(
        layout.merged(layout.loops_over(source.shape, target.steps, source.steps)), 2, 4
    )
    *planes, rows, columns = (loop.length for loop in loops)
    width = min(columns, GRAIN)
    height = GRAIN // width
    grid = math.prod(planes), parts(rows, height), parts(columns, width)
    arrays = [layout.walked(x.as_bits(), loops, k) for k, x in enumerate((target, source))]
    sizes = {"grid": grid, "height": height, "width": width}
    return Launch(copy_tile, math.prod(grid), source.size, *arrays, **sizes)


def _has_large_parts(call: Call) -> bool:
    return call.results[0].size >= LARGE * len(call.operands)


@numba_kernel(Concat, suits=_has_large_parts)
def concat(call: Call) -> Run:
    op = cast("Concat", call.op)
    (*sources, out), launches, start = regions(op.with_axis(call)), [], 0
    for x in sources:
        places = range(start, start + x.shape[op.axis])
        launches += [_copying(layout.sliced(out, op.axis, places), x)] if x.size else []
        start = places.stop
    return job(call, *launches)

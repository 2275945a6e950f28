"""Pooling. An item is a block of the result, in a few planes."""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.backends.windows import covering, divisor, window
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import keep_larger, lanes_of, move, registers
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Epilogue, Scratch, regions
from minitensor.ops.pooling import AveragePool, MaxPool, MaxPoolGrad, Pool, Windows
from minitensor.scalar_math import Scalar

BLOCK: int = 256  # windows at a time
SPAN: int = 4096  # about the most places under them
PLANES: int = 8  # that share the work of finding an average's windows

Planes = Annotated[Dense, "planes", "area"]
Pooled = Annotated[Dense, "planes", "windows"]


def max_pool_block(
    item: int, x: Planes, out: Pooled, places: Pooled, rows: Windows, columns: Windows,
    grid: tuple[int, int, int], block: tuple[int, int], staged: Annotated[Scratch, "span", "lanes"],
    largest: Annotated[Scratch, BLOCK, "lanes"],
    found: Annotated[Scratch, np.int32, BLOCK, "lanes"],
) -> None:  # fmt: skip
    """The planes are transposed, to be a vector's lanes. A block is whole rows, or part of one."""
    (group, down, across), lanes, pitch = unravel(item, grid), lanes_of(x), columns.length
    planes = slice(group * lanes, (group + 1) * lanes)
    top, bottom = down * block[0], min((down + 1) * block[0], rows.number)
    left, right = across * block[1], min((across + 1) * block[1], columns.number)
    low = _lowest(rows, top) * pitch + _lowest(columns, left)
    high = (window(rows, bottom - 1)[1] - 1) * pitch + window(columns, right - 1)[1]
    under = x[planes, low:high]
    copy(staged[: under.shape[1], : len(under)], under.T)

    best, where, done = registers(x, 1, 1)[0, 0], registers(places, 1, 1)[0, 0], 0
    for row in range(top, bottom):
        first_row, end_row = window(rows, row)
        for column in range(left, right):
            (first_column, end_column), i, is_first = window(columns, column), first_row, True
            while i < end_row:
                place = i * pitch + first_column
                while place < i * pitch + end_column:
                    keep_larger(best, where, staged[place - low], place, is_first)
                    place, is_first = place + columns.dilation, False
                i += rows.dilation
            move(largest[done], best, lanes)
            move(found[done], where, lanes)
            done += 1
    own = slice(top * columns.number + left, top * columns.number + left + done)
    copy(out[planes, own], largest[:done, : len(under)].T)
    copy(places[planes, own], found[:done, : len(under)].T)


def _lowest(axis: Windows, i: int) -> int:
    """The lowest place of any window from the i-th on."""
    start, _ = window(axis, i)
    return start if start >= axis.dilation else 0


def max_pool_grad_plane(
    plane: int, grad: Pooled, where: Pooled, out: Planes, epilogue: Epilogue, windows: int
) -> None:
    out[plane] = 0
    for i in range(windows):
        out[plane, where[plane, i]] += grad[plane, i]
    finish(epilogue, out[plane])


def average_block(
    item: int, x: Annotated[Dense, "planes", "in_height", "in_width"],
    out: Annotated[Dense, "planes", "height", "width"], rows: Windows, columns: Windows,
    counts_padding: bool, fixed: tuple[int, int], spreads: bool, grid: tuple[int, int],
    bounds: Annotated[Scratch, np.int64, 2, BLOCK], shares: Annotated[Scratch, np.float64, "span"],
    sums: Annotated[Scratch, np.float64, "span"],
) -> None:  # fmt: skip
    """Each output is a sum over a rectangle: first down its rows, then across its columns.

    An average is divided after that. In its gradient, which `spreads`, each term is divided first.
    """
    group, across = unravel(item, grid)
    left, target = across * BLOCK, out[:, :, across * BLOCK : (across + 1) * BLOCK]
    width, starts, ends = target.shape[2], bounds[0], bounds[1]
    for j in range(width):
        starts[j], ends[j] = covering(columns, left + j) if spreads else window(columns, left + j)
    low, span = starts[0], ends[width - 1] - starts[0]
    for j in range(span if spreads else width):
        shares[j] = _share(columns, (low if spreads else left) + j, counts_padding, fixed[1])

    for plane in range(group * PLANES, min((group + 1) * PLANES, len(x))):
        for row in range(out.shape[1]):
            first, end = covering(rows, row) if spreads else window(rows, row)
            sums[:span] = 0
            for i in range(first, end):
                line = x[plane, i, low:]
                share = _share(rows, i, counts_padding, fixed[0]) if spreads else 1.0
                for j in range(span):
                    sums[j] += line[j] * share * shares[j] if spreads else line[j]
            share = 1.0 if spreads else _share(rows, row, counts_padding, fixed[0])
            for j in range(width):
                total = np.float64(0)
                for place in range(starts[j] - low, ends[j] - low):
                    total += sums[place]
                target[plane, row, j] = total if spreads else total * share * shares[j]


def _share(axis: Windows, i: int, counts_padding: bool, fixed: int) -> Scalar:
    return np.float64(1) / (fixed if fixed else divisor(axis, i, counts_padding))


def _span(axis: Windows, count: int) -> int:
    """No fewer places than so many neighbouring windows cover."""
    stride = axis.stride if axis.kernel else parts(axis.length, axis.number)
    return min(axis.length, count * stride + (axis.kernel + 1) * axis.dilation + 1)


@numba_kernel(MaxPool, dtypes.WIDE_REAL)
def max_pool(call: Call) -> Run:
    op, (x, out, _) = cast("Pool", call.op), regions(call)
    if out.size == 0:
        return nothing
    rows, columns, lanes = op.rows, op.columns, host().vector_bytes // call.dtype.itemsize
    # Large windows come few to a block, so that it stays in the cache and threads have many.
    most = max(1, min(BLOCK, SPAN * out.size // x.size))
    planes = math.prod(x.shape[:-2])
    width = min(columns.number, most if x.shape[-2] == 1 else BLOCK)
    block = min(max(most // width, 1), rows.number), width
    grid = parts(planes, lanes), parts(rows.number, block[0]), parts(columns.number, width)
    span = (_span(rows, block[0]) - 1) * columns.length + _span(columns, width)
    arrays = [array.view([planes, array.size // planes]) for array in regions(call)]
    work = x.size + out.size * rows.kernel * columns.kernel
    given = *arrays, rows, columns, grid, block
    return job(call, Launch(max_pool_block, math.prod(grid), work, *given, span=span, lanes=lanes))


@numba_kernel(MaxPoolGrad, dtypes.WIDE_REAL)
def max_pool_grad(call: Call) -> Run:
    arrays, planes = regions(call), math.prod(call.results[0].shape[:-2])
    grad, where, out = [x.view([planes, math.prod(x.shape[-2:])]) for x in arrays]
    return job(call, Launch(max_pool_grad_plane, planes, 2 * out.size, grad, where, out, out))


@numba_kernel(AveragePool, dtypes.WIDE_REAL)
def average_pool(call: Call) -> Run:
    op, planes = cast("AveragePool", call.op), math.prod(call.results[0].shape[:-2])
    x, out = [array.view([planes, *array.shape[-2:]]) for array in regions(call)]
    if out.size == 0:
        return nothing
    grid, columns = (parts(planes, PLANES), parts(out.shape[2], BLOCK)), op.columns
    span = _span(columns, BLOCK)
    if op.spreads:  # the windows that cover a block's places
        span = (BLOCK + 1) * parts(columns.number, columns.length) + columns.kernel + 1
    given = x, out, op.rows, columns, op.counts_padding, (op.divisor, int(op.divisor != 0))
    sizes = {"spreads": op.spreads, "grid": grid, "span": max(span, BLOCK)}
    return job(call, Launch(average_block, math.prod(grid), x.size + out.size, *given, **sizes))

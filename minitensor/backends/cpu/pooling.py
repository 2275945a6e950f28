"""Pooling kernels. An item is one plane."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu import tile
from minitensor.backends.cpu.copying import copier
from minitensor.backends.layout import Table
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import inside, pointer, words
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.pooling import AveragePool, MaxPool, MaxPoolGrad, Pool, Windows
from minitensor.scalar_math import Scalar

BLOCK: int = 128  # windows that max pooling takes at a time
LANES: int = 8  # and planes


class Parameters(NamedTuple):
    planes: int
    per_chunk: int
    in_size: int  # of a plane
    in_width: int
    height: int  # of the result
    width: int
    row_taps: int
    column_taps: int
    rows: Table
    columns: Table


_read = layout.reader(Parameters)
_PLACE, _WIDE = np.int32(0), np.float64(0)


@functools.cache
def _max_pool(size: int) -> Callable[..., None]:
    """The tables hold each window's places. Planes are transposed, to be the lanes of a vector."""
    copy, copy_places, cell = copier(size), copier(4), LANES * size
    keep_larger = tile.keep_larger(tile.Vector(size, LANES), cell)

    def max_pool(
        buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
    ) -> None:
        p = _read(parameters)
        rows, columns = words(parameters + p.rows), words(parameters + p.columns)
        taps, outputs = p.row_taps * p.column_taps, p.height * p.width
        # Each tap reads one and writes the other. In place, LLVM would use slow masked stores.
        best, spare = scratch, scratch + 2 * BLOCK * cell + 64
        listed = pointer(scratch + 4 * BLOCK * cell + 64, _PLACE)
        staged, start = (scratch + BLOCK * (4 * cell + 4 * taps) + 127) & -64, 0
        while start < outputs:
            count, low, high = min(BLOCK, outputs - start), p.in_size, 0
            for i in range(count):
                row, tap = quotient(start + i, p.width), i
                column = start + i - row * p.width
                for a in range(row * p.row_taps, (row + 1) * p.row_taps):
                    for b in range(column * p.column_taps, (column + 1) * p.column_taps):
                        place = rows[a] * p.in_width + columns[b]
                        listed[tap], tap, low, high = (
                            place,
                            tap + count,
                            min(low, place),
                            max(high, place),
                        )
            plane = first
            while plane < end:
                planes = min(LANES, end - plane)
                x = words(buffers)[0] + (plane * p.in_size + low) * size
                copy(staged, cell, size, x, size, p.in_size * size, high + 1 - low, planes)
                for tap in range(taps):
                    for i in range(count):
                        place = listed[tap * count + i]
                        values = staged + (place - low) * cell
                        keep_larger(
                            spare + 2 * i * cell, best + 2 * i * cell, values, place, tap == 0
                        )
                    best, spare = spare, best
                out = plane * outputs + start
                copy(
                    words(buffers)[1] + out * size,
                    outputs * size,
                    size,
                    best,
                    size,
                    2 * cell,
                    planes,
                    count,
                )
                copy_places(
                    words(buffers)[2] + out * 4,
                    outputs * 4,
                    4,
                    best + cell,
                    4,
                    2 * cell,
                    planes,
                    count,
                )
                plane += LANES
            start += count

    return max_pool


def _max_pool_grad(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    p = _read(parameters)
    for plane in range(first, end):
        grad = inside(buffers, 0, plane * p.in_size, zero)
        where = inside(buffers, 1, plane * p.in_size, _PLACE)
        out = inside(buffers, 2, plane * p.height * p.width, zero)
        for i in range(p.height * p.width):
            out[i] = zero
        for i in range(p.in_size):
            out[where[i]] += grad[i]
        pool.finished(buffers, parameters, plane * p.height * p.width, p.height * p.width, scratch)


def _average_pool(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    """A table holds where each output's inputs start and end, its factor, and then theirs."""
    p, sums = _read(parameters), pointer(scratch, _WIDE)
    rows, columns = words(parameters + p.rows), words(parameters + p.columns)
    row_factors = pointer(parameters + p.rows + 16 * p.height, _WIDE)
    column_factors = pointer(parameters + p.columns + 16 * p.width, _WIDE)
    for plane in range(first, end):
        for row in range(p.height):
            for j in range(p.in_width):
                sums[j] = 0
            for i in range(rows[row], rows[p.height + row]):
                x = inside(buffers, 0, plane * p.in_size + i * p.in_width, zero)
                factor = row_factors[p.height + i]
                for j in range(p.in_width):
                    sums[j] += x[j] * factor * column_factors[p.width + j]
            out = inside(buffers, 1, (plane * p.height + row) * p.width, zero)
            for column in range(p.width):
                total = np.float64(0)
                for j in range(columns[column], columns[p.width + column]):
                    total += sums[j]
                out[column] = total * row_factors[row] * column_factors[column]


@functools.cache
def _kernel(do_planes: Callable[..., None], dtype: DType) -> Callable[..., int]:
    zero = dtype._numpy.type(0)

    def pooling(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        do_planes(
            buffers,
            parameters,
            chunk * p.per_chunk,
            min((chunk + 1) * p.per_chunk, p.planes),
            scratch,
            zero,
        )
        return 0

    return pooling


def _by_planes(
    call: Call,
    do_planes: Callable[..., None],
    rows: Any,
    columns: Any,
    taps: tuple[int, int] = (1, 1),
) -> Run:
    x, out = call.operands[0], call.results[0]
    if out.size == 0:
        return nothing
    planes, work = math.prod(x.shape[:-2]), x.size + out.size * math.prod(taps)
    chunks, per_chunk = pool.split(layout.parts(planes, LANES), work, 4)
    p = Parameters(
        planes,
        per_chunk * LANES,
        x.size // planes,
        x.shape[-1],
        out.shape[-2],
        out.shape[-1],
        *taps,
        rows,
        columns,
    )
    scratch = 8 * LANES * (x.size // planes + 4 * BLOCK + 2) + 4 * BLOCK * math.prod(taps)
    return pool.in_turn(
        [
            pool.Phase(
                _kernel(do_planes, x.dtype),
                chunks,
                layout.flattened(p),
                scratch,
                do_planes is _max_pool_grad,
            )
        ],
        work,
    )


def _places(axis: Windows) -> list[list[int]]:
    """Each window's places. One that overhangs repeats its last, which changes no maximum."""
    windows = [list(axis.places(i)) for i in range(axis.number)]
    return [places + places[-1:] * (axis.kernel - len(places)) for places in windows]


@numba_kernel(MaxPool, dtypes.WIDE_REAL)
def max_pool(call: Call) -> Run:
    op = cast("Pool", call.op)
    return _by_planes(
        call,
        _max_pool(call.dtype.itemsize),
        _places(op.rows),
        _places(op.columns),
        (op.rows.kernel, op.columns.kernel),
    )


@numba_kernel(MaxPoolGrad, dtypes.WIDE_REAL)
def max_pool_grad(call: Call) -> Run:
    return _by_planes(call, _max_pool_grad, [], [])


def _ranges(axis: Windows, divisors: list[int], spreads: bool) -> list[int]:
    windows = [axis.places(i) for i in range(axis.number)]
    starts, ends = np.array([[x.start for x in windows], [x.stop for x in windows]], np.int64)
    factors = [1 / np.array(divisors, np.float64), np.ones(axis.length)]
    if spreads:  # the windows that cover a place are neighbours too
        places = np.arange(axis.length)
        starts, ends = (
            np.searchsorted(ends, places, "right"),
            np.searchsorted(starts, places, "right"),
        )
        factors.reverse()
    return [*starts.tolist(), *ends.tolist(), *np.concatenate(factors).view(np.int64).tolist()]


@numba_kernel(AveragePool, dtypes.WIDE_REAL)
def average_pool(call: Call) -> Run:
    op = cast("AveragePool", call.op)
    rows, columns = op.divisors()
    return _by_planes(
        call,
        _average_pool,
        _ranges(op.rows, rows, op.spreads),
        _ranges(op.columns, columns, op.spreads),
    )

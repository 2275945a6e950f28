"""Sums of products, c = bias + Σ a·b, over nests of loops: a matmul whose matrices are implicit.

Each loop steps through the arrays, and may move about a plane of b, outside which b is zero. That
describes a matmul, a convolution and both of its gradients, and nothing has to be unfolded.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda import teams, tile
from minitensor.backends.cuda.teams import MORE, TEAM
from minitensor.backends.cuda.tile import EDGE
from minitensor.backends.layout import Loop
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import (
    OWN,
    STEPS,
    Program,
    Work,
    copy_sixteen_bytes,
    divided,
    index_type,
    mutable,
    registers,
    within,
)
from minitensor.machinery.instructions import Pointer, pointer

# A place: an offset in each array, a row and a column of b's plane, and whether it is in the nest.
A, B, C, BIAS, ROW, COLUMN, INSIDE = range(7)
NEST: int = 3  # the most loops that the rows, the columns or the sum can have
_LOOP = 7  # the parameters of a loop: its steps, and then its length

# The parameters of both kernels, after the teams'. ARRAYS is the addresses of a, b, c and the bias.
ARRAYS, HEIGHT, WIDTH, ORIGIN, SUMMED = MORE, MORE + 4, MORE + 5, MORE + 6, MORE + 12
OTHERS = SUMMED + NEST * _LOOP
# The tiles' own. They have no teams, and put three parameters in the place of those.
A_ALONG, B_ALONG, PART_STEP = range(OWN, MORE)
DOWN, ACROSS, MATRICES, ROWS = range(OTHERS, OTHERS + 4)
COLUMNS, BATCH = ROWS + NEST * _LOOP, ROWS + 2 * NEST * _LOOP


def loop(
    length: int, a: int = 0, b: int = 0, c: int = 0, bias: int = 0, row: int = 0, column: int = 0
) -> Loop:
    return Loop(length, (a, b, c, bias, row, column))


class Contraction(NamedTuple):
    """Four nests, each from its outermost loop. Rows do not move in b, nor columns in a."""

    batch: Sequence[Loop]
    rows: Sequence[Loop]
    columns: Sequence[Loop]
    summed: Sequence[Loop]
    plane: tuple[int, int] = (1, 1)
    origin: Loop = loop(1)  # its steps lead to where all the loops start

    def index_type(self) -> Any:
        """The type that holds every count and every offset."""
        kept = [*self.batch, *self.rows, *self.columns]
        loops = [*kept, *self.summed, self.origin]
        reach = [sum(x.length * abs(x.steps[k]) for x in loops) for k in range(INSIDE)]
        return index_type(*reach, *self.plane, count(kept), count(self.summed))


def count(nest: Sequence[Loop]) -> int:
    return math.prod(x.length for x in nest)


def _table(nest: Sequence[Loop], rank: int = NEST) -> list[int]:
    """The parameters of so many loops, from the innermost."""
    filled = [*reversed(nest), *[loop(1)] * (rank - len(nest))]
    return [n for x in filled for n in (*x.steps, x.length)]


def _place(p: Pointer, start: int, rank: int, n: int, example: Any) -> Any:
    """In a kernel: the place that the n-th step of the loops at p[start] leads to."""
    a = b = c = bias = row = column = 0
    for level in range(rank):
        at = start + level * _LOOP
        rest = divided(n, p[at + INSIDE], example)
        digit, n = n - rest * p[at + INSIDE], rest
        a, b, c = a + digit * p[at + A], b + digit * p[at + B], c + digit * p[at + C]
        bias += digit * p[at + BIAS]
        row, column = row + digit * p[at + ROW], column + digit * p[at + COLUMN]
    return a, b, c, bias, row, column, np.int64(n == 0)


def _in_plane(row: int, column: int, height: int, width: int) -> Any:
    return (row >= 0) & (row < height) & (column >= 0) & (column < width)


def _bound(launch: Callable[[list[int]], None], product: Contraction, own: list[int]) -> Run:
    """`run(a, b, c)` or `run(a, b, bias, c)`."""
    fixed = [*product.plane, *product.origin.steps, *own]

    def run(a: Any, b: Any, *rest: Any) -> None:
        launch([a.address, b.address, rest[-1].address, rest[0].address if rest[1:] else 0, *fixed])

    return run


def tiles_in(product: Contraction, dtype: DType) -> tuple[int, int, int]:
    """How many tiles there are down and across a matrix, and how many matrices."""
    side = tile.tile_of(_held(dtype)).side
    return -(-count(product.rows) // side), -(-count(product.columns) // side), count(product.batch)


def in_tiles(call: Call, product: Contraction, parts: int = 1) -> Run:
    """With several parts, each takes a share of the sum, and c is a stack of their results."""
    batch, rows, columns, summed = (layout.merged(nest) for nest in product[:4])
    rank, tiles = max(1, len(batch)), tiles_in(product, call.dtype)
    work = Work(parts * math.prod(tiles), -(-count(summed) // (parts * EDGE)) + 2, True)
    size = count([*batch, *rows, *columns])
    index = product.index_type() if index_type(parts * size) is np.int32 else np.int64
    launch = runtime.driver_for(call).launcher(_tiled(call.dtype, index, rank), work)

    def stride(nest: Sequence[Loop], array: int) -> float:
        return abs(nest[-1].steps[array]) if nest else math.inf

    first = [stride(rows, A) < stride(summed, A), stride(columns, B) <= stride(summed, B), size]
    own = [*_table(summed), *tiles, *_table(rows), *_table(columns), *_table(batch, rank)]
    return _bound(lambda more: launch(first + more), product, own)


def _held(dtype: DType) -> Any:
    return dtypes.compute_dtype(dtype)._numpy.type if dtype in dtypes.FLOATING else np.int64


@functools.cache
def _tiled(dtype: DType, index: Any, rank: int) -> Program:
    """A block takes a tile of c. Step n locates slab n's terms, fetches n - 1 and multiplies n - 2.

    Places are worked out once, into shared memory: those of the tile's rows, of its columns, which
    include the matrix's, and of two slabs' terms. An element's place is the sum of the three.
    """
    stored, load, store = layout.codec(dtype)
    held = _held(dtype)
    span, side, pitch, slab, multiply = tile.tile_of(held)
    zero, example = held(0), index(0)
    cells, nowhere = (zero,) * span**2, (example,) * (INSIDE + 1)

    def locate(p: Pointer, thread: int, item: int, number: int, places: Pointer) -> None:
        band = divided(item, p[ACROSS], example)
        stacked = divided(band, p[DOWN], example)
        part = divided(stacked, p[MATRICES], example)
        more = 0, 0, 0, 0, 0, 0, 0
        if thread < EDGE:
            n = (part * (p[STEPS] - 2) + number) * EDGE + thread
            to, at = 2 * side + (number & 1) * EDGE + thread, _place(p, SUMMED, NEST, n, example)
        elif thread < EDGE + side:
            to = thread - EDGE
            at = _place(p, ROWS, NEST, (band - stacked * p[DOWN]) * side + to, example)
        else:
            to = thread - EDGE
            at = _place(p, COLUMNS, NEST, (item - band * p[ACROSS] - 1) * side + to, example)
            of = _place(p, BATCH, rank, stacked - part * p[MATRICES], example)
            more = (
                p[ORIGIN + A] + of[A], p[ORIGIN + B] + of[B],
                p[ORIGIN + C] + of[C] + part * p[PART_STEP], of[BIAS],
                p[ORIGIN + ROW], p[ORIGIN + COLUMN], 0,
            )  # fmt: skip
        places[to] = (
            index(at[A] + more[A]), index(at[B] + more[B]), index(at[C] + more[C]),
            index(at[BIAS] + more[BIAS]), index(at[ROW] + more[ROW]),
            index(at[COLUMN] + more[COLUMN]), index(at[INSIDE]),
        )  # fmt: skip

    def step(p: Pointer, thread: int, item: int, number: int, shared: int, kept: Pointer) -> None:
        slabs, places = pointer(shared, zero), within(shared, tile.SHARED_BYTES, nowhere)
        last, turn = p[STEPS] - 1, (number - 1) & 1
        a, b = registers(zero), registers(zero)
        a_term, a_line = tile.seat(thread, p[A_ALONG] != 0)
        b_term, b_line = tile.seat(thread, p[B_ALONG] != 0)
        fetches, terms = 0 < number < last, 2 * side + turn * EDGE
        height, width = index(p[HEIGHT]), index(p[WIDTH])
        for e in range(span):
            a[e] = b[e] = zero
            if fetches:
                row, term = places[a_line + e * EDGE], places[terms + a_term]
                if row[INSIDE] & term[INSIDE]:
                    at = index(row[A] + term[A] + places[side][A])
                    a[e] = held(load(pointer(p[ARRAYS + A], stored)[at]))
                column, term = places[side + b_line + e * EDGE], places[terms + b_term]
                y, x = index(column[ROW] + term[ROW]), index(column[COLUMN] + term[COLUMN])
                if column[INSIDE] & term[INSIDE] & _in_plane(y, x, height, width):
                    b[e] = held(load(pointer(p[ARRAYS + B], stored)[index(column[B] + term[B])]))

        if (number < last - 1) if thread < EDGE else (number == 0 and thread < EDGE + 2 * side):
            locate(p, thread, item, number, places)
        sums = mutable(cells, zero)
        if number > 1:
            multiply(sums, slabs, (1 - turn) * slab, (3 - turn) * slab, thread)
        for cell in range(span * span):
            kept[cell] = kept[cell] + sums[cell] if number else zero

        if fetches:
            copy_sixteen_bytes(slabs, turn * slab + a_term * pitch + a_line * span, a, 0)
            copy_sixteen_bytes(slabs, (2 + turn) * slab + b_term * pitch + b_line * span, b, 0)
        elif number == last:
            for cell in range(span * span):
                row = places[(thread >> 4) + cell // span * EDGE]
                column = places[side + (thread & 15) + cell % span * EDGE]
                if row[INSIDE] & column[INSIDE]:
                    total, bias = kept[cell], pointer(p[ARRAYS + BIAS], stored)
                    if p[ARRAYS + BIAS]:
                        total += held(load(bias[index(row[BIAS] + column[BIAS])]))
                    pointer(p[ARRAYS + C], stored)[index(row[C] + column[C])] = store(total)

    shared_bytes = tile.SHARED_BYTES + 2 * (side + EDGE) * np.array(nowhere).nbytes
    return Program("tiles", step, BATCH + rank * _LOOP - OWN, shared_bytes, cells)


def directly(call: Call, product: Contraction) -> Run:
    """A team for each element of c, for matrices so thin that a tile would be nearly empty.

    The team shares the innermost summed loop.
    """
    loops = layout.merged([*product.batch, *product.rows, *product.columns])
    loops.sort(key=lambda x: -abs(x.steps[C]))
    summed, rank = layout.merged(product.summed), max(5, len(loops))
    inner = summed[-1] if summed else loop(1)
    # Neighbouring threads take neighbouring results, unless the terms lie in long runs.
    side_by_side = inner.length >= EDGE and abs(inner.steps[B]) <= 4
    program = _direct(call.dtype, product.index_type(), rank)
    launch = teams.launcher(
        runtime.driver_for(call), program, count(loops), inner.length, side_by_side=side_by_side
    )
    return _bound(launch, product, [*_table(summed), *_table(loops, rank)])


@functools.cache
def _direct(dtype: DType, index: Any, rank: int) -> Program:
    zero, example = dtype._numpy.type(0), index(0)
    inner, middle, outer = range(SUMMED, OTHERS, _LOOP)

    def moved(p: Pointer, field: int, start: Any, i: int, j: int, k: int) -> Any:
        steps = i * p[outer + field] + j * p[middle + field] + k * p[inner + field]
        return index(p[ORIGIN + field] + start[field] + steps)

    def gather(p: Pointer, task: int, lane: int) -> Any:
        a, b = pointer(p[ARRAYS + A], zero), pointer(p[ARRAYS + B], zero)
        at, total, excess = _place(p, OTHERS, rank, task, example), zero, zero
        height, width = index(p[HEIGHT]), index(p[WIDTH])
        for i in range(p[outer + INSIDE]):
            for j in range(p[middle + INSIDE]):
                line, k = zero, lane
                while k < p[inner + INSIDE]:
                    y, x = moved(p, ROW, at, i, j, k), moved(p, COLUMN, at, i, j, k)
                    value = b[moved(p, B, at, i, j, k)] if _in_plane(y, x, height, width) else zero
                    line += a[moved(p, A, at, i, j, k)] * value
                    k += p[TEAM]
                total, excess = teams.add_carefully(total, excess, line)
        return total

    def conclude(p: Pointer, task: int, lane: int, total: Any) -> None:
        if lane == 0:
            at, bias = _place(p, OTHERS, rank, task, example), p[ARRAYS + BIAS]
            total += pointer(bias, zero)[index(at[BIAS])] if bias else zero
            pointer(p[ARRAYS + C], zero)[index(p[ORIGIN + C] + at[C])] = total

    parameters = OTHERS + rank * _LOOP - MORE
    return teams.teamwork("direct", parameters, zero, gather, operator.add, conclude)

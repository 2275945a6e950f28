"""Sorting: a merge sort, in which every element finds its own place.

When two sorted runs merge, an element's place is its place in its own run plus the number of the
other run's elements that go before it, which a binary search finds. A block first sorts a tile in
shared memory that way, and each further launch then doubles the length of the runs. Equal elements
keep their order. For `topk`, a run keeps only its first k.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.codecs import codec
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import BLOCK, syncthreads
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Region, Shared, Strided
from minitensor.ops.sorting import Argsort, Sort
from minitensor.scalar_math import Scalar, by_type

TILE: int = 1024

Lines: TypeAlias = Annotated[Strided, "*lines", "length"]
# A launch writes the values, and where each was at first, as far as each of these has room.
Values: TypeAlias = Annotated[Strided, "*lines", "room_for_values"]
Origins: TypeAlias = Annotated[Strided, "*lines", "room_for_origins"]


class Order(NamedTuple):
    descending: bool
    kept: int  # of each line


def _less(a: Scalar, b: Scalar) -> bool:
    return bool((a < b) | ((b != b) & (a == a)))


def _less_by_parts(a: Scalar, b: Scalar) -> bool:
    """NumPy's order: first by which parts are NaN, then by the real part, then by the other."""
    a_nans = 2 * (a.real != a.real) + (a.imag != a.imag)
    b_nans = 2 * (b.real != b.real) + (b.imag != b.imag)
    if a_nans != b_nans:
        return bool(a_nans < b_nans)
    return bool(a.real < b.real or (not b.real < a.real and a.imag < b.imag))


_is_less = by_type(complex=_less_by_parts, other=_less)  # NaN is the largest


def rank(load: Any, run: Array, value: Scalar, descending: bool, after_equals: bool) -> int:
    """How many elements of a sorted run go before a value."""
    low, high = 0, len(run)
    while low < high:
        middle = (low + high) >> 1
        a, b = load(run[middle]), value
        a, b = (a, b) if descending == after_equals else (b, a)
        low, high = (middle + 1, high) if _is_less(a, b) != after_equals else (low, middle)
    return low


def _merged_place(load: Any, line: Array, i: int, run: int, descending: bool, kept: int) -> int:
    """Where element i goes when its run merges with the next or the last. `run` is a power of 2."""
    own = i & -run
    other = own ^ run
    before = rank(
        load, line[other : other + min(run, kept)], load(line[i]), descending, other < own
    )
    return (own & other) + (i - own) + before


@functools.cache
def _kernels(dtype: DType) -> tuple[Callable[..., None], ...]:
    load = codec(dtype).load

    def sort_tiles(
        block: int, thread: int, x: Lines, values: Values, origins: Origins, order: Order,
        span: int, lines: tuple[int, ...], count: int, keys: Annotated[Shared, 2, TILE],
        starts: Annotated[Shared, 2, TILE, np.int16],
    ) -> None:  # fmt: skip
        """A tile holds pieces, each `span` long: several short lines, or a part of a long one."""
        length, turn, run = x.shape[-1], 0, 1
        spans = (0, parts(length, span), span)
        for slot in range(thread, TILE, BLOCK):
            line, piece, i = unravel(block * TILE + slot, spans)
            if line < count and piece * span + i < length:
                keys[0, slot], starts[0, slot] = x[unravel(line, lines)][piece * span + i], i
        filled = min(span, length - unravel(block * TILE, spans)[1] * span)  # of each piece
        used = min(TILE, count * spans[1] * span - block * TILE)
        while run < span:
            syncthreads()
            for slot in range(thread, used, BLOCK):
                first, i = slot & -span, slot & (span - 1)
                if i < filled:
                    own = keys[turn, first : first + filled]
                    to = first + _merged_place(load, own, i, run, order.descending, TILE)
                    keys[1 - turn, to], starts[1 - turn, to] = own[i], starts[turn, slot]
            turn, run = 1 - turn, 2 * run
        syncthreads()
        for slot in range(thread, used, BLOCK):
            line, piece, i = unravel(block * TILE + slot, spans)
            at, first = unravel(line, lines), piece * span
            if i < order.kept and first + i < values.shape[-1]:
                values[at][first + i] = keys[turn, slot]
            if i < order.kept and first + i < origins.shape[-1]:
                origins[at][first + i] = first + starts[turn, slot]

    def merge_runs(
        block: int, thread: int, x: Lines, starts: Annotated[Strided, "*lines", "known"],
        values: Values, origins: Origins, order: Order, run: int, lines: tuple[int, ...],
        count: int,
    ) -> None:  # fmt: skip
        runs = (0, parts(x.shape[-1], run), min(run, order.kept))
        line, number, k = unravel(block * BLOCK + thread, runs)
        at, i = unravel(line, lines), number * run + k
        if line >= count or i >= x.shape[-1]:
            return
        to = _merged_place(load, x[at], i, run, order.descending, order.kept)
        is_kept = to & (2 * run - 1) < order.kept
        if is_kept and to < values.shape[-1]:
            values[at][to] = x[at][i]
        if is_kept and to < origins.shape[-1]:
            origins[at][to] = starts[at][i]

    return sort_tiles, merge_runs


def add_sort(
    job: Job,
    dtype: DType,
    x: Region,
    descending: bool,
    values: Region | None,
    origins: Region | None,
) -> Job:
    """Add the launches that sort along the last axis, to either result, or both, as it fits."""
    (*lines, length), (sort_tiles, merge_runs) = x.shape, _kernels(dtype)
    results = values or job.zeros((*lines, 0), x), origins or job.zeros((*lines, 0), np.int64)
    order, count = Order(descending, max(y.shape[-1] for y in results)), math.prod(lines)
    span = min(TILE, 1 << (length - 1).bit_length())
    runs = [TILE << k for k in range((parts(length, TILE) - 1).bit_length())]
    spare = [
        (job.scratch(x.shape, x), job.scratch((*lines, length if origins else 0), np.int64))
        for _ in runs[:2]
    ]
    targets = [*[spare[k % 2] for k in range(len(runs))], results]
    blocks = parts(count * parts(length, span) * span, TILE)
    job.launch(sort_tiles, blocks, x, *targets[0], order, span, tuple(lines), count)
    for run, sources, target in zip(runs, targets, targets[1:], strict=False):
        threads = count * parts(length, run) * min(run, order.kept)
        job.each(merge_runs, threads, *sources, *target, order, run, tuple(lines), count)
    return job


@cuda_kernel(Argsort)
def merge_sort(call: Call) -> Run:
    op, job = cast("Argsort", call.op), Job(call)
    if call.results[0].size == 0:
        return nothing
    loops = layout.loops_over(job.arrays[0].shape, *[x.steps for x in job.arrays])
    along = loops.pop(op.axis)
    loops = [*layout.padded(layout.merged(loops), 2, 2), along]
    x, out = (layout.walked(x, loops, k) for k, x in enumerate(job.arrays))
    out = layout.sliced(out, -1, range(call.results[0].shape[op.axis]))
    results = (out, None) if isinstance(op, Sort) else (None, out)
    return add_sort(job, call.dtype, x, bool(op.descending), *results)

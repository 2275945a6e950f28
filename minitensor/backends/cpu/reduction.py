"""Reduction kernels, made from an op's `start`, `step`, `merge` and `finish`.

The inner loop always steps a row of independent states, called lanes, so any formula vectorises
without regrouping. The lanes are neighbouring results; or, when a long reduced axis is the
contiguous one, they are interleaved parts of one result, merged at the end. Plain sums and
extremes need no such lanes, since LLVM regroups them itself.

A long reduction is cut into segments, whose states a second pass merges. That shares the work out
and bounds the rounding error. The cuts depend only on the shape and strides, so the result does
not depend on the number of threads.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.layout import Loop, Table, after, offset
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import dense_strides
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import inside, pointer, words
from minitensor.machinery.intrinsics import quotient
from minitensor.scalar_math.primitives import float64_from_bits

ROW_LANES: int = 32
SEGMENT_SIZE: int = 1 << 15  # the elements that one item of work folds
STATE_BYTES: int = 32  # room for any op's state

# The parameters. Tables for the outer reduced loops, and for the outer kept loops in the operand
# and in the result, follow. Steps are in elements.
(
    MERGING, ITEMS, PER_CHUNK, SEGMENTS, SEGMENT, TOTAL, COUNT, INTERLEAVED,
    RUN, RUN_STEP, ROW, ROW_STEP, ROW_RESULT_STEP, WIDTH, TABLES,
) = range(15)  # fmt: skip


@numba_kernel(Reduction)
def reduction(call: Call) -> Run:
    op, (x,), (out,) = cast("Reduction", call.op), call.operands, call.results
    if out.size == 0:
        return nothing
    steps = [step // x.dtype.itemsize for step in x.strides]
    loops = layout.loops_over(x.shape, steps, dense_strides(op.kept_shape(x.shape), 1))
    order = sorted(range(x.ndim), key=lambda axis: -abs(steps[axis]))
    kept = layout.merged(loops[axis] for axis in order if axis not in op.axes)
    reduced = layout.merged(Loop(x.shape[a], (steps[a],)) for a in order if a in op.axes)
    total = math.prod(loop.length for loop in reduced)
    run = layout.pop_inner(reduced, 1)

    nearest = not kept or abs(run.steps[0]) < abs(kept[-1].steps[0])
    if nearest and x.dtype in op.vectorises and run.steps[0] == 1 and run.length >= 16:
        return _straight(call, kept, reduced, run.length)
    interleaved = nearest and run.length >= 2 * ROW_LANES and not op.prefers_order
    row = Loop(1, (0, 0)) if interleaved else layout.pop_inner(kept, 2)
    width = min(
        row.length, layout.even_part(row.length, 4096 if abs(row.steps[0]) == 1 else 64, 16)
    )
    segment = SEGMENT_SIZE if interleaved else min(max(SEGMENT_SIZE // width, 128), 4096)
    segments = max(1, -(-total // segment))
    rows = math.prod(loop.length for loop in kept) * -(-row.length // width)

    kernel = _kernel(type(op), x.dtype, out.dtype)
    count = int(np.float64(op.count(x.shape)).view(np.int64))
    rest = [segments, segment, total, count, interleaved, run.length, run.steps[0]]
    rest += [row.length, *row.steps, width]
    rest += layout.table(reduced, 0) + layout.table(kept, 0) + layout.table(kept, 1)

    def phase(merging: bool, items: int, work: int) -> pool.Phase:
        chunks, per_chunk = pool.split(items, work)
        finishes = (merging or segments == 1) and (row.steps[1] == 1 or row.length == 1)
        return pool.Phase(kernel, chunks, [merging, items, per_chunk, *rest], 0, finishes)

    if segments == 1:
        return pool.in_turn([phase(False, rows, x.size)], x.size)
    phases = [phase(False, rows * segments, x.size), phase(True, rows, out.size * segments)]
    return pool.in_turn(phases, x.size, rows * segments * width * STATE_BYTES)


@functools.cache
def _kernel(op: type[Reduction], source: DType, target: DType) -> Callable[..., int]:
    start, step, merge, finish = op.start(source), op.step, op.merge, op.finish
    x_type, load, _ = layout.codec(source)
    out_type, _, store = layout.codec(target)
    x_size, unrolls = source.itemsize, source in op.vectorises & dtypes.WIDE_REAL

    def fold(p: Any, tables: int, x: int, first: int, last: int, lanes: int, scratch: int) -> None:
        """Step the lanes through the reduced elements from `first` up to `last`."""
        states = pointer(scratch, start)
        interleaved = p[INTERLEAVED]
        lane_step = p[RUN_STEP] if interleaved else p[ROW_STEP]
        position = first
        while position < last:
            outer = quotient(position, p[RUN])
            inner = position - outer * p[RUN]
            end = min(last, position - inner + p[RUN])
            address = x + (offset(tables, outer) + inner * p[RUN_STEP]) * x_size
            jump = lanes if interleaved else 1
            jump_bytes = jump * p[RUN_STEP] * x_size
            while unrolls and not interleaved and lane_step == 1 and position + 4 <= end:
                a, b = pointer(address, x_type), pointer(address + jump_bytes, x_type)
                c = pointer(address + 2 * jump_bytes, x_type)
                d = pointer(address + 3 * jump_bytes, x_type)
                for j in range(lanes):  # four rows for each trip of the states through memory
                    state = step(step(states[j], load(a[j]), 0), load(b[j]), 0)
                    states[j] = step(step(state, load(c[j]), 0), load(d[j]), 0)
                position, address = position + 4, address + 4 * jump_bytes
            while position < end:
                values = pointer(address, x_type)
                for j in range(min(lanes, end - position) if interleaved else lanes):
                    value = load(values[j * lane_step])
                    states[j] = step(states[j], value, position + j * interleaved)
                position += jump
                address += jump_bytes
            position = end

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, states = words(parameters), pointer(scratch, start)
        tables = parameters + 8 * TABLES
        segments, width, count = p[SEGMENTS], p[WIDTH], pointer(parameters, 0.0)[COUNT]
        tiles = quotient(p[ROW] + width - 1, width)
        for item in range(chunk * p[PER_CHUNK], min((chunk + 1) * p[PER_CHUNK], p[ITEMS])):
            row = item if p[MERGING] else quotient(item, segments)
            outer = quotient(row, tiles)
            column = (row - outer * tiles) * width
            results = min(width, p[ROW] - column)
            lanes = ROW_LANES if p[INTERLEAVED] else results
            for j in range(lanes):
                states[j] = start
            partial = pointer(words(buffers)[2], start)  # unused if there is one segment
            if p[MERGING]:
                for segment in range(row * segments, (row + 1) * segments):
                    for j in range(results):
                        states[j] = merge(states[j], partial[segment * width + j])
            else:
                x = (
                    words(buffers)[0]
                    + (offset(after(tables), outer) + column * p[ROW_STEP]) * x_size
                )
                first = (item - row * segments) * p[SEGMENT]
                fold(p, tables, x, first, min(first + p[SEGMENT], p[TOTAL]), lanes, scratch)
                while lanes > results:
                    lanes >>= 1
                    for j in range(lanes):
                        states[j] = merge(states[j], states[lanes + j])
            if p[MERGING] or segments == 1:
                out = pointer(words(buffers)[1], out_type)
                place = offset(after(after(tables)), outer)
                for j in range(results):
                    out[place + (column + j) * p[ROW_RESULT_STEP]] = store(finish(states[j], count))
                pool.finished(buffers, parameters, place + column, results, scratch)
            else:
                for j in range(results):
                    partial[item * width + j] = states[j]
        return 0

    return kernel


class Straight(NamedTuple):
    """For a reduction whose innermost run is contiguous, and folds in registers."""

    merging: int
    items: int
    per_chunk: int
    segments: int
    total: int
    run: int
    divisor: float
    reduced: Table
    kept: Table
    places: Table


_read_straight = layout.reader(Straight)


def _straight(call: Call, kept: list[Loop], reduced: list[Loop], run: int) -> Run:
    op, (x,), (out,) = cast("Reduction", call.op), call.operands, call.results
    total = x.size // out.size
    segments = max(layout.parts(total, SEGMENT_SIZE), 1)
    kernel = _straight_kernel(type(op), x.dtype, out.dtype)
    tables = layout.table(reduced, 0), layout.table(kept, 0), layout.table(kept, 1)
    phases = []
    for merging in range(1 + (segments > 1)):
        items = out.size * (1 if merging else segments)
        chunks, per_chunk = pool.split(items, out.size * segments if merging else x.size // 2)
        p = Straight(
            merging, items, per_chunk, segments, total, run, float(op.count(x.shape)), *tables
        )
        phases.append(pool.Phase(kernel, chunks, layout.flattened(p), 0, True))
    return pool.in_turn(phases, x.size, out.size * segments * STATE_BYTES * (segments > 1))


@functools.cache
def _straight_kernel(op: type[Reduction], source: DType, target: DType) -> Callable[..., int]:
    start, step, merge, finish = op.start(source), op.step, op.merge, op.finish
    (x_type, load, _), (out_type, _, store) = layout.codec(source), layout.codec(target)

    def fold_straight(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, states = _read_straight(parameters), pointer(scratch, start)
        for item in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            row, states[0] = item, start
            if p.merging:
                for segment in range(p.segments):
                    states[0] = merge(
                        states[0], inside(buffers, 2, item * p.segments, start)[segment]
                    )
            else:
                row = quotient(item, p.segments) if p.segments > 1 else item
                position = (item - row * p.segments) * SEGMENT_SIZE
                first = offset(parameters + p.kept, row)
                last = min(position + SEGMENT_SIZE, p.total)
                while position < last:
                    outer = quotient(position, p.run) if position else 0
                    inner = position - outer * p.run
                    values = inside(
                        buffers, 0, first + offset(parameters + p.reduced, outer) + inner, x_type
                    )
                    length, state = min(p.run - inner, last - position), states[0]
                    for i in range(length):
                        state = step(state, load(values[i]), 0)
                    position, states[0] = position + length, state
            if p.merging or p.segments == 1:
                place = offset(parameters + p.places, row)
                inside(buffers, 1, place, out_type)[0] = store(
                    finish(states[0], float64_from_bits(p.divisor))
                )
                pool.finished(buffers, parameters, place, 1, scratch)
            else:
                inside(buffers, 2, item, start)[0] = states[0]
        return 0

    return fold_straight

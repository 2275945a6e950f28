"""Reductions, made from an op's `start`, `step`, `merge` and `finish`.

The inner loop steps a row of independent states, called lanes, so any formula vectorises without
regrouping. The lanes are neighbouring results; or, when a long reduced axis is the contiguous one,
they are interleaved parts of one result, merged at the end. Plain sums and extremes need no such
lanes, since LLVM regroups them itself.

A long reduction is cut into segments, whose states a second kernel merges. That shares the work
out and bounds the rounding error. The cuts depend only on the shape and strides, so the result does
not depend on the number of threads.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.codecs import codec
from minitensor.backends.layout import Loop
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Array, dense_strides
from minitensor.machinery.cpu import epilogue as epilogues
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, quotient, shaped, unravel
from minitensor.machinery.signatures import Dense, Epilogue, Scratch, Strided, regions, workspace
from minitensor.ops.reductions import Prod
from minitensor.scalar_math import Scalar, ldexp
from minitensor.scalar_math.primitives import bits_of, float64_from_bits, regrouped_product

ROW_LANES: int = 32
SEGMENT_SIZE: int = 1 << 15  # the elements that one item folds

# The axes that are kept are *kept and row. Those that are reduced are *outer and run.
Operand = Annotated[Strided, "*kept", "*outer", "run", "row"]
Result = Annotated[Strided, "*kept", "row"]
Partial = Annotated[Dense, "tiles", "segments", "width"]  # a tile is `width` results of a row
States = Annotated[Scratch, "lanes"]


def step_factors(states: Array, x: Array, position: int) -> None:
    """A whole product of dense float32 factors, in a way that cannot overflow.

    Float64 holds the product of any six, and of a thousand of those without their powers of two.
    """
    values, power, product = shaped(x[:, 0], len(x)), 0, np.float64(1)
    sixths = shaped(values, 6, len(values) // 48 * 8)
    for turn in range(parts(sixths.shape[1], 512)):
        six = sixths[:, turn * 512 : (turn + 1) * 512]
        for j in range(six.shape[1]):
            part = np.float64(six[0, j]) * six[1, j] * six[2, j]
            part, own = _apart(part * (np.float64(six[3, j]) * six[4, j] * six[5, j]))
            product, power = regrouped_product(product, part), power + own
        product, own = _apart(product)
        power += own
    rest = values[sixths.size :]
    for j in range(len(rest)):
        part, own = _apart(np.float64(rest[j]))
        product, power = regrouped_product(product, part), power + own
    states[0] = ldexp(product, power)


def _apart(x: Scalar) -> tuple[Scalar, Scalar]:
    """(m, n) with x = m * 2**n and 1 <= |m| < 2. A zero or an infinity stays one."""
    field = bits_of(x) & 0x7FF << 52
    return x * abs(float64_from_bits((0x7FE << 52) - field)), (field >> 52) - 1023


@functools.cache
def _kernels(op: type[Reduction], source: DType, target: DType) -> dict[str, Callable[..., None]]:
    start, step, merge, finish = op.start(source), op.step, op.merge, op.finish
    load, store = codec(source).load, codec(target).store
    extreme = getattr(op, "extreme", op)
    last, lead = extreme.start(source), extreme.step
    unrolls = source in op.vectorises & dtypes.WIDE_REAL

    def step_results(states: Array, x: Array, position: int) -> None:
        """Each column of x goes into a result of its own."""
        i, lanes = 0, x.shape[1]
        while unrolls and x.strides[1] == x.itemsize and i + 4 <= len(x):
            a, b = shaped(x[i], lanes), shaped(x[i + 1], lanes)
            c, d = shaped(x[i + 2], lanes), shaped(x[i + 3], lanes)
            for j in range(lanes):  # four rows for each trip of the states through memory
                state = step(step(states[j], load(a[j]), 0), load(b[j]), 0)
                states[j] = step(step(state, load(c[j]), 0), load(d[j]), 0)
            i += 4
        for rest in range(i, len(x)):
            for j in range(lanes):
                states[j] = step(states[j], load(x[rest, j]), position + rest)

    def step_interleaved(states: Array, x: Array, position: int) -> None:
        """The one column of x is dealt out to the lanes."""
        for turn in range(parts(len(x), ROW_LANES)):
            values = x[turn * ROW_LANES : (turn + 1) * ROW_LANES, 0]
            for j in range(len(values)):
                states[j] = step(states[j], load(values[j]), position + turn * ROW_LANES + j)

    def step_straight(states: Array, x: Array, position: int) -> None:
        """The one column of x is dense, and folds in registers."""
        state, values = states[0], shaped(x[:, 0], len(x))
        for i in range(len(values)):
            state = step(state, load(values[i]), 0)
        states[0] = state

    def step_leading(states: Array, x: Array, position: int) -> None:
        """The same for the position of an extreme: its value first, which vectorises."""
        best, values, i = last, shaped(x[:, 0], len(x)), 0
        for j in range(len(values)):
            best = lead(best, load(values[j]), 0)
        while load(values[i]) != best and load(values[i]) == load(values[i]):
            i += 1
        states[0] = step(states[0], load(values[i]), position + i)

    def conclude(out: Array, states: Array, count: float, epilogue: Any) -> None:
        for j in range(len(out)):
            out[j] = store(finish(states[j], count))
        epilogues.finish(epilogue, out)

    def folder(step_lanes: Callable[[Array, Array, int], None]) -> Callable[..., None]:
        def fold(
            item: int, out: Result, partial: Partial, states: States, epilogue: Epilogue,
            count: float, kept: tuple[int, ...], grid: tuple[int, int, int], width: int, x: Operand,
            outer: tuple[int, ...], run: int, total: int, segment: int,
        ) -> None:  # fmt: skip
            line, across, part = unravel(item, grid)
            where, columns = unravel(line, kept), slice(across * width, (across + 1) * width)
            results, lanes = out[where][columns], len(states)
            for j in range(lanes):
                states[j] = start
            position, end = part * segment, min((part + 1) * segment, total)
            while position < end:
                number = quotient(position, run) if position >= run else 0
                block = x[where][unravel(number, outer)][position - number * run :, columns]
                step_lanes(states, block[: end - position], position)
                position += len(block)
            while lanes > width:
                lanes >>= 1
                for j in range(lanes):
                    states[j] = merge(states[j], states[lanes + j])
            if grid[2] == 1:
                conclude(results, states, count, epilogue)
            for j in range(len(results) if grid[2] > 1 else 0):
                partial[line * grid[1] + across, part, j] = states[j]

        return fold

    def merge_segments(
        tile: int, out: Result, partial: Partial, states: States, epilogue: Epilogue, count: float,
        kept: tuple[int, ...], grid: tuple[int, int, int], width: int,
    ) -> None:  # fmt: skip
        line, across = unravel(tile, grid[:2])
        results = out[unravel(line, kept)][across * width : (across + 1) * width]
        for j in range(len(results)):
            states[j] = start
        for part in range(grid[2]):
            for j in range(len(results)):
                states[j] = merge(states[j], partial[tile, part, j])
        conclude(results, states, count, epilogue)

    ways = {"results": step_results, "interleaved": step_interleaved, "straight": step_straight}
    ways["factors"] = step_factors
    if extreme is not op:
        ways["straight"] = step_leading
    return {name: folder(way) for name, way in ways.items()} | {"merge": merge_segments}


@numba_kernel(Reduction)
def reduction(call: Call) -> Run:
    op, (x, out), dtype = cast("Reduction", call.op), regions(call), call.operands[0].dtype
    if out.size == 0:
        return nothing
    loops = layout.loops_over(x.shape, x.steps, dense_strides(op.kept_shape(x.shape), 1))
    order = sorted(range(len(loops)), key=lambda axis: -abs(x.steps[axis]))
    kept = layout.merged(loops[axis] for axis in order if axis not in op.axes)
    outer = layout.merged(Loop(x.shape[a], (x.steps[a],)) for a in order if a in op.axes)
    total, run = x.size // out.size, layout.pop_inner(outer, 1)

    way, row, segment, work = "results", Loop(1, (0, 0)), SEGMENT_SIZE, x.size
    nearest = not kept or abs(run.steps[0]) < abs(kept[-1].steps[0])
    if (
        nearest
        and dtype in getattr(op, "extreme", op).vectorises
        and run.steps[0] == 1
        and run.length >= 16
    ):
        way, work = "straight", x.size // 2
    elif (
        isinstance(op, Prod)
        and dtype is dtypes.float32
        and run.steps[0] == 1
        and total == run.length >= 4 * ROW_LANES
    ):
        way = "factors"
    elif nearest and run.length >= 2 * ROW_LANES and not op.prefers_order:
        way = "interleaved"
    else:
        row = layout.pop_inner(kept, 2)
    most = 4096 if abs(row.steps[0]) == 1 else 64
    width = min(row.length, layout.even_part(row.length, most, 16))
    if way == "results":
        segment = min(max(SEGMENT_SIZE // width, 128), 4096)
    grid = out.size // row.length, parts(row.length, width), max(1, parts(total, segment))

    kept, outer = layout.padded(kept, 2, 2), layout.padded(outer, 1, 2)
    kernels, start = _kernels(type(op), dtype, call.results[0].dtype), op.start(dtype)
    tiles, out = grid[0] * grid[1], layout.walked(out, [*kept, row], 1)
    partial = workspace(call, [tiles if grid[2] > 1 else 0, grid[2], width], start)
    finished = out if row.steps[1] == 1 or row.length == 1 else None
    given = out, partial, start, finished, op.count(x.shape)
    lanes = ROW_LANES if way == "interleaved" else width
    sizes = {"grid": grid, "total": total, "lanes": lanes}
    x = layout.walked(x, [*kept, *outer, run, row], 0)
    fold = Launch(kernels[way], math.prod(grid), work, *given, x=x, segment=segment, **sizes)
    if grid[2] == 1:
        return job(call, fold)
    return job(call, fold, Launch(kernels["merge"], tiles, partial.size, *given, **sizes))

"""Reductions, from an op's `start`, `step`, `merge` and `finish`.

A task is one result, or one segment of it if there are too few results to fill the device. A second
launch then merges the segments. No atomics are used, so a result is the same on every run.
"""

from __future__ import annotations

import functools
import math
from typing import Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda import teams
from minitensor.backends.cuda.teams import MORE, TEAM
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import Program, from_words, offset, padded, table
from minitensor.machinery.instructions import Pointer, pointer, quotient

# The parameters. Tables of the kept loops and of the reduced ones follow.
X, OUT, PARTIAL, RESULTS, SEGMENTS, SEGMENT, TOTAL, COUNT, TABLES = range(MORE, MORE + 9)


@cuda_kernel(Reduction)
def block_reduction(call: Call) -> Run:
    op, (x,), (out,) = cast("Reduction", call.op), call.operands, call.results
    if out.size == 0:
        return nothing
    driver = runtime.driver_for(call)
    loops = layout.loops_over(x.shape, [step // x.dtype.itemsize for step in x.strides])
    kept = padded(layout.merged(v for axis, v in enumerate(loops) if axis not in op.axes), 1)
    if len(kept) == 1:  # a second loop costs a task one division, and spares compiling a kernel
        kept.insert(0, layout.Loop(1, (0,)))
    inward = sorted((loops[axis] for axis in op.axes), key=lambda loop: -abs(loop.steps[0]))
    reduced = padded(layout.merged(inward), 1)
    total = math.prod(loop.length for loop in reduced)
    side_by_side = out.size == 1 or abs(reduced[-1].steps[0]) < abs(kept[-1].steps[0])
    # Results that lie side by side take a thread each; any other can take a whole block.
    room = driver.blocks * (1 if side_by_side else driver.warp) // out.size
    segments = max(1, min(room, total // (8 * driver.threads)))
    segment = -(-total // segments)

    kind = type(op), x.dtype, out.dtype
    count = int(np.float64(op.count(x.shape)).view(np.int64))
    fixed = [out.size, segments, segment, total, count]
    tables = table(kept) + table(reduced)
    program = _program(*kind, len(kept), len(reduced))
    fold = teams.launcher(driver, program, out.size * segments, segment, side_by_side=side_by_side)
    if segments == 1:
        return lambda operand, result: fold([operand.address, result.address, 0, *fixed, *tables])
    merge = teams.launcher(driver, _program(*kind, 0, 0), out.size, segments, side_by_side=False)
    allocate = runtime.scratch(call, out.size * segments * teams.STATE_BYTES)

    def in_two_passes(operand: Any, result: Any) -> None:
        partial = allocate()
        addresses = [operand.address, result.address, partial.address]
        fold([*addresses, *fixed, *tables])
        merge([*addresses, *fixed])

    return in_two_passes


@functools.cache
def _program(op: type[Reduction], source: DType, target: DType, kept: int, reduced: int) -> Program:
    """The first pass, for so many kept and reduced loops; or the second, if there are none."""
    start, step, merge, finish = op.start(source), op.step, op.merge, op.finish
    x_type, load, _ = layout.codec(source)
    out_type, _, store = layout.codec(target)
    merging = kept == 0

    def fold(p: Pointer, task: int, lane: int) -> Any:
        segment = quotient(task, p[RESULTS])
        x, first = pointer(p[X], x_type), offset(p, TABLES, kept, 0, task - segment * p[RESULTS])
        state, begin = start, segment * p[SEGMENT]
        for position in range(begin + lane, min(begin + p[SEGMENT], p[TOTAL]), p[TEAM]):
            value = x[first + offset(p, TABLES + 2 * kept, reduced, 0, position)]
            state = step(state, load(value), position)
        return state

    def gather(p: Pointer, task: int, lane: int) -> Any:
        state = start
        for segment in range(lane, p[SEGMENTS], p[TEAM]):
            state = merge(state, pointer(p[PARTIAL], start)[segment * p[RESULTS] + task])
        return state

    def conclude(p: Pointer, task: int, lane: int, state: Any) -> None:
        if lane == 0 and (merging or p[SEGMENTS] == 1):
            count = from_words(p[COUNT], 0, np.float64(0))
            pointer(p[OUT], out_type)[task] = store(finish(state, count))
        elif lane == 0:
            pointer(p[PARTIAL], start)[task] = state

    parameters = TABLES - MORE + 2 * (kept + reduced)
    return teams.teamwork(op.name, parameters, start, gather if merging else fold, merge, conclude)

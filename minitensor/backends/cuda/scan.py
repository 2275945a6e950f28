"""Running sums and products. A thread takes one line, or one segment of it if lines are few.

With segments, a first launch finds each one's total, and in the second each starts from those
before it.
"""

from __future__ import annotations

import functools
import math
from typing import Any, cast

from minitensor.backends import layout
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import ITEMS, OWN, THREADS, Program
from minitensor.machinery.instructions import Pointer, pointer, quotient
from minitensor.ops.scans import Scan

X, OUT, TOTALS, WRITES, LINES, LENGTH, INNER, SEGMENTS, SEGMENT, END = range(OWN, OWN + 10)


@cuda_kernel(Scan)
def segmented_scan(call: Call) -> Run:
    op, (x,), driver = cast("Scan", call.op), call.operands, runtime.driver_for(call)
    if x.size == 0:
        return nothing
    length = x.shape[op.axis]
    lines = x.size // length
    segments = max(
        1, min(driver.threads * driver.blocks // lines, math.isqrt(length), length // 32)
    )
    fixed = [lines, length, math.prod(x.shape[op.axis + 1 :]), segments, -(-length // segments)]
    launch = driver.launcher(
        _program(op.name, op.reduction, x.dtype), driver.spread(lines * segments)
    )
    allocate = runtime.scratch(call, 16 * lines * segments * (segments > 1))

    def run(operand: Any, result: Any) -> None:
        totals = allocate()
        for writes in (0, 1) if segments > 1 else (1,):
            launch([operand.address, result.address, totals.address, writes, *fixed])

    return run


@functools.cache
def _program(name: str, reduction: type[Reduction], dtype: DType) -> Program:
    start, advance, merge = reduction.start(dtype), reduction.step, reduction.merge
    stored, load, store = layout.codec(dtype)

    def step(p: Pointer, thread: int, item: int, number: int, shared: int, kept: Pointer) -> None:
        x, out, totals = pointer(p[X], stored), pointer(p[OUT], stored), pointer(p[TOTALS], start)
        for task in range(
            item * p[THREADS] + thread, p[LINES] * p[SEGMENTS], p[ITEMS] * p[THREADS]
        ):
            segment = quotient(task, p[LINES])
            line = task - segment * p[LINES]
            first = line + quotient(line, p[INNER]) * (p[LENGTH] - 1) * p[INNER]
            state = start
            for earlier in range(segment if p[WRITES] else 0):
                state = merge(state, totals[earlier * p[LINES] + line])
            for i in range(segment * p[SEGMENT], min((segment + 1) * p[SEGMENT], p[LENGTH])):
                state = advance(state, load(x[first + i * p[INNER]]), i)
                if p[WRITES]:
                    out[first + i * p[INNER]] = store(state)
            if not p[WRITES]:
                totals[task] = state

    return Program(name, step, END - OWN)

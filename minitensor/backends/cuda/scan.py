"""Running sums and products. A thread takes one line, or one segment of it if lines are few.

With segments, a first launch finds each one's total, and in the second each starts from those
before it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, cast

from minitensor.backends.codecs import codec
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import BLOCK
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense
from minitensor.ops.scans import Scan


@functools.cache
def _kernel(reduction: type[Reduction], dtype: DType) -> Callable[..., None]:
    start, step, merge = reduction.start(dtype), reduction.step, reduction.merge
    load, store = codec(dtype)

    def scan(
        block: int, thread: int, x: Annotated[Dense, "outer", "length", "inner"],
        out: Annotated[Dense, "outer", "length", "inner"],
        totals: Annotated[Dense, "earlier", "outer", "inner"], size: int, writes: bool,
    ) -> None:  # fmt: skip
        segment, i, j = unravel(block * BLOCK + thread, totals.shape)
        state = start
        if segment >= len(totals) + writes:  # nothing starts from the last one's total
            return
        for earlier in range(segment if writes else 0):
            state = merge(state, totals[earlier, i, j])
        for k in range(segment * size, min((segment + 1) * size, x.shape[1])):
            state = step(state, load(x[i, k, j]), k)
            if writes:
                out[i, k, j] = store(state)
        if not writes:
            totals[segment, i, j] = state

    return scan


@cuda_kernel(Scan)
def segmented_scan(call: Call) -> Run:
    op, job, dtype = cast("Scan", call.op), Job(call), call.operands[0].dtype
    x, out = job.arrays
    if x.size == 0:
        return nothing
    outer, length = math.prod(x.shape[: op.axis]), x.shape[op.axis]
    lines = x.size // length
    segments = max(1, min(BLOCK * job.driver.blocks // lines, math.isqrt(length), length // 32))
    x = x.view((outer, length, lines // outer))
    totals = job.scratch((segments - 1, outer, lines // outer), op.reduction.start(dtype))
    kernel, size = _kernel(op.reduction, dtype), parts(length, segments)
    job.each(kernel, totals.size, x, out, totals, size, False)
    return job.each(kernel, lines * segments, x, out, totals, size, True)

"""Blends of samples along an axis: a thread for each blend."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cuda.copying import assigner
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import dense
from minitensor.machinery.cuda.intrinsics import BLOCK, atomic_add, holds
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense
from minitensor.ops.blending import Blend, Spread

Samples = Annotated[Dense, "batch", "outer", "old", "inner"]
Blends = Annotated[Dense, "batch", "outer", "new", "inner"]
Table = Annotated[Dense, "batch", "taps", "new"]


def _blend(
    block: int, thread: int, x: Samples, index: Table, weights: Table, out: Blends, taps: int
) -> None:
    b, o, j, i = at = unravel(block * BLOCK + thread, out.shape)
    if holds(out, at):
        total = weights[b, 0, j] * x[b, o, index[b, 0, j], i]
        for t in range(1, taps):
            total += weights[b, t, j] * x[b, o, index[b, t, j], i]
        out[at] = total


def _spread(
    block: int, thread: int, x: Blends, index: Table, weights: Table, out: Samples, taps: int
) -> None:
    """Sums are atomic, so the shares that meet add up in no fixed order."""
    b, o, j, i = at = unravel(block * BLOCK + thread, x.shape)
    if holds(x, at):
        for t in range(taps):
            atomic_add(out, (b, o, index[b, t, j], i), weights[b, t, j] * x[at])


@cuda_kernel(Blend)
def blend(call: Call) -> Run:
    job = Job(call)
    return job.each(_blend, call.results[0].size, *job.arrays)


@cuda_kernel(Spread)
def spread(call: Call) -> Run:
    job, zero = Job(call), np.zeros((), call.dtype._numpy)
    clear = assigner(call.results[0], dense((), call.dtype))
    job.then(lambda out: clear(out, zero), job.arrays[-1])
    return job.each(_spread, call.operands[0].size, *job.arrays)

"""`require` on a GPU: a value that breaks the rule is reported for the next wait."""

from __future__ import annotations

from typing import Annotated, TypeAlias, cast

import numpy as np

from minitensor.backends import layout
from minitensor.core.devices import CPU
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.machinery.cuda.faults import kind_of_fault
from minitensor.machinery.cuda.intrinsics import BLOCK, Faults, report
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense, Strided
from minitensor.ops.checks import Require

Each: TypeAlias = Annotated[Strided, "*shape"]


def _require(
    block: int, thread: int, holds: Each, low: Each, high: Each, out: Annotated[Dense, "size"],
    kind: int, faults: Faults,
) -> None:  # fmt: skip
    """A value is reported as its bits: those in `low`, and then those in `high`."""
    i = block * BLOCK + thread
    if i < len(out):
        at = unravel(i, holds.shape)
        out[i] = holds[at]
        if not holds[at]:
            report(faults, kind, low[at], high[at])


@cuda_kernel(Require, suits=lambda call: all(x.device is not CPU for x in call.operands))
def deferred_check(call: Call) -> Run:
    op, job, dtype = cast("Require", call.op), Job(call), call.operands[1].dtype
    *operands, out = job.arrays
    steps = [x.broadcast_to(out.shape).steps for x in operands]
    loops = layout.padded(layout.merged(layout.loops_over(out.shape, *steps)), 2)
    holds, values = (layout.walked(x, loops, k) for k, x in enumerate(operands))
    low = high = values.as_bits()
    if dtype.itemsize == 16:
        low = values._replace(element=np.int64, steps=tuple(2 * step for step in values.steps))
        high = low._replace(offset=8)
    given = holds, low, high, out.view((out.size,)), kind_of_fault(op.rule, op.error, dtype)
    return job.each(_require, out.size, *given, job.faults)

"""Running sums and products. A team takes one line, or one segment of it if lines are few.

In each turn every thread folds a pack, learns the state before that from the team, and goes through
the pack again to write. With segments, a first launch finds each one's total, and in the second
each starts from those before it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, cast

from minitensor.backends.codecs import codec
from minitensor.backends.cuda import teams
from minitensor.backends.cuda.packs import Packs, first_of, packs_of, read, width, write
from minitensor.backends.cuda.teams import States, Team, merge_team, scan_team, seat
from minitensor.backends.layout import transposed
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import holds, registers
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops.scans import Scan

Lines: TypeAlias = Annotated[Strided, "outer", "inner", "length"]
Totals: TypeAlias = Annotated[Dense, "segments", "lines"]


@functools.cache
def _kernel(reduction: type[Reduction], dtype: DType) -> Callable[..., None]:
    start, step, merge = reduction.start(dtype), reduction.step, reduction.merge
    load, store = codec(dtype)

    def scan(
        block: int, thread: int, x: Lines, out: Lines, totals: Totals, writes: bool, team: Team,
        states: States, packs: Packs,
    ) -> None:  # fmt: skip
        which, segment, lane, mine = seat(block, thread, team)
        at, values, carried = unravel(which, x.shape[:2]), registers(x, width(x)), start
        if writes and team.segments > 1:
            for earlier in range(lane, min(segment, team.segments), team.size):
                carried = merge(carried, totals[earlier, which])
            carried = merge_team(merge, carried, thread, team, states)
        for turn in range(parts(team.segment, team.size)):  # as many for all, since they wait
            number, state = mine.start + turn * team.size, start
            first = first_of(number, x[at], x, packs) if number < mine.stop else x.shape[2]
            read(values, x[at], first)
            for k in range(len(values)):
                if holds(x[at], first + k):
                    state = step(state, load(values[k]), first + k)
            state, carried = scan_team(merge, carried, state, thread, team, states)
            if writes:
                for k in range(len(values)):
                    if holds(x[at], first + k):
                        state = step(state, load(values[k]), first + k)
                        values[k] = store(state)
                write(out[at], first, values)
        if not writes and lane == 0:
            totals[segment, which] = carried

    return scan


def launch_scan(job: Job, kernel: Any, x: Region, out: Any, start: Any, *more: Any) -> Job:
    """Both launches of a kernel with `scan`'s first parameters, for the lines of x."""
    lines, packs, in_runs = math.prod(x.shape[:-1]), packs_of(x), x.steps[-1] == 1
    # With more, a thread would have more totals to merge than packs of its own.
    most = math.isqrt(packs.per_line)
    segments = min(teams.segments_for(job, lines, packs.per_line, in_runs), most)
    team = teams.team_for(job, lines, packs.per_line, in_runs, segments)
    totals = job.scratch((segments if segments > 1 else 0, lines), start)
    for writes in (False, True) if segments > 1 else (True,):
        job.launch(kernel, team.blocks, x, out, totals, writes, team, start, packs, *more)
    return job


@cuda_kernel(Scan)
def segmented_scan(call: Call) -> Run:
    op, job, dtype = cast("Scan", call.op), Job(call), call.operands[0].dtype
    shape = call.operands[0].shape
    if 0 in shape:
        return nothing
    shape = math.prod(shape[: op.axis]), shape[op.axis], math.prod(shape[op.axis + 1 :])
    x, out = (transposed(y.view(shape)) for y in job.arrays)
    return launch_scan(job, _kernel(op.reduction, dtype), x, out, op.reduction.start(dtype))

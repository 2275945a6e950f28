"""Reductions, from an op's `start`, `step`, `merge` and `finish`.

A team of threads takes one result, or one segment of it if there are too few results to fill the
device. A second launch then merges the segments. There are no atomics, so every run gives the same.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, cast

from minitensor.backends import layout
from minitensor.backends.codecs import codec
from minitensor.backends.cuda.teams import States, Team, merge_team, seat, team_for
from minitensor.backends.layout import transposed
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import BLOCK, WARP
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense, Strided
from minitensor.scalar_math import identity


@functools.cache
def _kernel(op: type[Reduction], source: DType, target: DType, merges: bool) -> Callable[..., None]:
    """For the first launch; or, if it `merges`, the second, whose elements are states."""
    start, merge, finish, store = op.start(source), op.merge, op.finish, codec(target).store
    load = identity if merges else codec(source).load
    step = (lambda state, other, _: merge(state, other)) if merges else op.step

    def reduce(
        block: int, thread: int, x: Annotated[Strided, "*kept", "*reduced"],
        partial: Annotated[Dense, "segments", "results"], out: Annotated[Dense, "results"],
        count: float, team: Team, states: States, kept: tuple[int, ...], reduced: tuple[int, ...],
    ) -> None:  # fmt: skip
        result, segment, lane, mine = seat(block, thread, team)
        values, state = x[unravel(result, kept)], start
        for position in mine:
            state = step(state, load(values[unravel(position, reduced)]), position)
        state = merge_team(merge, state, thread, team, states)
        if lane == 0 and team.segments == 1:
            out[result] = store(finish(state, count))
        elif lane == 0:
            partial[segment, result] = state

    return reduce


@cuda_kernel(Reduction)
def block_reduction(call: Call) -> Run:
    op, job = cast("Reduction", call.op), Job(call)
    x, out = job.arrays
    if out.size == 0:
        return nothing
    loops = layout.loops_over(x.shape, x.steps)
    # A second kept loop costs a task one division, and spares compiling a kernel.
    kept = layout.padded(layout.merged(v for k, v in enumerate(loops) if k not in op.axes), 1, 2)
    inward = sorted((loops[axis] for axis in op.axes), key=lambda loop: -abs(loop.steps[0]))
    reduced = layout.padded(layout.merged(inward), 1)
    in_runs = out.size == 1 or abs(reduced[-1].steps[0]) < abs(kept[-1].steps[0])
    # Results that lie side by side take a thread each; any other can take a whole block.
    length, room = x.size // out.size, job.driver.blocks * (1 if in_runs else WARP) // out.size
    segments = max(1, min(room, length // (8 * BLOCK)))

    kind = type(op), call.operands[0].dtype, call.results[0].dtype
    start, count = op.start(kind[1]), op.count(x.shape)
    partial = job.scratch((segments if segments > 1 else 0, out.size), start)
    x, rest = layout.walked(x, kept + reduced, 0), (partial, out, count)
    team = team_for(job, out.size, length, in_runs, segments)
    job.launch(_kernel(*kind, False), team.blocks, x, *rest, team, start, x.shape[: len(kept)])
    if segments > 1:
        x, team = transposed(partial), team_for(job, out.size, segments, in_runs=False)
        job.launch(_kernel(*kind, True), team.blocks, x, *rest, team, start, (out.size,))
    return job

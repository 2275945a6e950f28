"""Reductions, from an op's `start`, `step`, `merge` and `finish`.

A team of threads takes one result, or one segment of it if there are too few results to fill the
device. A second launch then merges the segments. There are no atomics, so every run gives the same.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, TypeAlias, cast

from minitensor.backends import layout
from minitensor.backends.codecs import codec
from minitensor.backends.cuda.packs import Packs, first_of, packs_of, read, width
from minitensor.backends.cuda.teams import States, Team, merge_team, seat, segments_for, team_for
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import holds, registers
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense, Strided

Partial: TypeAlias = Annotated[Dense, "segments", "results"]
Results: TypeAlias = Annotated[Dense, "results"]


@functools.cache
def _kernels(op: type[Reduction], source: DType, target: DType) -> tuple[Callable[..., None], ...]:
    start, step, merge, finish = op.start(source), op.step, op.merge, op.finish
    load, store = codec(source).load, codec(target).store

    def reduce(
        block: int, thread: int, x: Annotated[Strided, "*kept", "*lines", "length"],
        partial: Partial, out: Results, count: float, team: Team, states: States, packs: Packs,
        kept: tuple[int, ...], lines: tuple[int, ...],
    ) -> None:  # fmt: skip
        result, segment, lane, mine = seat(block, thread, team)
        own, values, state = x[unravel(result, kept)], registers(x, width(x)), start
        for pack in mine:
            which, number = unravel(pack, (0, packs.per_line))
            line = own[unravel(which, lines)]
            first = first_of(number, line, x, packs)
            read(values, line, first)
            for k in range(len(values)):
                if holds(line, first + k):
                    state = step(state, load(values[k]), which * len(line) + first + k)
        state = merge_team(merge, state, thread, team, states)
        if lane == 0 and team.segments == 1:
            out[result] = store(finish(state, count))
        elif lane == 0:
            partial[segment, result] = state

    def merge_segments(
        block: int, thread: int, partial: Partial, out: Results, count: float, team: Team,
        states: States,
    ) -> None:  # fmt: skip
        result, _, lane, mine = seat(block, thread, team)
        state = start
        for segment in mine:
            state = merge(state, partial[segment, result])
        state = merge_team(merge, state, thread, team, states)
        if lane == 0:
            out[result] = store(finish(state, count))

    return reduce, merge_segments


@cuda_kernel(Reduction)
def block_reduction(call: Call) -> Run:
    op, job, dtype = cast("Reduction", call.op), Job(call), call.operands[0].dtype
    x, out = job.arrays
    if out.size == 0:
        return nothing
    start, count, loops = op.start(dtype), op.count(x.shape), layout.loops_over(x.shape, x.steps)
    # A second kept loop costs a task one division, and spares compiling a kernel.
    kept = layout.padded(layout.merged(v for k, v in enumerate(loops) if k not in op.axes), 1, 2)
    inward = sorted((loops[axis] for axis in op.axes), key=lambda loop: -abs(loop.steps[0]))
    lines = layout.merged(inward)
    along, lines = layout.pop_inner(lines, 1), layout.padded(lines, 1)
    in_runs = out.size == 1 or abs(along.steps[0]) < abs(kept[-1].steps[0])
    x = layout.walked(x, [*kept, *lines, along], 0)
    shapes, packs = (x.shape[: len(kept)], x.shape[len(kept) : -1]), packs_of(x)
    length = math.prod(shapes[1]) * packs.per_line

    reduce, merge_segments = _kernels(type(op), dtype, call.results[0].dtype)
    segments = segments_for(job, out.size, length, in_runs)
    partial = job.scratch((segments if segments > 1 else 0, out.size), start)
    team = team_for(job, out.size, length, in_runs, segments)
    job.launch(reduce, team.blocks, x, partial, out, count, team, start, packs, *shapes)
    if segments > 1:
        team = team_for(job, out.size, segments, in_runs=False)
        job.launch(merge_segments, team.blocks, partial, out, count, team, start)
    return job

"""Gather and scatter: a thread for each element of the selection.

Checking an index cannot stop the host, which has moved on. So a bad one is reported for the next
synchronisation and replaced by -1, which gather and scatter pass over.
"""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from minitensor.backends import layout
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.machinery.cuda import intrinsics
from minitensor.machinery.cuda.intrinsics import BLOCK, Faults, atomic_add, atomic_max, holds
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import each_at, unravel
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops.gathering import CheckIndex, Gather, Lookup, Scatter
from minitensor.ops.losses import CheckLabel

Selection: TypeAlias = Annotated[Strided, "*selection"]
Indices: TypeAlias = tuple[Selection, ...]
# For each element of the selection, the part of an array that the indices choose from.
Choices: TypeAlias = Annotated[Strided, "*selection", "*picked"]

FORGET, CLAIM, WRITE = range(3)


def _check(
    block: int, thread: int, given: Selection, out: Annotated[Dense, "size"], length: tuple[Any],
    ignored: tuple[Any], kind: int, faults: Faults,
) -> None:  # fmt: skip
    i = block * BLOCK + thread
    if i >= len(out):
        return
    index: Any = np.int64(given[unravel(i, given.shape)])
    if kind == intrinsics.BAD_LABEL and index == ignored[0]:
        index = 0
    elif not (-length[0] if kind == intrinsics.BAD_INDEX else 0) <= index < length[0]:
        intrinsics.report(faults, kind, index, length[0])
        index = 0 if kind == intrinsics.BAD_LABEL else -1
    elif index < 0:
        index += length[0]
    out[i] = index


@cuda_kernel(CheckIndex)
@cuda_kernel(CheckLabel)
def check_index(call: Call) -> Run:
    job = Job(call)
    given, length, *ignored, out = job.arrays
    kind = intrinsics.BAD_UNSIGNED_INDEX if call.dtype is dtypes.uint64 else intrinsics.BAD_INDEX
    limits = (length, *ignored, intrinsics.BAD_LABEL) if ignored else (length, length, kind)
    loops = layout.padded(layout.merged(layout.loops_over(given.shape, given.steps)), 1)
    given, out = layout.walked(given, loops, 0), out.view((out.size,))
    return job.each(_check, out.size, given, out, *limits, job.faults)


def _gather(block: int, thread: int, values: Selection, x: Choices, indices: Indices) -> None:
    at = unravel(block * BLOCK + thread, values.shape)
    if holds(values, at):
        values[at] = intrinsics.read_or_zero(x[at], each_at(indices, at))


def _scatter_add(block: int, thread: int, values: Selection, x: Choices, indices: Indices) -> None:
    """Sums are atomic, so floats at a repeated index add up in no fixed order."""
    at = unravel(block * BLOCK + thread, values.shape)
    if holds(values, at) and holds(x[at], each_at(indices, at)):
        atomic_add(x[at], each_at(indices, at), values[at])


def _scatter(
    block: int, thread: int, values: Selection, x: Choices, indices: Indices, claims: Choices,
    stage: int,
) -> None:  # fmt: skip
    """In three stages, so that of several writes to one element the last wins, as on the CPU."""
    number = block * BLOCK + thread
    at = unravel(number, values.shape)
    if holds(values, at) and holds(x[at], each_at(indices, at)):
        index = each_at(indices, at)
        if stage == FORGET:
            claims[at][index] = 0
        elif stage == CLAIM:
            atomic_max(claims[at], index, number)
        elif claims[at][index] == number:
            x[at][index] = values[at]


def _views(job: Job, values: Region, indices: list[Region], *arrays: Region) -> list[Any]:
    """The values and the indices as Selections, with x, or more arrays like it, as Choices."""
    op = cast("Lookup", job.call.op)
    shape = op.selection(arrays[0].shape, [index.shape for index in indices])
    steps = [[0 if axis is None else x.steps[axis] for axis in op.walks] for x in arrays]
    steps += [list(x.broadcast_to(shape).steps) for x in (values, *indices)]
    loops = layout.padded(layout.merged(layout.loops_over(shape, *steps)), len(steps))
    picked = [layout.Loop(arrays[0].shape[k], tuple(x.steps[k] for x in arrays)) for k in op.picks]
    x, *others = [layout.walked(x, loops + picked, k) for k, x in enumerate(arrays)]
    rest = enumerate((values, *indices), len(arrays))
    values, *indices = [layout.walked(x, loops, k) for k, x in rest]
    return [values, x, indices, *others]


@cuda_kernel(Gather)
def gather(call: Call) -> Run:
    job = Job(call)
    x, *indices, out = job.arrays
    return job.each(_gather, out.size, *_views(job, out.as_bits(), indices, x.as_bits()))


@cuda_kernel(Scatter)
def scatter(call: Call) -> Run:
    job = Job(call)
    x, values, *indices, _ = job.arrays
    if cast("Scatter", call.op).add:
        given = _views(job, values, indices, x)
        return job.each(_scatter_add, given[0].size, *given)
    given = _views(job, values.as_bits(), indices, x.as_bits(), job.scratch(x.shape, np.int64))
    for stage in (FORGET, CLAIM, WRITE):
        job.each(_scatter, given[0].size, *given, stage)
    return job

"""Gather and scatter: a thread for each element of the selection.

Checking an index cannot stop the host, which has moved on. So a bad one is reported for the next
synchronisation and replaced by -1, which gather and scatter pass over.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda.copying import assigner
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Array, dense, dense_strides
from minitensor.machinery.cuda import intrinsics
from minitensor.machinery.cuda.intrinsics import (
    BLOCK,
    Faults,
    atomic_add,
    atomic_claim,
    atomic_max,
    holds,
)
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import each_at, unravel
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops.gathering import CheckIndex, Gather, Lookup, Scatter
from minitensor.ops.losses import CheckLabel
from minitensor.ops.random import bits_at

Selection: TypeAlias = Annotated[Strided, "*selection"]
Indices: TypeAlias = tuple[Selection, ...]
# For each element of the selection, the part of an array that the indices choose from.
Choices: TypeAlias = Annotated[Strided, "*selection", "*picked"]

# For each element that is written: the number of its last writer, and then its own number plus 1.
Claims: TypeAlias = Annotated[Dense, "columns", "slots"]


class Numbering(NamedTuple):
    """The steps that turn indices into numbers. Along axes where no writes can meet, they are 0."""

    writers: tuple[int, ...]  # of the selection
    walked: tuple[int, ...]  # of the selection again. With the next, these number the elements.
    picked: tuple[int, ...]


def fill(job: Job, x: Region, value: int) -> None:
    """Add a step that writes one number all over an array."""
    dtype = job.spec(x).dtype
    write, number = assigner(job.spec(x), dense((), dtype)), np.array(value, dtype._numpy)
    job.then(lambda target: write(target, number), x)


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


def _dot(index: tuple[int, ...], steps: tuple[int, ...]) -> int:
    total = 0
    for axis in range(len(index)):
        total += index[axis] * steps[axis]
    return total


def _slot(claims: Array, element: int) -> int:
    """An element's place in the claims: its number; or, in a hash table, the first that is free."""
    if len(claims) == 1:
        return element
    mask, owners = claims.shape[1] - 1, claims[1]
    slot = np.int64(bits_at(element, np.uint64(0)) >> np.uint64(1)) & mask
    while True:
        owner = owners[slot] or atomic_claim(owners, slot, element + 1)
        if owner == 0 or owner == element + 1:
            return int(slot)
        slot = (slot + 1) & mask


def _scatter(
    block: int, thread: int, values: Selection, x: Choices, indices: Indices, claims: Claims,
    numbering: Numbering, writes: bool,
) -> None:  # fmt: skip
    """Of several writes to one element the last wins, as on the CPU. A first launch finds which."""
    at = unravel(block * BLOCK + thread, values.shape)
    if not (holds(values, at) and holds(x[at], each_at(indices, at))):
        return
    index, number = each_at(indices, at), _dot(at, numbering.writers)
    if len(claims):
        slot = _slot(claims, _dot(at, numbering.walked) + _dot(index, numbering.picked))
        if not writes:
            atomic_max(claims[0], slot, number)
        if not writes or claims[0, slot] != number:
            return
    x[at][index] = values[at]


def _views(job: Job, values: Region, indices: list[Region], x: Region) -> list[Any]:
    """The values and the indices as Selections, with x as Choices."""
    op = cast("Lookup", job.call.op)
    shape = op.selection(x.shape, [index.shape for index in indices])
    steps = [[0 if axis is None else x.steps[axis] for axis in op.walks]]
    steps += [list(y.broadcast_to(shape).steps) for y in (values, *indices)]
    loops = layout.padded(layout.merged(layout.loops_over(shape, *steps)), len(steps))
    x = layout.walked(x, loops + [layout.Loop(x.shape[k], (x.steps[k],)) for k in op.picks], 0)
    values, *indices = [layout.walked(y, loops, k) for k, y in enumerate((values, *indices), 1)]
    return [values, x, indices]


def _claims(job: Job, values: Region, x: Region, indices: list[Region]) -> tuple[Region, Numbering]:
    """Add the launch that settles who writes, in memory that grows only with the indices."""
    axes = range(len(values.shape))
    # Along any other axis, such as the features in `x[rows] = v`, all have the same last writer.
    meeting = [k for k in axes if not x.steps[k] or any(y.steps[k] for y in indices)]
    writers = tuple(values.shape[k] if k in meeting else 1 for k in axes)
    elements = *(writers[k] if x.steps[k] else 1 for k in axes), *x.shape[len(axes) :]
    count, total = math.prod(writers), math.prod(elements)

    def steps(shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(step * (n > 1) for n, step in zip(shape, dense_strides(shape, 1), strict=True))

    numbering = Numbering(
        steps(writers), steps(elements)[: len(axes)], steps(elements)[len(axes) :]
    )
    if total == 0 or not any(values.steps[k] for k in meeting if writers[k] > 1):
        return job.zeros((0, 0), np.int64), numbering  # any that meet write the same value
    slots = 2 << (count - 1).bit_length()
    claims = job.scratch((1, total) if total <= 2 * slots else (2, slots), dtypes.int64)
    fill(job, claims, 0)
    first, *rest = (
        y.view((*writers, *y.shape[len(axes) :]), y.steps) for y in (values, x, *indices)
    )
    job.each(_scatter, count, first, rest[0], rest[1:], claims, numbering, False)
    return claims, numbering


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
    given = _views(job, values.as_bits(), indices, x.as_bits())
    if given[0].size == 0:
        return nothing
    return job.each(_scatter, given[0].size, *given, *_claims(job, *given), True)

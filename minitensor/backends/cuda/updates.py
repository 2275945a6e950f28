"""One launch over many tensors. A table has a row for each, which says where its blocks begin."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from minitensor.backends.cuda.elementwise import Walk, kernel_of
from minitensor.backends.elementwise import Form, form_of
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cuda.addresses import vectors_at
from minitensor.machinery.cuda.intrinsics import BLOCK, Faults, syncthreads
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Dense, Region, Shared, stored_as
from minitensor.ops.updates import Each, SumsOfSquares, Update
from minitensor.scalar_math import Scalar

TURNS: int = (
    4  # packs for each thread, so that looking a block's row up is a small part of its work
)
SHARE: int = 32 * BLOCK  # the elements whose squares a block adds up

FIRST, END, SIZE, ARRAYS = range(4)  # the columns: a row's blocks, its elements, and its arrays
Table: TypeAlias = Annotated[Dense, "rows", "columns"]
Sums: TypeAlias = Annotated[Shared, BLOCK, np.float64]

_one_vector = vectors_at(np.float32)


def _table(job: Job, sets: Sequence[Sequence[Region]], blocks: Sequence[int]) -> Region:
    rows, first = list[list[int | Region]](), 0
    for arrays, count in zip(sets, blocks, strict=True):
        rows.append([first, first := first + count, arrays[0].size, *arrays])
    return job.table(rows)


def row_of(table: Array, block: int) -> int:
    """The first whose blocks end after this one."""
    low, high = 0, len(table) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if block < table[middle, END] else (middle + 1, high)
    return low


@functools.cache
def _kernel(form: Form, held: tuple[int, ...], pack: int, guarded: bool) -> Callable[..., None]:
    of_one = kernel_of(form, held, Walk.FLAT, pack, guarded)
    vectors = vectors_at(*map(stored_as, form.types))
    least = form.constants  # the length of the rates, beside a parameter that is shorter

    def plain(block: int, thread: int, *given: Any) -> None:
        of_one(block, thread, *given[:-1])

    run = of_one if guarded else plain

    def each(block: int, thread: int, table: Table, faults: Faults) -> None:
        row = table[row_of(table, block)]
        size, first = row[SIZE], (block - row[FIRST]) * TURNS
        arrays = vectors(row[ARRAYS:], max(size, least))
        for turn in range(TURNS):
            run(first + turn, thread, *arrays, size, (size,), faults)

    return each


@cuda_kernel(Each)
def many_elementwise(call: Call) -> Run:
    op = cast("Each", call.op)
    width, first = len(op.whole), call.operands[: len(op.whole)]
    one = Call(op.op, call.dtype, first, first[: op.writes], tuple(range(op.writes)))
    held = tuple(k for k in range(width) if op.whole[k])
    numbers = tuple(k for k in range(width - op.op.constants) if k not in held)
    form = form_of(one)._replace(uniform=numbers)

    @functools.cache
    def job(pack: int) -> Run:
        made = Job(call)
        sets = [made.arrays[k : k + width] for k in range(0, len(call.operands), width)]
        blocks = [parts(sum(divmod(x[0].size, pack)), TURNS * BLOCK) for x in sets]
        given = _table(made, sets, blocks), made.faults
        return made.launch(
            _kernel(form, held, pack, isinstance(op.op, Update)), sum(blocks), *given
        )

    pack = 16 // max(x.dtype.itemsize for x in first)
    job(pack)  # compiled now; the other is needed only for an unaligned view
    whole = [k for k in range(len(call.operands)) if op.whole[k % width]]
    return lambda *given: job(1 if any([given[k].address & 15 for k in whole]) else pack)(*given)


def _sum_of_block(total: Scalar, thread: int, sums: Array) -> Scalar:
    sums[thread], half = total, BLOCK >> 1
    while half:
        syncthreads()
        if thread < half:
            sums[thread] += sums[thread + half]
        half >>= 1
    return sums[thread]  # thread 0 has the whole


def _add_squares(
    block: int, thread: int, table: Table, partial: Annotated[Dense, "blocks"], sums: Sums
) -> None:
    row = table[row_of(table, block)]
    x, first = _one_vector(row[ARRAYS:], row[SIZE])[0], (block - row[FIRST]) * SHARE
    total = np.float64(0)
    for i in range(first + thread, min(first + SHARE, row[SIZE]), BLOCK):
        total += np.float64(x[i]) * np.float64(x[i])
    whole = _sum_of_block(total, thread, sums)
    if thread == 0:
        partial[block] = whole


def _add_parts(
    block: int, thread: int, table: Table, partial: Annotated[Dense, "blocks"],
    out: Annotated[Dense, "rows"], sums: Sums,
) -> None:  # fmt: skip
    total = np.float64(0)
    for i in range(table[block, FIRST] + thread, table[block, END], BLOCK):
        total += partial[i]
    whole = _sum_of_block(total, thread, sums)
    if thread == 0:
        out[block] = whole


@cuda_kernel(SumsOfSquares)
def many_sums_of_squares(call: Call) -> Run:
    job = Job(call)
    *arrays, out = job.arrays
    blocks = [max(1, parts(x.size, SHARE)) for x in arrays]
    table, partial = _table(job, [[x] for x in arrays], blocks), job.scratch((sum(blocks),), out)
    job.launch(_add_squares, sum(blocks), table, partial)
    return job.launch(_add_parts, len(arrays), table, partial, out)

"""What is built on sorting and on running sums: searches, `nonzero`, and folds of groups."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Annotated, TypeAlias, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.backends.cuda.indexing import fill
from minitensor.backends.cuda.packs import Packs, read, width
from minitensor.backends.cuda.scan import Totals, launch_scan
from minitensor.backends.cuda.sorting import add_sort, rank
from minitensor.backends.cuda.teams import States, Team, merge_team, scan_team, seat
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import BLOCK, registers
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, quotient, unravel
from minitensor.machinery.signatures import Dense, Region
from minitensor.ops.casting import Cast
from minitensor.ops.reductions import Max, Min, Prod
from minitensor.ops.scattering import FoldGroups
from minitensor.ops.sets import Isin
from minitensor.ops.sorting import Nonzero, Searchsorted

Sought: TypeAlias = Annotated[Dense, "rows", "count"]
Members: TypeAlias = Annotated[Dense, "members"]

FAN: int = 64  # how many members a thread folds in one launch


def _flat(job: Job, operand: int, dtype: DType | None = None) -> Region:
    """An operand as a dense vector, in some dtype. If it is not that yet, it is copied."""
    x, spec = job.arrays[operand], job.call.operands[operand]
    if x.size and not (spec.contiguous and dtype in (None, spec.dtype)):
        source, x = x, job.scratch(x.shape, dtype or spec.dtype)
        job.apply(Cast(dtype or spec.dtype), source, out=x)
    return x.view((x.size,))


@functools.cache
def _searcher(dtype: DType, tests: bool) -> Callable[..., None]:
    load = codec(dtype).load

    def search(
        block: int, thread: int, x: Annotated[Dense, "rows", "length"], values: Sought, out: Sought,
        after_equals: bool,
    ) -> None:  # fmt: skip
        """Where each value would go in its sorted row; or, if it `tests`, whether it is there."""
        row, i = unravel(block * BLOCK + thread, values.shape)
        if row < len(values):
            value = load(values[row, i])
            place = rank(load, x[row], value, False, after_equals)
            if tests:
                place = 1 if place < x.shape[1] and load(x[row, place]) == value else 0
            out[row, i] = place

    return search


@cuda_kernel(Searchsorted)
def binary_search(call: Call) -> Run:
    job, (*rows, length) = Job(call), call.operands[0].shape
    out, count = job.arrays[2], rows[0] if rows else 1
    if out.size == 0:
        return nothing
    x, values = _flat(job, 0).view((count, length)), _flat(job, 1).view((count, out.size // count))
    after_equals = cast("Searchsorted", call.op).side == "right"
    return job.each(_searcher(call.dtype, False), out.size, x, values, out, after_equals)


@cuda_kernel(Isin)
def sorted_membership(call: Call) -> Run:
    job, (size, count) = Job(call), (x.size for x in call.operands)
    if size == 0:
        return nothing
    members = job.scratch((1, 1, count), job.arrays[1])
    if count:
        add_sort(job, call.dtype, _flat(job, 1).view(members.shape), False, members, None)
    given = members.view((1, count)), _flat(job, 0).view((1, size)), job.arrays[2]
    return job.each(_searcher(call.dtype, True), size, *given, False)


def _list_true(
    block: int, thread: int, x: Annotated[Dense, "size"],
    out: tuple[Annotated[Dense, "count"], ...], totals: Totals, writes: bool, team: Team,
    states: States, packs: Packs, shape: tuple[int, ...],
) -> None:  # fmt: skip
    """A running count, as in `scan.py`, tells each true element where its index goes."""
    _, segment, lane, mine = seat(block, thread, team)
    carried, flags = 0, registers(x, width(x))
    if writes and team.segments > 1:
        for earlier in range(lane, min(segment, team.segments), team.size):
            carried += totals[earlier, 0]
        carried = merge_team(operator.add, carried, thread, team, states)
    for turn in range(parts(team.segment, team.size)):
        number, found = mine.start + turn * team.size, 0
        first = number * len(flags) if number < mine.stop else len(x)
        read(flags, x, first)
        trues = 0  # a bit for each
        for k in range(len(flags)):
            if first + k < len(x) and flags[k]:
                found, trues = found + 1, trues | 1 << k
        place, carried = scan_team(operator.add, carried, found, thread, team, states)
        while writes and trues:
            if trues & 1 and place < len(out[0]):
                index = unravel(first, shape)
                for axis in range(len(out)):
                    out[axis][place] = index[axis]
            first, place, trues = first + 1, place + (trues & 1), trues >> 1
    if not writes and lane == 0:
        totals[segment, 0] = carried


@cuda_kernel(Nonzero)
def compaction(call: Call) -> Run:
    job, shape = Job(call), call.operands[0].shape
    if call.results[0].size == 0:
        return nothing
    return launch_scan(job, _list_true, _flat(job, 0, dtypes.bool_), job.arrays[1:], 0, shape)


@functools.cache
def _folder(reduce: str) -> Callable[..., None]:
    merge = {"prod": Prod, "amax": Max, "amin": Min}[reduce].merge

    def fold(
        block: int, thread: int, values: Members, groups: Members, order: Members,
        out: Annotated[Dense, "count"], apart: int,
    ) -> None:  # fmt: skip
        """One level of a tree over each group's members, which `order` brings side by side.

        So far, a group's first member and every `apart`-th hold the folds up to the next of those.
        """
        i, reach = block * BLOCK + thread, apart * FAN
        if i >= len(groups):
            return
        is_first = i == 0 or groups[i - 1] != groups[i]
        if not is_first and i & (reach - 1):
            return
        state, other, end = (
            values[order[i]],
            (quotient(i, apart) + 1) * apart,
            (i | (reach - 1)) + 1,
        )
        while other < min(end, len(groups)) and groups[other] == groups[i]:
            state, other = merge(state, values[order[other]]), other + apart
        values[order[i]] = state
        if is_first and reach >= len(groups) and 0 <= groups[i] < len(out):
            out[groups[i]] = values[order[i]]

    return fold


@cuda_kernel(FoldGroups, dtypes.ALL - dtypes.HALF)
def sorted_folds(call: Call) -> Run:
    """A sort, and not atomics, so that every run gives the same."""
    job, size = Job(call), call.operands[0].size
    members, _, out = job.arrays
    fill(job, out, 1)
    if size == 0:
        return job
    values, shape = job.scratch((size,), call.dtype), (1, 1, size)
    job.apply(Cast(call.dtype), members, out=values)
    groups, order = job.scratch(shape, np.int64), job.scratch(shape, np.int64)
    add_sort(job, dtypes.int64, _flat(job, 1, dtypes.int64).view(shape), False, groups, order)
    fold, apart = _folder(cast("FoldGroups", call.op).reduce), 1
    while apart == 1 or apart < size:
        job.each(fold, size, values, groups, order, out, apart)
        apart *= FAN
    return job

"""Softmax, log-softmax and cross-entropy. A team takes a row, and finds its (max, sum of exp).

Cross-entropy reads half-precision logits as they lie, and gives their gradient in the same dtype.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.backends.cuda import teams
from minitensor.backends.cuda.packs import Packs, first_of, packs_of, read, width, write
from minitensor.backends.cuda.teams import LOWEST, ONE, ZERO, States, Team, merge_team, seat
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import BAD_TARGET, Faults, holds, registers, report
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops import softmax as ops
from minitensor.scalar_math import Scalar, exp, identity, log
from minitensor.scalar_math.primitives import float_like

Rows: TypeAlias = Annotated[Dense, "rows", "n"]
PerRow: TypeAlias = Annotated[Dense, "rows"]

NEAR = np.float32(1 / 16)


def _weight(x: Scalar, top: Scalar) -> Scalar:
    """exp(x - top), but 0 at -inf even if that is the top so far."""
    return 0.0 if x == -math.inf else float_like(x - top, math.exp(x - top))


def _merge(a: Scalar, b: Scalar) -> Scalar:
    top = a[0] if a[0] > b[0] else b[0]
    return top, a[1] * _weight(a[0], top) + b[1] * _weight(b[0], top)


def _logit(load: Callable[..., Scalar], values: Array, k: int, line: Array, first: int) -> Scalar:
    return load(values[k]) if holds(line, first + k) else LOWEST


def _top_and_total(load: Any, x: Array, row: int, mine: range, packs: Packs) -> Scalar:
    """In one pass over a thread's packs: about their largest value, and the sum of exp(x - top).

    The top stays where a value is only NEAR it, or a slowly rising row would round the sum anew for
    each pack.
    """
    top, total, excess, values = LOWEST, ZERO, ZERO, registers(x, width(x))
    for number in mine:
        first, best, part = first_of(number, x[row], x, packs), top, ZERO
        read(values, x[row], first)
        for k in range(len(values)):
            best = max(best, _logit(load, values, k, x[row], first))
        if best > top + NEAR:
            shrink = _weight(top, best)
            top, total, excess = best, total * shrink, excess * shrink
        for k in range(len(values)):
            part += _weight(_logit(load, values, k, x[row], first), top)
        total, excess = teams.add_carefully(total, excess, part)
    return top, total


def _softmax(
    block: int, thread: int, x: Rows, out: Rows, of_log: bool, team: Team, packs: Packs,
    states: States,
) -> None:  # fmt: skip
    row, _, _, mine = seat(block, thread, team)
    own = _top_and_total(identity, x, row, mine, packs)
    top, total = merge_team(_merge, own, thread, team, states)
    log_total, values = log(total), registers(x, width(x))
    for number in mine:
        first = first_of(number, x[row], x, packs)
        read(values, x[row], first)
        for k in range(len(values)):
            values[k] = (values[k] - top) - log_total if of_log else exp(values[k] - top) / total
        write(out[row], first, values)


def _softmax_grad(
    block: int, thread: int, grad: Rows, y: Rows, out: Rows, of_log: bool, team: Team, packs: Packs,
    states: States,
) -> None:  # fmt: skip
    """y is the result of the softmax, or of the log-softmax."""
    row, _, _, mine = seat(block, thread, team)
    total, excess, gs, ys = ZERO, ZERO, registers(y, width(y)), registers(y, width(y))
    for number in mine:
        first = first_of(number, y[row], y, packs)
        read(gs, grad[row], first)
        read(ys, y[row], first)
        for k in range(len(gs)):
            if holds(y[row], first + k):
                term = gs[k] if of_log else gs[k] * ys[k]
                total, excess = teams.add_carefully(total, excess, term)
    total = merge_team(operator.add, total, thread, team, states)
    for number in mine:
        first = first_of(number, y[row], y, packs)
        read(gs, grad[row], first)
        read(ys, y[row], first)
        for k in range(len(gs)):
            gs[k] = gs[k] - exp(ys[k]) * total if of_log else ys[k] * (gs[k] - total)
        write(out[row], first, gs)


@functools.cache
def _loss_kernels(dtype: DType) -> tuple[Callable[..., None], ...]:
    load, store = codec(dtype)

    def loss(
        block: int, thread: int, x: Rows, labels: PerRow, losses: PerRow, ignored: int,
        faults: Faults, team: Team, packs: Packs, states: States,
    ) -> None:  # fmt: skip
        row, _, lane, mine = seat(block, thread, team)
        own = _top_and_total(load, x, row, mine, packs)
        top, total = merge_team(_merge, own, thread, team, states)
        label = labels[row]
        if lane != 0:
            return
        if label == ignored:
            losses[row] = 0
        elif 0 <= label < x.shape[1]:
            losses[row] = log(total) - (load(x[row, label]) - top)
        else:
            losses[row] = math.nan
            report(faults, BAD_TARGET, label, x.shape[1])

    def loss_grad(
        block: int, thread: int, x: Rows, labels: PerRow, shares: Annotated[Strided, "rows"],
        out: Rows, ignored: int, team: Team, packs: Packs, states: States,
    ) -> None:  # fmt: skip
        row, _, _, mine = seat(block, thread, team)
        own = _top_and_total(load, x, row, mine, packs)
        top, total = merge_team(_merge, own, thread, team, states)
        label, share, inverse, values = (
            labels[row],
            shares[row],
            ONE / total,
            registers(x, width(x)),
        )
        counts = label != ignored and 0 <= label < x.shape[1]
        for number in mine:
            first = first_of(number, x[row], x, packs)
            read(values, x[row], first)
            for k in range(len(values)):
                chance = _weight(_logit(load, values, k, x[row], first), top) * inverse
                slope = chance - ONE if k == label - first else chance
                values[k] = store(slope * share if counts else ZERO)
            write(out[row], first, values)

    return loss, loss_grad


def _over_count(
    block: int, thread: int, values: Annotated[Dense, "count"], labels: PerRow,
    out: Annotated[Dense, 1], ignored: int, team: Team, states: States,
) -> None:  # fmt: skip
    """The sum of the rows' losses, or of one gradient, over the number of rows that count."""
    _, _, lane, mine = seat(block, thread, team)
    total, excess, count = ZERO, ZERO, 0
    for row in mine:
        count += labels[row] != ignored
        if row < len(values):
            total, excess = teams.add_carefully(total, excess, values[row])
    total, count = merge_team(teams.add_pairs, (total, count), thread, team, states)
    if lane == 0:
        out[0] = total / float_like(total, count)


def _by_rows(job: Job) -> tuple[Region, Team, Packs, Scalar]:
    """The first operand as rows, a team for each, their packs, and an example of (top, total)."""
    x, zero = job.arrays[0], dtypes.compute_dtype(job.call.dtype)._numpy.type(0)
    x = x.view((math.prod(x.shape[:-1]), x.shape[-1]))
    packs = packs_of(x)
    return x, teams.team_for(job, x.shape[0], packs.per_line), packs, (zero, zero)


@cuda_kernel(ops.Softmax, dtypes.WIDE_REAL)
@cuda_kernel(ops.LogSoftmax, dtypes.WIDE_REAL)
def softmax(call: Call) -> Run:
    job, of_log = Job(call), isinstance(call.op, ops.LogSoftmax)
    x, team, packs, pair = _by_rows(job)
    return job.launch(_softmax, team.blocks, x, job.arrays[1], of_log, team, packs, pair)


@cuda_kernel(ops.SoftmaxGrad, dtypes.WIDE_REAL)
@cuda_kernel(ops.LogSoftmaxGrad, dtypes.WIDE_REAL)
def softmax_grad(call: Call) -> Run:
    job, of_log = Job(call), isinstance(call.op, ops.LogSoftmaxGrad)
    grad, team, packs, _ = _by_rows(job)
    return job.launch(_softmax_grad, team.blocks, grad, *job.arrays[1:], of_log, team, packs)


def _average(job: Job, values: Region, out: Region) -> Job:
    labels, ignored = job.arrays[1], cast("ops.Labelled", job.call.op).ignore_index
    team, state = teams.team_for(job, 1, labels.size), (out.element(0), np.int64(0))
    return job.launch(_over_count, 1, values, labels, out, ignored, team, state, count=values.size)


@cuda_kernel(ops.CrossEntropy, dtypes.REAL)
def cross_entropy(call: Call) -> Run:
    op, job, kernel = cast("ops.Labelled", call.op), Job(call), _loss_kernels(call.dtype)[0]
    (x, team, *rest), (_, labels, out) = _by_rows(job), job.arrays
    losses = job.scratch(labels.shape, out) if op.mean else out
    job.launch(kernel, team.blocks, x, labels, losses, op.ignore_index, job.faults, team, *rest)
    return _average(job, losses, out) if op.mean else job


@cuda_kernel(ops.CrossEntropyGrad, dtypes.REAL)
def cross_entropy_grad(call: Call) -> Run:
    op, job, kernel = cast("ops.Labelled", call.op), Job(call), _loss_kernels(call.dtype)[1]
    (x, team, *rest), (_, labels, grad, out) = _by_rows(job), job.arrays
    shares = job.scratch((1,), grad) if op.mean else grad.view((grad.size,))
    if op.mean:
        _average(job, grad, shares)
    shares = shares.broadcast_to(x.shape[:1])
    return job.launch(kernel, team.blocks, x, labels, shares, out, op.ignore_index, team, *rest)

"""Softmax, log-softmax and cross-entropy. A team takes a row, and finds its (max, sum of exp)."""

from __future__ import annotations

import math
import operator
from typing import Annotated, TypeAlias, cast

import numpy as np

from minitensor.backends.cuda import teams
from minitensor.backends.cuda.teams import LOWEST, ONE, ZERO, States, Team, merge_team, seat
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import BAD_TARGET, Faults, report
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops import softmax as ops
from minitensor.scalar_math import Scalar, exp, log
from minitensor.scalar_math.primitives import float_like

Rows: TypeAlias = Annotated[Dense, "rows", "n"]
PerRow: TypeAlias = Annotated[Dense, "rows"]


def _weight(x: Scalar, top: Scalar) -> Scalar:
    """exp(x - top), but 0 at -inf even if that is the top so far."""
    return 0.0 if x == -math.inf else exp(x - top)


def _merge(a: Scalar, b: Scalar) -> Scalar:
    top = a[0] if a[0] > b[0] else b[0]
    return top, a[1] * _weight(a[0], top) + b[1] * _weight(b[0], top)


def _top_and_total(row: Array, mine: range, thread: int, team: Team, states: Array) -> Scalar:
    """The row's largest value, and the sum of exp(x - top)."""
    top, total, excess = LOWEST, ZERO, ZERO
    for i in mine:
        top = row[i] if row[i] > top else top
    for i in mine:
        total, excess = teams.add_carefully(total, excess, _weight(row[i], top))
    return merge_team(_merge, (top, total), thread, team, states)


def _softmax(
    block: int, thread: int, x: Rows, out: Rows, of_log: bool, team: Team, states: States
) -> None:
    row, _, _, mine = seat(block, thread, team)
    top, total = _top_and_total(x[row], mine, thread, team, states)
    log_total = log(total)
    for i in mine:
        out[row, i] = (x[row, i] - top) - log_total if of_log else exp(x[row, i] - top) / total


def _softmax_grad(
    block: int, thread: int, grad: Rows, y: Rows, out: Rows, of_log: bool, team: Team,
    states: States,
) -> None:  # fmt: skip
    """y is the result of the softmax, or of the log-softmax."""
    row, _, _, mine = seat(block, thread, team)
    total = excess = ZERO
    for i in mine:
        term = grad[row, i] if of_log else grad[row, i] * y[row, i]
        total, excess = teams.add_carefully(total, excess, term)
    total = merge_team(operator.add, total, thread, team, states)
    for i in mine:
        g = grad[row, i]
        out[row, i] = g - exp(y[row, i]) * total if of_log else y[row, i] * (g - total)


def _loss(
    block: int, thread: int, x: Rows, labels: PerRow, losses: PerRow, ignored: int, faults: Faults,
    team: Team, states: States,
) -> None:  # fmt: skip
    row, _, lane, mine = seat(block, thread, team)
    top, total = _top_and_total(x[row], mine, thread, team, states)
    label = labels[row]
    if lane != 0:
        return
    if label == ignored:
        losses[row] = 0
    elif 0 <= label < x.shape[1]:
        losses[row] = log(total) - (x[row, label] - top)
    else:
        losses[row] = math.nan
        report(faults, BAD_TARGET, label, x.shape[1])


def _loss_grad(
    block: int, thread: int, x: Rows, labels: PerRow, shares: Annotated[Strided, "rows"], out: Rows,
    ignored: int, team: Team, states: States,
) -> None:  # fmt: skip
    row, _, _, mine = seat(block, thread, team)
    top, total = _top_and_total(x[row], mine, thread, team, states)
    label, share = labels[row], shares[row]
    counts = label != ignored and 0 <= label < x.shape[1]
    for i in mine:
        slope = exp(x[row, i] - top) / total - (ONE if i == label else ZERO)
        out[row, i] = slope * share if counts else ZERO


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


def _by_rows(job: Job) -> tuple[Region, Team, Scalar]:
    """The first operand as rows, a team for each, and an example of (top, total)."""
    x = job.arrays[0]
    x = x.view((math.prod(x.shape[:-1]), x.shape[-1]))
    return x, teams.team_for(job, x.shape[0], x.shape[1]), (x.element(0), x.element(0))


@cuda_kernel(ops.Softmax, dtypes.WIDE_REAL)
@cuda_kernel(ops.LogSoftmax, dtypes.WIDE_REAL)
def softmax(call: Call) -> Run:
    job, of_log = Job(call), isinstance(call.op, ops.LogSoftmax)
    x, team, pair = _by_rows(job)
    return job.launch(_softmax, team.blocks, x, job.arrays[1], of_log, team, pair)


@cuda_kernel(ops.SoftmaxGrad, dtypes.WIDE_REAL)
@cuda_kernel(ops.LogSoftmaxGrad, dtypes.WIDE_REAL)
def softmax_grad(call: Call) -> Run:
    job, of_log = Job(call), isinstance(call.op, ops.LogSoftmaxGrad)
    grad, team, _ = _by_rows(job)
    return job.launch(_softmax_grad, team.blocks, grad, *job.arrays[1:], of_log, team)


def _average(job: Job, values: Region, out: Region) -> Job:
    labels, ignored = job.arrays[1], cast("ops.Labelled", job.call.op).ignore_index
    team, state = teams.team_for(job, 1, labels.size), (out.element(0), np.int64(0))
    return job.launch(_over_count, 1, values, labels, out, ignored, team, state, count=values.size)


@cuda_kernel(ops.CrossEntropy, dtypes.WIDE_REAL)
def cross_entropy(call: Call) -> Run:
    op, job = cast("ops.Labelled", call.op), Job(call)
    (x, team, pair), (_, labels, out) = _by_rows(job), job.arrays
    losses = job.scratch(labels.shape, x) if op.mean else out
    job.launch(_loss, team.blocks, x, labels, losses, op.ignore_index, job.faults, team, pair)
    return _average(job, losses, out) if op.mean else job


@cuda_kernel(ops.CrossEntropyGrad, dtypes.WIDE_REAL)
def cross_entropy_grad(call: Call) -> Run:
    op, job = cast("ops.Labelled", call.op), Job(call)
    (x, team, pair), (_, labels, grad, out) = _by_rows(job), job.arrays
    shares = job.scratch((1,), x) if op.mean else grad.view((grad.size,))
    if op.mean:
        _average(job, grad, shares)
    shares = shares.broadcast_to(x.shape[:1])
    return job.launch(_loss_grad, team.blocks, x, labels, shares, out, op.ignore_index, team, pair)

"""Softmax, log-softmax and cross-entropy. A team takes a row, and finds its (max, sum of exp)."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from minitensor.backends.cuda import teams
from minitensor.backends.cuda.teams import MORE, TEAM
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import BAD_TARGET, Program, report
from minitensor.machinery.instructions import Pointer, pointer, words
from minitensor.ops.softmax import (
    CrossEntropy,
    CrossEntropyGrad,
    Labelled,
    LogSoftmax,
    LogSoftmaxGrad,
    Softmax,
    SoftmaxGrad,
)
from minitensor.scalar_math import Scalar, exp, log
from minitensor.scalar_math.primitives import float_like

X, OUT, LENGTH, LABELS, IGNORED, GRAD, COUNTED, END = range(MORE, MORE + 8)


def _weight(x: Scalar, top: Scalar) -> Scalar:
    """exp(x - top), but 0 at -inf even if that is the top so far."""
    return 0.0 if x == -math.inf else exp(x - top)


def _merge(a: Scalar, b: Scalar) -> Scalar:
    top = a[0] if a[0] > b[0] else b[0]
    return top, a[1] * _weight(a[0], top) + b[1] * _weight(b[0], top)


def _softmax(p: Pointer, row: int, lane: int, top: Scalar, total: Scalar) -> None:
    for i in range(row * p[LENGTH] + lane, (row + 1) * p[LENGTH], p[TEAM]):
        pointer(p[OUT], top)[i] = exp(pointer(p[X], top)[i] - top) / total


def _log_softmax(p: Pointer, row: int, lane: int, top: Scalar, total: Scalar) -> None:
    excess = log(total)
    for i in range(row * p[LENGTH] + lane, (row + 1) * p[LENGTH], p[TEAM]):
        pointer(p[OUT], top)[i] = (pointer(p[X], top)[i] - top) - excess


def _loss(p: Pointer, row: int, lane: int, top: Scalar, total: Scalar) -> None:
    label, losses = words(p[LABELS])[row], pointer(p[OUT], top)
    if lane != 0:
        return
    if label == p[IGNORED]:
        losses[row] = 0.0
    elif 0 <= label < p[LENGTH]:
        losses[row] = log(total) - (pointer(p[X], top)[row * p[LENGTH] + label] - top)
    else:
        losses[row] = math.nan
        report(p, BAD_TARGET, label, p[LENGTH])


def _loss_grad(p: Pointer, row: int, lane: int, top: Scalar, total: Scalar) -> None:
    label, grads, first = words(p[LABELS])[row], pointer(p[GRAD], top), row * p[LENGTH]
    share = grads[0] / float_like(top, words(p[COUNTED])[0]) if p[COUNTED] else grads[row]
    counts = label != p[IGNORED] and 0 <= label < p[LENGTH]
    for i in range(lane, p[LENGTH], p[TEAM]):
        slope = exp(pointer(p[X], top)[first + i] - top) / total - (1.0 if i == label else 0.0)
        pointer(p[OUT], top)[first + i] = slope * share if counts else 0.0


@functools.cache
def _row_program(name: str, write: Callable[..., None], dtype: DType) -> Program:
    start = dtype._numpy.type(-math.inf), dtype._numpy.type(0)

    def gather(p: Pointer, row: int, lane: int) -> Any:
        (top, total), x = start, pointer(p[X], start[0])
        for i in range(row * p[LENGTH] + lane, (row + 1) * p[LENGTH], p[TEAM]):
            top = x[i] if x[i] > top else top
        excess = total
        for i in range(row * p[LENGTH] + lane, (row + 1) * p[LENGTH], p[TEAM]):
            total, excess = teams.add_carefully(total, excess, _weight(x[i], top))
        return top, total

    def conclude(p: Pointer, row: int, lane: int, state: Any) -> None:
        write(p, row, lane, state[0], state[1])

    return teams.teamwork(name, END - MORE, start, gather, _merge, conclude)


@functools.cache
def _tally_program(dtype: DType) -> Program:
    """Counts the labels that are not ignored, or averages their losses."""
    zero = dtype._numpy.type(0)
    start = zero, np.int64(0)

    def gather(p: Pointer, task: int, lane: int) -> Any:
        (total, count), excess = start, zero
        for row in range(lane, p[LENGTH], p[TEAM]):
            count += words(p[LABELS])[row] != p[IGNORED]
            loss = pointer(p[X], zero)[row] if p[X] else zero
            total, excess = teams.add_carefully(total, excess, loss)
        return total, count

    def conclude(p: Pointer, task: int, lane: int, state: Any) -> None:
        if lane == 0 and p[X]:
            pointer(p[OUT], zero)[0] = state[0] / float_like(zero, state[1])
        elif lane == 0:
            words(p[OUT])[0] = state[1]

    return teams.teamwork("tally", END - MORE, start, gather, teams.add_pairs, conclude)


@functools.cache
def _gradient_program(name: str, of_log: bool, dtype: DType) -> Program:
    """X is the result of the softmax, or of the log-softmax."""
    zero = dtype._numpy.type(0)

    def gather(p: Pointer, row: int, lane: int) -> Any:
        x, grad, total, excess = pointer(p[X], zero), pointer(p[GRAD], zero), zero, zero
        for i in range(row * p[LENGTH] + lane, (row + 1) * p[LENGTH], p[TEAM]):
            term = grad[i] if of_log else grad[i] * x[i]
            total, excess = teams.add_carefully(total, excess, term)
        return total

    def conclude(p: Pointer, row: int, lane: int, total: Scalar) -> None:
        x, grad, out = pointer(p[X], zero), pointer(p[GRAD], zero), pointer(p[OUT], zero)
        for i in range(row * p[LENGTH] + lane, (row + 1) * p[LENGTH], p[TEAM]):
            out[i] = grad[i] - exp(x[i]) * total if of_log else x[i] * (grad[i] - total)

    return teams.teamwork(name, END - MORE, zero, gather, operator.add, conclude)


def _by_rows(call: Call, write: Callable[..., None] | None) -> Callable[..., None]:
    """`launch(x, out, labels, grad, counted)`, on addresses. With no `write`, it is the tally."""
    x, driver = call.operands[0], runtime.driver_for(call)
    rows, length = math.prod(x.shape[:-1]), x.shape[-1]
    if write is None:
        program, rows, length = _tally_program(x.dtype), 1, rows
    elif rows:
        program = _row_program(call.op.name, write, x.dtype)
    else:
        return nothing
    launch = teams.launcher(driver, program, rows, length)
    ignored = getattr(call.op, "ignore_index", 0)

    def run(x: int, out: int, labels: int = 0, grad: int = 0, counted: int = 0) -> None:
        launch([x, out, length, labels, ignored, grad, counted])
        driver.may_have_fault |= write is _loss

    return run


@cuda_kernel(Softmax, dtypes.WIDE_REAL)
def softmax(call: Call) -> Run:
    launch = _by_rows(call, _softmax)
    return lambda x, out: launch(x.address, out.address)


@cuda_kernel(LogSoftmax, dtypes.WIDE_REAL)
def log_softmax(call: Call) -> Run:
    launch = _by_rows(call, _log_softmax)
    return lambda x, out: launch(x.address, out.address)


@cuda_kernel(SoftmaxGrad, dtypes.WIDE_REAL)
@cuda_kernel(LogSoftmaxGrad, dtypes.WIDE_REAL)
def softmax_grad(call: Call) -> Run:
    x = call.results[0]
    if x.size == 0:
        return nothing
    program = _gradient_program(call.op.name, isinstance(call.op, LogSoftmaxGrad), x.dtype)
    length = x.shape[-1]
    launch = teams.launcher(runtime.driver_for(call), program, x.size // length, length)
    return lambda grad, x, out: launch([x.address, out.address, length, 0, 0, grad.address, 0])


@cuda_kernel(CrossEntropy, dtypes.WIDE_REAL)
def cross_entropy(call: Call) -> Run:
    each = _by_rows(call, _loss)
    if not cast("Labelled", call.op).mean:
        return lambda x, labels, out: each(x.address, out.address, labels.address)
    average, allocate = _by_rows(call, None), runtime.scratch(call, 8 * call.operands[1].size)

    def mean(x: Any, labels: Any, out: Any) -> None:
        losses = allocate()
        each(x.address, losses.address, labels.address)
        average(losses.address, out.address, labels.address)

    return mean


@cuda_kernel(CrossEntropyGrad, dtypes.WIDE_REAL)
def cross_entropy_grad(call: Call) -> Run:
    each = _by_rows(call, _loss_grad)
    if not cast("Labelled", call.op).mean:
        return lambda x, labels, grad, out: each(
            x.address, out.address, labels.address, grad.address
        )
    count, allocate = _by_rows(call, None), runtime.scratch(call, 8)

    def of_mean(x: Any, labels: Any, grad: Any, out: Any) -> None:
        counted = allocate()
        count(0, counted.address, labels.address)
        each(x.address, out.address, labels.address, grad.address, counted.address)

    return of_mean

"""Softmax, log-softmax and cross-entropy. An item is a row, which stays cached between its passes.

Each row's largest value is taken from it first, so that no exponential overflows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, cast

import numpy as np

from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import independent, interleave
from minitensor.machinery.signatures import Dense, regions, workspace
from minitensor.ops.softmax import (
    CrossEntropy,
    CrossEntropyGrad,
    Labelled,
    LogSoftmax,
    LogSoftmaxGrad,
    Softmax,
    SoftmaxGrad,
)
from minitensor.scalar_math import Scalar, by_type, exp, log
from minitensor.scalar_math.primitives import (
    bits_of,
    float32_from_bits,
    float64_from_bits,
    float_like,
    regrouped_sum,
)
from minitensor.scalar_math.reals import decay

BLOCK: int = 256  # terms that are summed in their own precision, before the sum goes to float64

Rows = Annotated[Dense, "rows", "n"]
PerRow = Annotated[Dense, "rows"]


def softmax_row(row: int, x: Rows, out: Rows) -> None:
    scaled_softmax(x[row], out[row], 1.0)


def scaled_softmax(x: Array, out: Array, factor: Scalar) -> None:
    """out = factor * exp(x - top) / sum(exp(x - top))"""
    top = largest(x)
    scale = float_like(top, factor / sum_of_exp(x, top, out))
    for i in range(len(out)):
        out[i] *= scale


def log_softmax_row(row: int, x: Rows, out: Rows, n: int) -> None:
    top = largest(x[row])
    excess = float_like(top, log(sum_of_exp(x[row], top, None)))
    for i in range(n):
        # In this order, so that a large `top` swallows nothing.
        out[row, i] = (x[row, i] - top) - excess


def softmax_grad_row(row: int, grad: Rows, y: Rows, out: Rows, n: int) -> None:
    total = np.float64(0)
    for i in range(n):
        total = regrouped_sum(total, grad[row, i] * y[row, i])
    for i in range(n):
        out[row, i] = y[row, i] * (grad[row, i] - float_like(y[row, i], total))


def log_softmax_grad_row(row: int, grad: Rows, y: Rows, out: Rows, n: int) -> None:
    total = np.float64(0)
    for i in range(n):
        total = regrouped_sum(total, grad[row, i])
    for i in range(n):
        out[row, i] = grad[row, i] - exp(y[row, i]) * float_like(y[row, i], total)


def loss_of_row(row: int, x: Rows, labels: PerRow, losses: PerRow, n: int, ignored: int) -> None:
    label = labels[row]
    if label == ignored:
        losses[row] = 0
    elif 0 <= label < n:
        top = largest(x[row])
        losses[row] = log(sum_of_exp(x[row], top, None)) - (np.float64(x[row, label]) - top)
    else:
        raise IndexError


def mean_loss(
    item: int, losses: PerRow, labels: PerRow, out: Annotated[Dense, 1], ignored: int
) -> None:
    total = np.float64(0)
    for row in range(len(losses)):
        total += losses[row]
    out[0] = total / counted(labels, ignored)


def loss_grad_rows(
    items: range, x: Rows, labels: PerRow, grads: Annotated[Dense, "losses"], out: Rows, n: int,
    ignored: int, mean: bool,
) -> None:  # fmt: skip
    """The softmax, less 1 at the label, times the row's share of the loss's gradient."""
    count = counted(labels, ignored) if mean else 1
    for row in items:
        label = labels[row]
        if label == ignored:
            out[row] = 0
        elif 0 <= label < n:
            share = grads[0 if mean else row] / count
            scaled_softmax(x[row], out[row], share)
            out[row, label] -= float_like(x[row, label], share)
        else:
            raise IndexError


def counted(labels: Array, ignored: int) -> int:
    count = 0
    for row in range(len(labels)):
        count += labels[row] != ignored
    return count


# Between a float's bits and an integer that sorts as the float does, either way.
_flip = by_type(
    int32=lambda bits: np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)),
    int64=lambda bits: bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF),
)
_from_bits = by_type(int32=float32_from_bits, int64=float64_from_bits)


def largest(x: Array) -> Scalar:
    """max(x), found among integers, since LLVM vectorises their maximum but not that of floats."""
    best = _flip(bits_of(x[0]))
    for i in range(len(x)):
        best = max(best, _flip(bits_of(x[i])))
    return _from_bits(_flip(best))


def sum_of_exp(x: Array, top: Scalar, terms: Array | None) -> Scalar:
    """sum(exp(x - top)). It keeps the terms too, if it is given a place for them."""
    total, start = np.float64(0), 0
    while start < len(x):
        total += _block_of_exp(x, top, terms, start, min(start + BLOCK, len(x)))
        start += BLOCK
    return total


def _block_of_exp(x: Array, top: Scalar, terms: Array | None, start: int, end: int) -> Scalar:
    independent()  # or the order of the sum would depend on how near the two arrays lie
    interleave()
    total = float_like(top, 0)
    for i in range(start, end):
        term = decay(x[i] - top)
        if terms is not None:
            terms[i] = term
        total = regrouped_sum(total, term)
    return total


def _by_rows(call: Call, kernel: Callable[..., None], *arrays: object, **numbers: int) -> Launch:
    x = call.operands[0]
    rows, n = math.prod(x.shape[:-1]), x.shape[-1]
    items = rows if n or isinstance(call.op, Labelled) else 0
    return Launch(kernel, items, 4 * x.size, *(arrays or regions(call)), rows=rows, n=n, **numbers)


@numba_kernel(Softmax, dtypes.WIDE_REAL)
def softmax(call: Call) -> Run:
    return job(call, _by_rows(call, softmax_row))


@numba_kernel(SoftmaxGrad, dtypes.WIDE_REAL)
def softmax_grad(call: Call) -> Run:
    return job(call, _by_rows(call, softmax_grad_row))


@numba_kernel(LogSoftmax, dtypes.WIDE_REAL)
def log_softmax(call: Call) -> Run:
    return job(call, _by_rows(call, log_softmax_row))


@numba_kernel(LogSoftmaxGrad, dtypes.WIDE_REAL)
def log_softmax_grad(call: Call) -> Run:
    return job(call, _by_rows(call, log_softmax_grad_row))


@numba_kernel(CrossEntropy, dtypes.WIDE_REAL)
def cross_entropy(call: Call) -> Run:
    op, (x, labels, out) = cast("Labelled", call.op), regions(call)
    losses = workspace(call, [labels.size], out) if op.mean else out
    each = _by_rows(call, loss_of_row, x, labels, losses, ignored=op.ignore_index)
    if not op.mean:
        return job(call, each)
    return job(call, each, Launch(mean_loss, 1, 0, losses, labels, out, op.ignore_index))


@numba_kernel(CrossEntropyGrad, dtypes.WIDE_REAL)
def cross_entropy_grad(call: Call) -> Run:
    op = cast("Labelled", call.op)
    numbers = {"losses": call.operands[2].size, "ignored": op.ignore_index, "mean": op.mean}
    return job(call, _by_rows(call, loss_grad_rows, **numbers))

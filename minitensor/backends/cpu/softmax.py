"""Softmax, log-softmax and cross-entropy. An item is a block of rows that stays in the cache.

Each row's largest value is taken from it first, so that no exponential overflows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.exponentials import SHORT, exponentials
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Dense, Scratch, regions, workspace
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
from minitensor.scalar_math.primitives import float_like, regrouped_sum

HEIGHT: int = 64  # the most rows in a block
SIZE: int = HEIGHT * SHORT  # and the most values, unless it is one row

Rows = Annotated[Dense, "rows", "n"]
PerRow = Annotated[Dense, "rows"]
Tops = Annotated[Scratch, "height"]
Totals = Annotated[Scratch, np.float64, "height"]
Room = Annotated[Scratch, SIZE]


def softmax_block(block: int, x: Rows, out: Rows, tops: Tops, totals: Totals, room: Room) -> None:
    x, out = _block_of(x, block, tops), _block_of(out, block, tops)
    exponentials(x, out, tops[: len(x)], totals[: len(x)], room)
    for row in range(len(x)):
        _scale(out[row], 1 / totals[row])


def log_softmax_block(
    block: int, x: Rows, out: Rows, tops: Tops, totals: Totals, room: Room, n: int
) -> None:
    x, out = _block_of(x, block, tops), _block_of(out, block, tops)
    _log_totals(x, tops, totals, room)
    for row in range(len(x)):
        top, excess = tops[row], float_like(tops[row], totals[row])
        for i in range(n):
            out[row, i] = (x[row, i] - top) - excess  # so that a large `top` swallows nothing


def _block_of(x: Array, block: int, tops: Array) -> Array:
    return x[block * len(tops) : (block + 1) * len(tops)]


def _scale(x: Array, factor: Scalar) -> None:
    narrow = float_like(x[0], factor)
    for i in range(len(x)):
        x[i] *= narrow


def _log_totals(x: Array, tops: Array, totals: Array, room: Array) -> None:
    exponentials(x, x[:0], tops[: len(x)], totals[: len(x)], room)
    for row in range(len(x)):
        totals[row] = log(totals[row])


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


def loss_block(
    block: int, x: Rows, labels: PerRow, losses: PerRow, tops: Tops, totals: Totals, room: Room,
    n: int, ignored: int,
) -> None:  # fmt: skip
    x, labels = _block_of(x, block, tops), _block_of(labels, block, tops)
    losses = _block_of(losses, block, tops)
    if counted(labels, ignored):
        _log_totals(x, tops, totals, room)
    for row in range(len(x)):
        if labels[row] == ignored:
            losses[row] = 0
        elif 0 <= labels[row] < n:
            losses[row] = totals[row] - (np.float64(x[row, labels[row]]) - tops[row])
        else:
            raise IndexError


def mean_loss(
    item: int, losses: PerRow, labels: PerRow, out: Annotated[Dense, 1], ignored: int
) -> None:
    total = np.float64(0)
    for row in range(len(losses)):
        total += losses[row]
    out[0] = total / counted(labels, ignored)


def loss_grad_blocks(
    blocks: range, x: Rows, labels: PerRow, grads: Annotated[Dense, "losses"], out: Rows,
    tops: Tops, totals: Totals, room: Room, n: int, height: int, ignored: int, mean: bool,
) -> None:  # fmt: skip
    """The softmax, less 1 at the label, times the row's share of the loss's gradient."""
    count = counted(labels, ignored) if mean else 1
    for block in blocks:
        own, terms = _block_of(labels, block, tops), _block_of(out, block, tops)
        if counted(own, ignored):
            exponentials(
                _block_of(x, block, tops), terms, tops[: len(own)], totals[: len(own)], room
            )
        for row in range(len(own)):
            if own[row] == ignored:
                terms[row] = 0
            elif 0 <= own[row] < n:
                share = grads[0 if mean else block * height + row] / count
                _scale(terms[row], share / totals[row])
                terms[row, own[row]] -= float_like(tops[row], share)
            else:
                raise IndexError


def counted(labels: Array, ignored: int) -> int:
    count = 0
    for row in range(len(labels)):
        count += labels[row] != ignored
    return count


def _by_rows(call: Call, kernel: Callable[..., None], *arrays: object, **numbers: int) -> Launch:
    """With a `height`, in blocks of so many."""
    x = call.operands[0]
    rows, n = math.prod(x.shape[:-1]), x.shape[-1]
    items = parts(rows, numbers.get("height", 1)) if n or isinstance(call.op, Labelled) else 0
    return Launch(kernel, items, 4 * x.size, *(arrays or regions(call)), rows=rows, n=n, **numbers)


def _by_blocks(call: Call, kernel: Callable[..., None], *arrays: object, **numbers: int) -> Launch:
    height = max(SIZE // max(call.operands[0].shape[-1], SHORT), 1)
    return _by_rows(call, kernel, *arrays, height=height, **numbers)


@numba_kernel(Softmax, dtypes.WIDE_REAL)
def softmax(call: Call) -> Run:
    return job(call, _by_blocks(call, softmax_block))


@numba_kernel(SoftmaxGrad, dtypes.WIDE_REAL)
def softmax_grad(call: Call) -> Run:
    return job(call, _by_rows(call, softmax_grad_row))


@numba_kernel(LogSoftmax, dtypes.WIDE_REAL)
def log_softmax(call: Call) -> Run:
    return job(call, _by_blocks(call, log_softmax_block))


@numba_kernel(LogSoftmaxGrad, dtypes.WIDE_REAL)
def log_softmax_grad(call: Call) -> Run:
    return job(call, _by_rows(call, log_softmax_grad_row))


@numba_kernel(CrossEntropy, dtypes.WIDE_REAL)
def cross_entropy(call: Call) -> Run:
    op, (x, labels, out) = cast("Labelled", call.op), regions(call)
    losses = workspace(call, [labels.size], out) if op.mean else out
    each = _by_blocks(call, loss_block, x, labels, losses, ignored=op.ignore_index)
    if not op.mean:
        return job(call, each)
    return job(call, each, Launch(mean_loss, 1, 0, losses, labels, out, op.ignore_index))


@numba_kernel(CrossEntropyGrad, dtypes.WIDE_REAL)
def cross_entropy_grad(call: Call) -> Run:
    op = cast("Labelled", call.op)
    numbers = {"losses": call.operands[2].size, "ignored": op.ignore_index, "mean": op.mean}
    return job(call, _by_blocks(call, loss_grad_blocks, **numbers))

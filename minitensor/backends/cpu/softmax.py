"""Kernels that work a row at a time: softmax, log-softmax and cross-entropy."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu import faults, pool
from minitensor.machinery.instructions import (
    Pointer,
    add_in_any_order,
    independent,
    interleave,
    pointer,
    words,
)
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
)
from minitensor.scalar_math.reals import decay

BLOCK: int = 256
ROWS, PER_CHUNK, LENGTH, ROW_BYTES, IGNORED, MEAN = range(6)  # the parameters


# Floats in the same order as integers, since LLVM vectorises an integer maximum but not a float's.
_flip = by_type(
    int32=lambda bits: np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)),
    int64=lambda bits: bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF),
)
_from_bits = by_type(int32=float32_from_bits, int64=float64_from_bits)


def _row(address: int, row: int, p: Pointer, zero: Scalar) -> Pointer:
    return pointer(address + row * p[ROW_BYTES], zero)


def _largest(x: Pointer, length: int) -> Scalar:
    best = _flip(bits_of(x[0]))
    for i in range(length):
        best = max(best, _flip(bits_of(x[i])))
    return _from_bits(_flip(best))


def _sum_of_exp(x: Pointer, out: Pointer, length: int, top: Scalar) -> Scalar:
    """The terms go to `out` unless it is None. Each block's are summed in their own precision."""
    total, start = np.float64(0), 0
    while start < length:
        total += _block_of_exp(x, out, start, min(start + BLOCK, length), top)
        start += BLOCK
    return total


def _block_of_exp(x: Pointer, out: Pointer, start: int, end: int, top: Scalar) -> Scalar:
    independent()  # or the order of the sum would depend on how near the two arrays lie
    interleave()
    total = float_like(top, 0)
    for i in range(start, end):
        value = decay(x[i] - top)
        if out is not None:
            out[i] = value
        total = add_in_any_order(total, value)
    return total


def _softmax(x: Pointer, out: Pointer, length: int, factor: Scalar) -> None:
    top = _largest(x, length)
    total = _sum_of_exp(x, out, length, top)
    scale = float_like(top, factor / total)
    for i in range(length):
        out[i] *= scale


def _softmax_rows(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    for row in range(first, end):
        _softmax(_row(buffers[0], row, p, zero), _row(buffers[1], row, p, zero), p[LENGTH], 1.0)
    return 0


def _log_softmax_rows(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    for row in range(first, end):
        x, out, length = _row(buffers[0], row, p, zero), _row(buffers[1], row, p, zero), p[LENGTH]
        top = _largest(x, length)
        excess = float_like(zero, log(_sum_of_exp(x, None, length, top)))
        for i in range(length):
            out[i] = (x[i] - top) - excess  # in this order, so that a large `top` swallows nothing
    return 0


def _softmax_grad_rows(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    for row in range(first, end):
        grad, y = _row(buffers[0], row, p, zero), _row(buffers[1], row, p, zero)
        out, total = _row(buffers[2], row, p, zero), np.float64(0)
        for i in range(p[LENGTH]):
            total = add_in_any_order(total, grad[i] * y[i])
        for i in range(p[LENGTH]):
            out[i] = y[i] * (grad[i] - float_like(zero, total))
    return 0


def _log_softmax_grad_rows(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    for row in range(first, end):
        grad, y = _row(buffers[0], row, p, zero), _row(buffers[1], row, p, zero)
        out, total = _row(buffers[2], row, p, zero), np.float64(0)
        for i in range(p[LENGTH]):
            total = add_in_any_order(total, grad[i])
        for i in range(p[LENGTH]):
            out[i] = grad[i] - exp(y[i]) * float_like(zero, total)
    return 0


def _loss_rows(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    losses = pointer(
        buffers[2 + p[MEAN]], zero
    )  # the result, or on the way to a mean the workspace
    for row in range(first, end):
        x, label = _row(buffers[0], row, p, zero), words(buffers[1])[row]
        if label == p[IGNORED]:
            losses[row] = zero
        elif 0 <= label < p[LENGTH]:
            top = _largest(x, p[LENGTH])
            losses[row] = log(_sum_of_exp(x, None, p[LENGTH], top)) - (np.float64(x[label]) - top)
        else:
            return 1
    return 0


def _counted(labels: Pointer, p: Pointer) -> int:
    count = 0
    for row in range(p[ROWS]):
        count += labels[row] != p[IGNORED]
    return count


def _mean_loss(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    total = np.float64(0)
    for row in range(p[ROWS]):
        total += pointer(buffers[3], zero)[row]
    pointer(buffers[2], zero)[0] = total / _counted(words(buffers[1]), p)
    return 0


def _loss_grad_rows(buffers: Pointer, p: Pointer, first: int, end: int, zero: Scalar) -> int:
    labels, grads = words(buffers[1]), pointer(buffers[2], zero)
    count = _counted(labels, p) if p[MEAN] else 1
    for row in range(first, end):
        out, label = _row(buffers[3], row, p, zero), labels[row]
        if label == p[IGNORED]:
            for i in range(p[LENGTH]):
                out[i] = zero
        elif 0 <= label < p[LENGTH]:
            share = grads[0 if p[MEAN] else row] / count
            _softmax(_row(buffers[0], row, p, zero), out, p[LENGTH], share)
            out[label] -= float_like(zero, share)
        else:
            return 1
    return 0


@functools.cache
def _kernel(do_rows: Callable[..., int], dtype: DType) -> Callable[..., int]:
    zero = dtype._numpy.type(0)

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = words(parameters)
        end = min((chunk + 1) * p[PER_CHUNK], p[ROWS])
        return do_rows(words(buffers), p, chunk * p[PER_CHUNK], end, zero)

    return kernel


def _phase(call: Call, do_rows: Callable[..., int], *, shared: bool = True) -> pool.Phase:
    op, x = call.op, call.operands[0]
    rows = math.prod(x.shape[:-1])
    chunks, per_chunk = pool.split(rows, 4 * x.size) if shared and rows else (1, rows)
    parameters = [rows, per_chunk, x.shape[-1], x.shape[-1] * x.dtype.itemsize]
    parameters += [op.ignore_index, op.mean] if isinstance(op, Labelled) else []
    return pool.Phase(_kernel(do_rows, x.dtype), chunks, parameters)


def _by_rows(call: Call, do_rows: Callable[..., int]) -> Run:
    if not call.results[0].size and not isinstance(call.op, Labelled):
        return nothing
    return faults.explained(call, pool.in_turn([_phase(call, do_rows)], 4 * call.operands[0].size))


@numba_kernel(Softmax, dtypes.WIDE_REAL)
def softmax(call: Call) -> Run:
    return _by_rows(call, _softmax_rows)


@numba_kernel(SoftmaxGrad, dtypes.WIDE_REAL)
def softmax_grad(call: Call) -> Run:
    return _by_rows(call, _softmax_grad_rows)


@numba_kernel(LogSoftmax, dtypes.WIDE_REAL)
def log_softmax(call: Call) -> Run:
    return _by_rows(call, _log_softmax_rows)


@numba_kernel(LogSoftmaxGrad, dtypes.WIDE_REAL)
def log_softmax_grad(call: Call) -> Run:
    return _by_rows(call, _log_softmax_grad_rows)


@numba_kernel(CrossEntropy, dtypes.WIDE_REAL)
def cross_entropy(call: Call) -> Run:
    if not cast("Labelled", call.op).mean:
        return _by_rows(call, _loss_rows)
    logits, labels = call.operands
    phases = [_phase(call, _loss_rows), _phase(call, _mean_loss, shared=False)]
    return faults.explained(call, pool.in_turn(phases, 4 * logits.size, 8 * labels.size))


@numba_kernel(CrossEntropyGrad, dtypes.WIDE_REAL)
def cross_entropy_grad(call: Call) -> Run:
    return _by_rows(call, _loss_grad_rows)

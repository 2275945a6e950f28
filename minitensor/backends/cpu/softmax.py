"""Kernels that work a row at a time: softmax, log-softmax and cross-entropy."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from minitensor.backends.cpu import faults, pool
from minitensor.backends.cpu.instructions import Pointer, add_in_any_order, pointer, words
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.ops.softmax import CrossEntropy, CrossEntropyGrad, LogSoftmax, Softmax
from minitensor.scalar_math import Scalar, by_type, exp, log
from minitensor.scalar_math.primitives import bits_of, float32_from_bits, float64_from_bits

_FLOATS = frozenset({dtypes.float32, dtypes.float64})

# Floats in the same order as integers, since LLVM vectorises an integer maximum but not a float's.
_flip = by_type(
    int32=lambda bits: np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)),
    int64=lambda bits: bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF),
)
_from_bits = by_type(int32=float32_from_bits, int64=float64_from_bits)
_like = by_type(float32=lambda _, x: np.float32(x), float64=lambda _, x: np.float64(x))


def _largest(x: Pointer, length: int) -> Scalar:
    best = _flip(bits_of(x[0]))
    for i in range(length):
        best = max(best, _flip(bits_of(x[i])))
    return _from_bits(_flip(best))


def _sum_of_exp(x: Pointer, length: int, top: Scalar) -> Scalar:
    total = np.float64(0)
    for i in range(length):
        total = add_in_any_order(total, exp(x[i] - top))
    return total


def _softmax(x: Pointer, out: Pointer, length: int, factor: Scalar) -> None:
    top, total = _largest(x, length), np.float64(0)
    for i in range(length):
        value = exp(x[i] - top)
        out[i] = value
        total = add_in_any_order(total, value)
    scale = _like(top, factor / total)
    for i in range(length):
        out[i] *= scale


def _softmax_row(buffers: Pointer, row: int, length: int, ignored: int, zero: Scalar) -> int:
    start = row * length * _size(zero)
    _softmax(pointer(buffers[0] + start, zero), pointer(buffers[1] + start, zero), length, 1.0)
    return 0


def _log_softmax_row(buffers: Pointer, row: int, length: int, ignored: int, zero: Scalar) -> int:
    start = row * length * _size(zero)
    x, out = pointer(buffers[0] + start, zero), pointer(buffers[1] + start, zero)
    top = _largest(x, length)
    excess = _like(zero, log(_sum_of_exp(x, length, top)))
    for i in range(length):
        out[i] = (x[i] - top) - excess  # in this order, so that a large `top` swallows nothing
    return 0


def _loss_row(buffers: Pointer, row: int, length: int, ignored: int, zero: Scalar) -> int:
    x = pointer(buffers[0] + row * length * _size(zero), zero)
    label, losses, counted = (
        words(buffers[1])[row],
        pointer(buffers[2], zero),
        pointer(buffers[3], np.uint8(0)),
    )
    losses[row], counted[row] = zero, label != ignored
    if label == ignored:
        return 0
    if not 0 <= label < length:
        return 1
    top = _largest(x, length)
    losses[row] = log(_sum_of_exp(x, length, top)) - (np.float64(x[label]) - top)
    return 0


def _loss_grad_row(buffers: Pointer, row: int, length: int, ignored: int, zero: Scalar) -> int:
    start = row * length * _size(zero)
    x, out = pointer(buffers[0] + start, zero), pointer(buffers[3] + start, zero)
    label, grad = words(buffers[1])[row], pointer(buffers[2], zero)[row]
    if label == ignored:
        for i in range(length):
            out[i] = zero
        return 0
    if not 0 <= label < length:
        return 1
    _softmax(x, out, length, grad)
    out[label] -= grad
    return 0


_size = by_type(float32=lambda _: 4, float64=lambda _: 8)


@functools.cache
def _kernel(do_row: Callable[..., int], dtype: DType) -> Callable[..., int]:
    zero = dtype._numpy.type(0)

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = words(parameters)
        rows, per_chunk, length, ignored = p[0], p[1], p[2], p[3]
        status = 0
        for row in range(chunk * per_chunk, min((chunk + 1) * per_chunk, rows)):
            status |= do_row(words(buffers), row, length, ignored, zero)
        return status

    return kernel


def _by_rows(call: Call, do_row: Callable[..., int], ignored: int = 0) -> Run:
    x = call.operands[0]
    if call.results[0].size == 0:
        return pool.nothing
    rows, work = math.prod(x.shape[:-1]), 4 * x.size
    chunks, per_chunk = pool.split(rows, work)
    parameters = [rows, per_chunk, x.shape[-1], ignored]
    return faults.explained(call, pool.job(_kernel(do_row, x.dtype), chunks, parameters, work))


@numba_kernel(Softmax, _FLOATS)
def softmax(call: Call) -> Run:
    return _by_rows(call, _softmax_row)


@numba_kernel(LogSoftmax, _FLOATS)
def log_softmax(call: Call) -> Run:
    return _by_rows(call, _log_softmax_row)


@numba_kernel(CrossEntropy, _FLOATS)
def cross_entropy(call: Call) -> Run:
    return _by_rows(call, _loss_row, cast("Any", call.op).ignore_index)


@numba_kernel(CrossEntropyGrad, _FLOATS)
def cross_entropy_grad(call: Call) -> Run:
    return _by_rows(call, _loss_grad_row, cast("Any", call.op).ignore_index)

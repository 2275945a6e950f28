"""Pooling: a thread for each result.

A gradient's thread visits the windows that cover its element, so it needs no atomics and is the
same on every run.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from minitensor.backends.cuda import teams
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import OWN, Program, divided, each_element, index_type
from minitensor.machinery.instructions import Pointer, pointer, quotient
from minitensor.ops.pooling import AveragePool, MaxPool, MaxPoolGrad, Pool
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float_like

# The parameters. ROWS and COLUMNS are each followed by the other fields of a Windows.
SIZE, X, OUT, PLACES, HEIGHT, WIDTH, COUNTS_PADDING, DIVISOR, ROWS = range(OWN, OWN + 9)
LENGTH, NUMBER, KERNEL, STRIDE, PADDING, DILATION, _FIELDS = range(7)
COLUMNS, END = ROWS + _FIELDS, ROWS + 2 * _FIELDS

_PLACE = np.int32(0)


def _window(p: Pointer, axis: int, window: int) -> tuple[int, int]:
    """The start and stop of `Windows.places`."""
    length, number, dilation = p[axis + LENGTH], p[axis + NUMBER], p[axis + DILATION]
    if p[axis + KERNEL] == 0:
        return quotient(window * length, number), quotient((window + 1) * length - 1, number) + 1
    start = window * p[axis + STRIDE] - p[axis + PADDING]
    stop = min(start + p[axis + KERNEL] * dilation, length)
    while start < 0:
        start += dilation
    return start, stop


def _covering(p: Pointer, axis: int, position: int) -> tuple[int, int]:
    """The start and stop of the windows that span a position."""
    length, number, stride = p[axis + LENGTH], p[axis + NUMBER], p[axis + STRIDE]
    if p[axis + KERNEL] == 0:
        scaled = position * number
        return quotient(scaled, length), quotient(scaled + number + length - 1, length)
    padded, reach = position + p[axis + PADDING], (p[axis + KERNEL] - 1) * p[axis + DILATION]
    first = quotient(max(padded - reach, 0) + stride - 1, stride)
    return first, min(quotient(padded, stride) + 1, number)


def _size(p: Pointer, axis: int, window: int) -> int:
    if p[COUNTS_PADDING]:
        room = p[axis + LENGTH] + 2 * p[axis + PADDING] - window * p[axis + STRIDE]
        size: int = min(p[axis + KERNEL], room)
        return size
    start, stop = _window(p, axis, window)
    return stop - start


def _divisor(p: Pointer, row: int, column: int, zero: Scalar) -> Scalar:
    given = p[DIVISOR]
    return float_like(zero, given if given else _size(p, ROWS, row) * _size(p, COLUMNS, column))


def _largest(p: Pointer, i: int, plane: int, row: int, column: int, zero: Scalar) -> None:
    (top, bottom), (left, right) = _window(p, ROWS, row), _window(p, COLUMNS, column)
    x, width = pointer(p[X], zero), p[COLUMNS + LENGTH]
    first, best, found = plane * p[ROWS + LENGTH] * width, -math.inf, top * width + left
    while top < bottom:
        place = top * width + left
        while place < top * width + right:
            value = x[first + place]
            if value > best or value != value:
                best, found = value, place
            place += p[COLUMNS + DILATION]
        top += p[ROWS + DILATION]
    pointer(p[OUT], zero)[i], pointer(p[PLACES], _PLACE)[i] = best, found


def _largest_grad(p: Pointer, i: int, plane: int, row: int, column: int, zero: Scalar) -> None:
    (top, bottom), (left, right) = _covering(p, ROWS, row), _covering(p, COLUMNS, column)
    total = zero
    for r in range(top, bottom):
        first = (plane * p[ROWS + NUMBER] + r) * p[COLUMNS + NUMBER]
        for window in range(first + left, first + right):
            if pointer(p[PLACES], _PLACE)[window] == row * p[WIDTH] + column:
                total += pointer(p[X], zero)[window]
    pointer(p[OUT], zero)[i] = total


def _average(p: Pointer, i: int, plane: int, row: int, column: int, zero: Scalar) -> None:
    (top, bottom), (left, right) = _window(p, ROWS, row), _window(p, COLUMNS, column)
    total = excess = zero
    for r in range(top, bottom):
        first = (plane * p[ROWS + LENGTH] + r) * p[COLUMNS + LENGTH]
        for place in range(first + left, first + right):
            total, excess = teams.add_carefully(total, excess, pointer(p[X], zero)[place])
    pointer(p[OUT], zero)[i] = total / _divisor(p, row, column, zero)


def _spread(p: Pointer, i: int, plane: int, row: int, column: int, zero: Scalar) -> None:
    (top, bottom), (left, right) = _covering(p, ROWS, row), _covering(p, COLUMNS, column)
    total = excess = zero
    for r in range(top, bottom):
        first = (plane * p[ROWS + NUMBER] + r) * p[COLUMNS + NUMBER]
        for c in range(left, right):
            share = pointer(p[X], zero)[first + c] / _divisor(p, r, c, zero)
            total, excess = teams.add_carefully(total, excess, share)
    pointer(p[OUT], zero)[i] = total


@functools.cache
def _program(name: str, write: Callable[..., None], dtype: DType, index: Any) -> Program:
    zero, example = dtype._numpy.type(0), index(0)

    def element(p: Pointer, i: int) -> None:
        line = divided(i, p[WIDTH], example)
        plane = divided(line, p[HEIGHT], example)
        write(p, i, np.int64(plane), line - plane * p[HEIGHT], i - line * p[WIDTH], zero)

    return each_element(name, END - OWN, element)


def _launcher(call: Call, write: Callable[..., None], *divisor: int) -> Run:
    """`launch(x, out, places)`."""
    op, out, driver = cast("Pool", call.op), call.results[0], runtime.driver_for(call)
    if out.size == 0:
        return nothing
    program = _program(op.name, write, out.dtype, index_type(out.size))
    launch = driver.launcher(program, driver.spread(out.size))
    fixed = [*out.shape[-2:], *(divisor or (0, 0)), *op.rows, *op.columns]
    return lambda x, y, places=None: launch(
        [out.size, x.address, y.address, places.address if places is not None else 0, *fixed]
    )


@cuda_kernel(MaxPool, dtypes.WIDE_REAL)
def max_pool(call: Call) -> Run:
    return _launcher(call, _largest)


@cuda_kernel(MaxPoolGrad, dtypes.WIDE_REAL)
def max_pool_grad(call: Call) -> Run:
    launch = _launcher(call, _largest_grad)
    return lambda grad, places, out: launch(grad, out, places)


@cuda_kernel(AveragePool, dtypes.WIDE_REAL)
def average_pool(call: Call) -> Run:
    op = cast("AveragePool", call.op)
    return _launcher(call, _spread if op.spreads else _average, op.counts_padding, op.divisor)

"""Gather and scatter.

Checking an index cannot stop the host, which has moved on. So a bad one is reported for the next
synchronisation and replaced by -1, which gather and scatter pass over.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda.elementwise import mapped
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Spec, dense_strides
from minitensor.machinery.cuda import program as parts
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import ITEMS, OWN, THREADS, Program, offset
from minitensor.machinery.instructions import Pointer, pointer, words
from minitensor.ops.gathering import CheckIndex, Gather, Lookup, Scatter
from minitensor.ops.losses import CheckLabel
from minitensor.scalar_math import Scalar

# The parameters. Each index's address and its steps in X and in CLAIMS follow, and then the table.
X, VALUES, CLAIMS, PASS, SIZE, INDICES = range(OWN, OWN + 6)
FORGET, CLAIM, WRITE = range(3)


@functools.cache
def _checker(kind: int) -> Callable[..., Scalar]:
    def check(p: Pointer, index: Scalar, length: Scalar) -> Scalar:
        position: Scalar = np.int64(index)
        if position >= length or position < (0 if kind == parts.BAD_UNSIGNED_INDEX else -length):
            parts.report(p, kind, position, length)
            return -1
        return position + length if position < 0 else position

    return check


@cuda_kernel(CheckIndex)
def check_index(call: Call) -> Run:
    kind = parts.BAD_UNSIGNED_INDEX if call.dtype is dtypes.uint64 else parts.BAD_INDEX
    return mapped(call, _checker(kind), reports=True)


def _check_label(p: Pointer, label: Scalar, classes: Scalar, ignored: Scalar) -> Scalar:
    if label != ignored and not 0 <= label < classes:
        parts.report(p, parts.BAD_LABEL, label, classes)
        return 0
    return 0 if label == ignored else np.int64(label)


@cuda_kernel(CheckLabel)
def check_label(call: Call) -> Run:
    return mapped(call, _check_label, reports=True)


def _read(
    p: Pointer, place: int, claim: int, value: int, count: int, zero: Scalar, size: int
) -> None:
    pointer(p[VALUES], zero)[value] = pointer(p[X], zero)[place] if claim >= 0 else zero


def _add(
    p: Pointer, place: int, claim: int, value: int, count: int, zero: Scalar, size: int
) -> None:
    if claim >= 0:
        parts.add_atomically(p[X] + place * size, pointer(p[VALUES], zero)[value])


def _write(
    p: Pointer, place: int, claim: int, value: int, count: int, zero: Scalar, size: int
) -> None:
    """In three passes, so that of several writes to one element the last wins, as on the CPU."""
    if claim < 0:
        return
    if p[PASS] == FORGET:
        words(p[CLAIMS])[claim] = 0
    elif p[PASS] == CLAIM:
        parts.raise_atomically(p[CLAIMS] + 8 * claim, count)
    elif words(p[CLAIMS])[claim] == count:
        pointer(p[X], zero)[place] = pointer(p[VALUES], zero)[value]


@functools.cache
def _program(move: Callable[..., None], dtype: DType, indices: int, rank: int) -> Program:
    zero = layout.codec(dtype).stored if move is _add else layout.copied_as(dtype.itemsize)
    size, table = dtype.itemsize, INDICES + 3 * indices

    def step(p: Pointer, thread: int, item: int, number: int, shared: int, kept: Pointer) -> None:
        for i in range(item * p[THREADS] + thread, p[SIZE], p[ITEMS] * p[THREADS]):
            # Where the element lies in X, and its number in row-major order.
            place, claim, good = offset(p, table, rank, 0, i), offset(p, table, rank, 1, i), True
            for k in range(indices):
                index = words(p[INDICES + 3 * k])[offset(p, table, rank, 3 + k, i)]
                place += index * p[INDICES + 3 * k + 1]
                claim += index * p[INDICES + 3 * k + 2]
                good &= index >= 0
            move(p, place, claim if good else -1, offset(p, table, rank, 2, i), i, zero, size)

    name = {_read: "gather", _add: "scatter_add", _write: "scatter"}[move]
    return Program(name, step, table - OWN + rank * (4 + indices))


def _lookup(call: Call, move: Callable[..., None], x: Spec, values: Spec, *indices: Spec) -> Run:
    """`launch(x, values, indices, claims, pass)`."""
    op, driver = cast("Lookup", call.op), runtime.driver_for(call)
    shape = op.selection(x.shape, [index.shape for index in indices])
    size = math.prod(shape)
    if size == 0:
        return nothing
    in_x = [[step // x.dtype.itemsize for step in x.strides], dense_strides(x.shape, 1)]
    steps = [[0 if axis is None else row[axis] for axis in op.walks] for row in in_x]
    steps += [
        [s // a.dtype.itemsize for s in a.broadcast_strides(shape)] for a in (values, *indices)
    ]
    loops = parts.padded(layout.merged(layout.loops_over(shape, *steps)), len(steps))
    table = parts.table(loops)
    launch = driver.launcher(_program(move, x.dtype, len(indices), len(loops)), driver.spread(size))

    def run(x: Any, values: Any, indices: Any, claims: int = 0, which: int = 0) -> None:
        own = [x.address, values.address, claims, which, size]
        for index, axis in zip(indices, op.picks, strict=True):
            own += [index.address, in_x[0][axis], in_x[1][axis]]
        launch(own + table)

    return run


@cuda_kernel(Gather)
def gather(call: Call) -> Run:
    launch = _lookup(call, _read, call.operands[0], call.results[0], *call.operands[1:])
    return lambda x, *rest: launch(x, rest[-1], rest[:-1])


@cuda_kernel(Scatter)
def scatter(call: Call) -> Run:
    """Sums are atomic, so floats at a repeated index add up in no fixed order."""
    if cast("Scatter", call.op).add:
        add = _lookup(call, _add, *call.operands)
        return lambda x, values, *rest: add(x, values, rest[:-1])
    write = _lookup(call, _write, *call.operands)
    allocate = runtime.scratch(call, 8 * call.operands[0].size)

    def run(x: Any, values: Any, *rest: Any) -> None:
        claims = allocate()
        for which in (FORGET, CLAIM, WRITE):
            write(x, values, rest[:-1], claims.address, which)

    return run

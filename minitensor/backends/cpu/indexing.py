"""Gather and scatter. Their indices have been checked already, by `CheckIndex`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import cast

from minitensor.backends import layout
from minitensor.backends.layout import offset
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Spec
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import Pointer, pointer, words
from minitensor.ops.gathering import Gather, Lookup, Scatter

WIDTH: int = 4096  # elements of a row that are handled at a time

# The parameters: a header, then an entry for the indexed tensor, the values, and each index.
ITEMS, PER_CHUNK, COLUMNS, ARRAYS, ENTRY_BYTES, HEADER = range(6)
BUFFER, COLUMN_STEP, PICKED_STEP, OUTER = range(4)


def _read(x: Pointer, i: int, values: Pointer, j: int) -> None:
    values[j] = x[i]


def _write(x: Pointer, i: int, values: Pointer, j: int) -> None:
    x[i] = values[j]


def _add(x: Pointer, i: int, values: Pointer, j: int) -> None:
    x[i] += values[j]


@numba_kernel(Gather)
def gather(call: Call) -> Run:
    x, *indices = call.operands
    buffers = [0, len(call.operands), *range(1, len(call.operands))]
    kernel = _kernel(_read, x.dtype)
    return _job(call, kernel, [x, call.results[0], *indices], buffers, shared=True)


@numba_kernel(Scatter)
def scatter(call: Call) -> Run:
    """One thread writes in row-major order, so the last write wins and sums are repeatable."""
    kernel = _kernel(_add if cast("Scatter", call.op).add else _write, call.dtype)
    return _job(call, kernel, list(call.operands), list(range(len(call.operands))), shared=False)


def _job(
    call: Call, kernel: Callable[..., int], arrays: list[Spec], buffers: list[int], *, shared: bool
) -> Run:
    op, (x, *others) = cast("Lookup", call.op), arrays
    shape = op.selection(x.shape, [index.shape for index in others[1:]])
    size = math.prod(shape)
    if size == 0:
        return nothing
    strides = [[0 if axis is None else x.strides[axis] for axis in op.walks]]
    strides += [list(array.broadcast_strides(shape)) for array in others]
    steps = [[s // a.dtype.itemsize for s in row] for row, a in zip(strides, arrays, strict=True)]
    outer = layout.merged(layout.loops_over(shape, *steps))
    columns = layout.pop_inner(outer, len(arrays))
    picked = [0, 0, *(x.strides[axis] // x.dtype.itemsize for axis in op.picks)]
    entries = [
        [buffers[i], columns.steps[i], picked[i], *layout.table(outer, i)]
        for i in range(len(arrays))
    ]
    items = size // columns.length * -(-columns.length // WIDTH)
    chunks, per_chunk = pool.split(items, size if shared else 0)
    header = [items, per_chunk, columns.length, len(arrays), 8 * len(entries[0])]
    return pool.job(kernel, chunks, header + [word for entry in entries for word in entry], size)


def _row_start(entry: int, row: int, column: int) -> int:
    start: int = offset(entry + 8 * OUTER, row) + column * words(entry)[COLUMN_STEP]
    return start


@functools.cache
def _kernel(move: Callable[..., None], dtype: DType) -> Callable[..., int]:
    stored = layout.codec(dtype).stored if move is _add else layout.copied_as(dtype.itemsize)

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, places = words(parameters), words(scratch)
        x_entry = parameters + 8 * HEADER
        values_entry = x_entry + p[ENTRY_BYTES]
        x = pointer(words(buffers)[words(x_entry)[BUFFER]], stored)
        values = pointer(words(buffers)[words(values_entry)[BUFFER]], stored)
        x_step, values_step = words(x_entry)[COLUMN_STEP], words(values_entry)[COLUMN_STEP]
        tiles = (p[COLUMNS] + WIDTH - 1) // WIDTH
        for item in range(chunk * p[PER_CHUNK], min((chunk + 1) * p[PER_CHUNK], p[ITEMS])):
            row, column = item // tiles, item % tiles * WIDTH
            count = min(WIDTH, p[COLUMNS] - column)
            i, j = _row_start(x_entry, row, column), _row_start(values_entry, row, column)
            scattered = False
            for array in range(2, p[ARRAYS]):
                where = x_entry + array * p[ENTRY_BYTES]
                entry = words(where)
                index = words(words(buffers)[entry[BUFFER]] + 8 * _row_start(where, row, column))
                step, picked = entry[COLUMN_STEP], entry[PICKED_STEP]
                if step == 0:  # one index for the whole row, as in an embedding
                    i += index[0] * picked
                    continue
                for c in range(count):
                    places[c] = (places[c] if scattered else 0) + index[c * step] * picked
                scattered = True
            if scattered:
                for c in range(count):
                    move(x, i + c * x_step + places[c], values, j + c * values_step)
            else:
                for c in range(count):
                    move(x, i + c * x_step, values, j + c * values_step)
        return 0

    return kernel

"""Embeddings. The gradient lists each row's uses first, so that threads can take rows apart."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, cast

from minitensor.backends import layout
from minitensor.backends.cpu.copying import clear, copier
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu import faults, pool
from minitensor.machinery.instructions import inside, pointer, words
from minitensor.ops.embedding import Embedding, EmbeddingGrad, Rows


class Parameters(NamedTuple):
    per_chunk: int
    ids: int
    rows: int
    width: int
    frozen: int
    row_step: int = 0  # in the table, in bytes
    column_step: int = 0


_read = layout.reader(Parameters)


@numba_kernel(Embedding, dtypes.REAL)
def embedding(call: Call) -> Run:
    (table, ids), (out,) = call.operands, call.results
    chunks, per_chunk = pool.split(max(ids.size, 1), out.size)
    p = Parameters(per_chunk, ids.size, table.shape[0], table.shape[1], -1, *table.strides)
    return faults.explained(
        call, pool.job(_lookup_kernel(table.dtype.itemsize), chunks, p, out.size)
    )


@functools.cache
def _lookup_kernel(size: int) -> Callable[..., int]:
    copy = copier(size)

    def look_up(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, arrays = _read(parameters), words(buffers)
        for i in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.ids)):
            row = words(arrays[1])[i]
            if not 0 <= row < p.rows:
                return 1
            copy(
                arrays[2] + i * p.width * size,
                0,
                size,
                arrays[0] + row * p.row_step,
                0,
                p.column_step,
                1,
                p.width,
            )
        return 0

    return look_up


@numba_kernel(EmbeddingGrad, dtypes.REAL)
def embedding_grad(call: Call) -> Run:
    op, (grad, ids), (out,) = cast("Rows", call.op), call.operands, call.results
    chunks, per_chunk = pool.split(max(op.rows, 1), grad.size + out.size)
    p = Parameters(per_chunk, ids.size, op.rows, out.shape[1], op.frozen)
    phases = [
        pool.Phase(_list_uses, 1, p),
        pool.Phase(_sum_kernel(out.dtype), chunks, p, 8 * p.width),
    ]
    return faults.explained(
        call, pool.in_turn(phases, grad.size + out.size, 8 * (op.rows + ids.size) + 8)
    )


def _list_uses(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
    """The workspace gets each row's first use, and then for each use the next; -1 for none."""
    p, ids, uses = _read(parameters), words(words(buffers)[1]), words(words(buffers)[3])
    for row in range(p.rows):
        uses[row] = -1
    for i in range(p.ids - 1, -1, -1):
        if not 0 <= ids[i] < p.rows:
            return 1
        if ids[i] != p.frozen:
            uses[p.rows + i], uses[ids[i]] = uses[ids[i]], i
    return 0


@functools.cache
def _sum_kernel(dtype: DType) -> Callable[..., int]:
    (stored, load, store), size = layout.codec(dtype), dtype.itemsize

    def sum_uses(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, uses, totals = _read(parameters), words(words(buffers)[3]), pointer(scratch, 0.0)
        for row in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.rows)):
            use, out = uses[row], words(buffers)[2] + row * p.width * size
            if use < 0:
                clear(out, p.width * size)
                continue
            clear(scratch, 8 * p.width)
            while use >= 0:
                grad = inside(buffers, 0, use * p.width, stored)
                for j in range(p.width):
                    totals[j] += load(grad[j])
                use = uses[p.rows + use]
            for j in range(p.width):
                pointer(out, stored)[j] = store(totals[j])
        return 0

    return sum_uses

"""Embeddings. The gradient lists each row's uses first, so that threads can take rows apart."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.backends.cpu.copying import copy
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.signatures import Dense, Scratch, Strided, regions, workspace
from minitensor.ops.embedding import Embedding, EmbeddingGrad, Rows

PerUse = Annotated[Dense, "uses"]
PerRow = Annotated[Dense, "rows"]
Vectors = Annotated[Dense, "uses", "width"]


def look_up(
    use: int, table: Annotated[Strided, "rows", "width"], ids: PerUse, out: Vectors
) -> None:
    if not 0 <= ids[use] < len(table):
        raise IndexError
    copy(out[use, None], table[ids[use], None])


def list_uses(item: int, ids: PerUse, first: PerRow, following: PerUse, frozen: int) -> None:
    """A linked list for each row: its first use, and for each use the next. -1 ends a list."""
    first[:] = -1
    for use in range(len(ids) - 1, -1, -1):
        if not 0 <= ids[use] < len(first):
            raise IndexError
        if ids[use] != frozen:
            following[use], first[ids[use]] = first[ids[use]], use


@functools.cache
def _summer(dtype: DType) -> Callable[..., None]:
    load, store = codec(dtype)

    def sum_uses(
        row: int, grad: Vectors, first: PerRow, following: PerUse,
        out: Annotated[Dense, "rows", "width"], totals: Annotated[Scratch, np.float64, "width"],
    ) -> None:  # fmt: skip
        use = first[row]
        if use < 0:
            out[row] = 0
            return
        totals[:] = 0
        while use >= 0:
            for j in range(len(totals)):
                totals[j] += load(grad[use, j])
            use = following[use]
        for j in range(len(totals)):
            out[row, j] = store(totals[j])

    return sum_uses


@numba_kernel(Embedding, dtypes.REAL)
def embedding(call: Call) -> Run:
    table, ids, out = regions(call)
    arrays = table.as_bits(), ids, out.as_bits()
    return job(call, Launch(look_up, ids.size, out.size, *arrays, uses=ids.size))


@numba_kernel(EmbeddingGrad, dtypes.REAL)
def embedding_grad(call: Call) -> Run:
    op, (grad, ids, out) = cast("Rows", call.op), regions(call)
    first = workspace(call, [op.rows], np.int64)
    following = workspace(call, [ids.size], np.int64, after=first)
    arrays = grad.view([ids.size, out.shape[1]]), first, following, out
    listing = Launch(list_uses, 1, 0, ids.view([ids.size]), first, following, op.frozen)
    return job(call, listing, Launch(_summer(call.dtype), op.rows, grad.size + out.size, *arrays))

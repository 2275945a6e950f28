"""Embedding: a thread for each feature of each id. A bad id is reported, and never followed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.backends.cuda.indexing import fill
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.machinery.cuda.intrinsics import BAD_ID, BLOCK, Faults, atomic_add, report
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops.casting import Cast
from minitensor.ops.embedding import Embedding, EmbeddingGrad, Rows

FEW: int = 1024  # as many terms as may be added one by one in float32


@functools.cache
def _kernel(dtype: DType, adds: bool) -> Callable[..., None]:
    load = codec(dtype).load

    def look_up(
        block: int, thread: int, table: Annotated[Strided, "rows", "features"],
        ids: Annotated[Dense, "count"], values: Annotated[Dense, "count", "features"], frozen: int,
        faults: Faults,
    ) -> None:  # fmt: skip
        """Read the table into the values; or, for the gradient, add the values to it."""
        rows, features = table.shape
        i, feature = unravel(block * BLOCK + thread, (len(ids), max(features, 1)))
        if i >= len(ids):
            return
        row, good = ids[i], 0 <= ids[i] < rows
        if not good:
            report(faults, BAD_ID, row, rows)
        if adds:
            if features and good and row != frozen:
                atomic_add(table, (row, feature), load(values[i, feature]))
        elif features:
            values[i, feature] = table[row, feature] if good else np.uint8(0)

    return look_up


def _look_up(job: Job, table: Region, values: Region, adds: bool) -> Job:
    ids, frozen = job.arrays[1].view((job.arrays[1].size,)), cast("Rows", job.call.op).frozen
    count = ids.size * max(table.shape[1], 1)
    return job.each(_kernel(job.call.dtype, adds), count, table, ids, values, frozen, job.faults)


@cuda_kernel(Embedding, dtypes.REAL)
def embedding(call: Call) -> Run:
    job = Job(call)
    return _look_up(job, job.arrays[0], job.arrays[2], adds=False)


@cuda_kernel(EmbeddingGrad, dtypes.REAL)
def embedding_grad(call: Call) -> Run:
    """Sums are atomic, so the gradients of a repeated id add up in no fixed order."""
    job = Job(call)
    grad, ids, out = job.arrays
    wide = dtypes.float64 if ids.size > FEW else dtypes.compute_dtype(call.dtype)
    sums = out if wide is call.dtype else job.scratch(out.shape, wide)
    fill(job, sums, 0)
    _look_up(job, sums, grad, adds=True)
    return job if sums is out else job.apply(Cast(call.dtype), sums, out=out)

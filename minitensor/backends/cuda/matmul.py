"""Matmul: through cuBLAS where it is installed and has the dtype, and otherwise in shared tiles."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.codecs import codec
from minitensor.backends.cuda.copying import assign
from minitensor.backends.cuda.tile import EDGE, Slabs, add_product, lies_down, span_of
from minitensor.backends.layout import batched, transposed
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cuda import blas, runtime
from minitensor.machinery.cuda.intrinsics import read_or_zero, registers
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.cuda.trials import Sample, tried_kernel
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops.matmul import Matmul
from minitensor.scalar_math import Scalar


def _held(dtype: DType) -> Any:
    return dtypes.compute_dtype(dtype)._numpy.type if dtype in dtypes.FLOATING else np.int64


@functools.cache
def _kernel(dtype: DType) -> Callable[..., None]:
    (load, store), held = codec(dtype), _held(dtype)
    span = span_of(held)

    def read(x: Array, index: tuple[int, int]) -> Scalar:
        return held(load(read_or_zero(x, index)))

    def matmul(
        block: int, thread: int, a: Annotated[Strided, "*batch", "m", "k"],
        b_transposed: Annotated[Strided, "*batch", "n", "k"], bias: Annotated[Strided, "n"],
        c: Annotated[Dense, "*batch", "m", "n"], slabs: Slabs, batch: tuple[int, ...],
    ) -> None:  # fmt: skip
        """A block takes a tile of c."""
        m, n, side = c.shape[-2], c.shape[-1], span * EDGE
        matrix, down, across = unravel(block, (0, parts(m, side), parts(n, side)))
        at, top, left = unravel(matrix, batch), down * side, across * side
        rows, columns, sums = a[at][top:], b_transposed[at][left:], registers(slabs, span, span)
        first, second = (read, rows, lies_down(rows)), (read, columns, lies_down(columns))
        add_product(sums, first, second, range(a.shape[-1]), thread, slabs, False)
        for r in range(span):
            for e in range(span):
                row, column = top + (thread >> 4) + r * EDGE, left + (thread & 15) + e * EDGE
                if row < m and column < n:
                    c[at][row, column] = store(sums[r, e] + held(load(bias[column])))

    return matmul


def _factors(job: Job) -> list[Region]:
    """Both factors as they are multiplied, and broadcast over the result's batch axes."""
    op, (a, b, *_, c) = cast("Matmul", job.call.op), job.arrays
    a, b = transposed(a) if op.transpose_a else a, transposed(b) if op.transpose_b else b
    return batched(c.shape[:-2], 1, a, b)


@cuda_kernel(Matmul)
def tiled_matmul(call: Call) -> Run:
    job, held = Job(call), _held(call.dtype)
    (a, b), (*bias, c), span = _factors(job), job.arrays[2:], span_of(held)
    (*batch, m, n), side = c.shape, span * EDGE
    blocks = math.prod(batch) * parts(m, side) * parts(n, side)
    given = a, transposed(b), bias[0] if bias else job.zeros((n,), c), c, held
    return job.launch(_kernel(call.dtype), blocks, *given, span=span)


def _suits_cublas(call: Call) -> bool:
    """cuBLAS counts in 32 bits, and an empty sum is left to the tiles."""
    job, (*batch, m, n) = Job(call), call.results[0].shape
    sizes = math.prod(batch), m, n, _factors(job)[0].shape[-1]
    return all(0 < size < 2**31 for size in sizes) and job.driver.blas is not None


def _described(job: Job, x: Region) -> tuple[Region, blas.Factor]:
    """A factor, or a copy of it if cuBLAS cannot describe its layout."""
    batch = layout.padded(layout.merged(layout.loops_over(x.shape[:-2], x.steps)), 1)
    factor = blas.factor(x.shape[-2], x.shape[-1], x.steps[-2], x.steps[-1], batch[0].steps[0])
    if factor and len(batch) == 1:
        return x, factor
    assign(job, copy := job.scratch(x.shape, job.call.dtype), x)
    return _described(job, copy)


def _uses_tf32(call: Call) -> bool:
    return runtime.tf32.matmul and dtypes.real_dtype(call.dtype) is dtypes.float32


def _sample(call: Call) -> Sample:
    """No two sizes are alike, and all are such as tensor cores take."""
    coarsest = dtypes.float16 if _uses_tf32(call) else None
    return Sample(Matmul(False, True), ((2, 48, 64), (2, 32, 64)), coarsest)


@tried_kernel(Matmul, frozenset(blas.DATA_TYPES), _suits_cublas, _sample)
def cublas_matmul(call: Call) -> Run:
    job = Job(call)
    (left, a), (right, b) = (_described(job, x) for x in _factors(job))
    *bias, c = job.arrays[2:]
    (*batch, m, n), k = c.shape, left.shape[-1]
    count = math.prod(batch)
    stacked = a.operation == blas.CUBLAS_OP_N and a.batch_step == m * a.leading and not b.batch_step
    if stacked and count * m < 2**31:  # a stack that meets one matrix is one tall matrix
        count, m = 1, count * m
    if bias:
        assign(job, c, bias[0])
    sizes, tf32 = (count, m, n, k), _uses_tf32(call)
    product = job.driver.blas.product(call.dtype, sizes, a, b, adds=bool(bias), tf32=tf32)
    return job.then(product, left, right, c)

"""Matmul: through cuBLAS where it is installed and has the dtype, and otherwise in shared tiles."""

from __future__ import annotations

import functools
import math
from typing import Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda import blas, runtime
from minitensor.backends.cuda.copying import assigner, copier
from minitensor.backends.cuda.program import (
    OWN,
    STEPS,
    THREADS,
    Program,
    Work,
    offset,
    padded,
    table,
)
from minitensor.backends.instructions import Pointer, pointer, quotient
from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Spec, dense, strided
from minitensor.ops.casting import Cast
from minitensor.ops.matmul import Matmul

TILE: int = 32

# The parameters, with steps in elements. The table of the batch loops follows.
A, B, BIAS, C, M, N, K, A_ROW, A_COLUMN, B_ROW, B_COLUMN, TABLE = range(OWN, OWN + 12)


def _factors(call: Call) -> list[Spec]:
    """Both factors as they are multiplied, and broadcast over the result's batch axes."""
    (a, b, *_), (c,) = call.operands, call.results
    return [
        strided(
            (*c.shape[:-2], *shape[-2:]), (0,) * (c.ndim - len(shape)) + strides, c.dtype, c.device
        )
        for shape, strides in cast("Matmul", call.op).factors(a, b)
    ]


def _steps(x: Spec) -> list[int]:
    return [step // x.dtype.itemsize for step in x.strides]


@cuda_kernel(Matmul)
def tiled_matmul(call: Call) -> Run:
    (a, b), (c,) = _factors(call), call.results
    if c.size == 0:
        return nothing
    (*batch, m, n), k = c.shape, a.shape[-1]
    loops = padded(layout.merged(layout.loops_over(batch, _steps(a), _steps(b))), 2)
    fixed = [m, n, k, *_steps(a)[-2:], *_steps(b)[-2:], *table(loops)]
    work = Work(math.prod(batch) * -(-m // TILE) * -(-n // TILE), 2 * -(-k // TILE) + 2, True)
    launch = runtime.driver_for(call).launcher(_program(c.dtype, len(loops)), work)

    def run(a: Any, b: Any, *rest: Any) -> None:
        launch([a.address, b.address, rest[0].address if rest[1:] else 0, rest[-1].address, *fixed])

    return run


@functools.cache
def _program(dtype: DType, rank: int) -> Program:
    """A block takes a tile of c. Its steps start the sums, load and multiply in turn, and store."""
    stored, load, store = layout.codec(dtype)
    held = dtypes.compute_dtype(dtype)._numpy.type if dtype in dtypes.FLOATING else np.int64
    zero, cells = held(0), TILE * TILE

    def step(p: Pointer, thread: int, item: int, number: int, shared: int) -> None:
        tiles = pointer(shared, zero)  # of c, of a and of b
        across, down = quotient(p[N] + TILE - 1, TILE), quotient(p[M] + TILE - 1, TILE)
        band = quotient(item, across)
        matrix = quotient(band, down)
        top, left, depth = (
            (band - matrix * down) * TILE,
            (item - band * across) * TILE,
            (number >> 1) * TILE,
        )
        for cell in range(thread, cells, p[THREADS]):
            i, j = quotient(cell, TILE), cell & (TILE - 1)
            if number == 0:
                has_bias = p[BIAS] != 0 and left + j < p[N]
                tiles[cell] = held(load(pointer(p[BIAS], stored)[left + j])) if has_bias else zero
            elif number == p[STEPS] - 1:
                if top + i < p[M] and left + j < p[N]:
                    pointer(p[C], stored)[(matrix * p[M] + top + i) * p[N] + left + j] = store(
                        tiles[cell]
                    )
            elif number & 1:
                in_a = (
                    offset(p, TABLE, rank, 0, matrix)
                    + (top + i) * p[A_ROW]
                    + (depth + j) * p[A_COLUMN]
                )
                in_b = (
                    offset(p, TABLE, rank, 1, matrix)
                    + (depth + i) * p[B_ROW]
                    + (left + j) * p[B_COLUMN]
                )
                has_a, has_b = (
                    top + i < p[M] and depth + j < p[K],
                    depth + i < p[K] and left + j < p[N],
                )
                tiles[cells + cell] = held(load(pointer(p[A], stored)[in_a])) if has_a else zero
                tiles[2 * cells + cell] = held(load(pointer(p[B], stored)[in_b])) if has_b else zero
            else:
                total = zero
                for k in range(TILE):
                    total += tiles[cells + i * TILE + k] * tiles[2 * cells + k * TILE + j]
                tiles[cell] += total

    return Program("matmul", step, TABLE - OWN + 3 * rank, 3 * cells * zero.itemsize)


def _suits_cublas(call: Call) -> bool:
    """cuBLAS counts in 32 bits, and an empty sum is left to the tiles."""
    sizes = [
        *call.results[0].shape[-2:],
        _factors(call)[0].shape[-1],
        math.prod(call.results[0].shape[:-2]),
    ]
    return all(0 < size < 2**31 for size in sizes) and runtime.driver_for(call).blas is not None


def _described(x: Spec) -> blas.Factor | None:
    batch = layout.merged(layout.loops_over(x.shape[:-2], _steps(x)))
    if len(batch) > 1:
        return None
    *_, rows, columns = x.shape
    *_, row_step, column_step = _steps(x)
    return blas.factor(rows, columns, row_step, column_step, batch[0].steps[0] if batch else 0)


@cuda_kernel(Matmul, frozenset(blas.DATA_TYPES), _suits_cublas)
def cublas_matmul(call: Call) -> Run:
    factors, (c,) = _factors(call), call.results
    # A layout that cuBLAS cannot describe is copied first.
    copies = [None if _described(x) else copier(Cast(x.dtype), x) for x in factors]
    a, b = (_described(x) or _described(dense(x.shape, x.dtype)) for x in factors)
    assert a is not None
    assert b is not None
    (*batch, m, n), k = c.shape, factors[0].shape[-1]
    count = math.prod(batch)
    stacked = a.operation == blas.CUBLAS_OP_N and a.batch_step == m * a.leading and not b.batch_step
    if stacked and count * m < 2**31:  # a stack that meets one matrix is one tall matrix
        count, m = 1, count * m
    fill = assigner(c, call.operands[2]) if len(call.operands) == 3 else None
    product = runtime.driver_for(call).blas.product(c.dtype, count, m, n, k, a, b, adds=bool(fill))

    def run(*arrays: Any) -> None:
        given = [
            copy(DeviceArray(array.address, spec, array)) if copy else array
            for copy, spec, array in zip(copies, factors, arrays, strict=False)
        ]
        if fill:
            fill(arrays[-1], arrays[2])
        product(given[0].address, given[1].address, arrays[-1].address)

    return run

"""Matmul: through cuBLAS where it is installed and has the dtype, and otherwise in shared tiles."""

from __future__ import annotations

import math
from typing import Any, cast

from minitensor.backends import layout
from minitensor.backends.cuda import contraction
from minitensor.backends.cuda.contraction import Contraction, loop
from minitensor.backends.cuda.copying import assigner, copier
from minitensor.core.device_array import DeviceArray
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Spec, dense, strided
from minitensor.machinery.cuda import blas, runtime
from minitensor.machinery.cuda.program import (
    steps_of,
)
from minitensor.ops.casting import Cast
from minitensor.ops.matmul import Matmul


def _factors(call: Call) -> list[Spec]:
    """Both factors as they are multiplied, and broadcast over the result's batch axes."""
    (a, b, *_), (c,) = call.operands, call.results
    return [
        strided(
            (*c.shape[:-2], *shape[-2:]), (0,) * (c.ndim - len(shape)) + strides, c.dtype, c.device
        )
        for shape, strides in cast("Matmul", call.op).factors(a, b)
    ]


@cuda_kernel(Matmul)
def tiled_matmul(call: Call) -> Run:
    (a, b), (c,) = _factors(call), call.results
    if c.size == 0:
        return nothing
    (*batch, m, n), k = c.shape, a.shape[-1]
    (*a_batch, a_row, a_column), (*b_batch, b_row, b_column) = steps_of(a), steps_of(b)
    product = Contraction(
        batch=[loop(*each) for each in zip(batch, a_batch, b_batch, steps_of(c), strict=False)],
        rows=[loop(m, a=a_row, c=n)],
        columns=[loop(n, b=b_column, c=1, bias=1)],
        summed=[loop(k, a=a_column, b=b_row)],
    )
    return contraction.in_tiles(call, product)


def _suits_cublas(call: Call) -> bool:
    """cuBLAS counts in 32 bits, and an empty sum is left to the tiles."""
    sizes = [
        *call.results[0].shape[-2:],
        _factors(call)[0].shape[-1],
        math.prod(call.results[0].shape[:-2]),
    ]
    return all(0 < size < 2**31 for size in sizes) and runtime.driver_for(call).blas is not None


def _described(x: Spec) -> blas.Factor | None:
    batch = layout.merged(layout.loops_over(x.shape[:-2], steps_of(x)))
    if len(batch) > 1:
        return None
    *_, rows, columns = x.shape
    *_, row_step, column_step = steps_of(x)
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

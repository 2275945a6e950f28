"""Running sums and products, from the `start` and `step` of the matching reduction."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import cast

from minitensor.backends import layout
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import pointer, words
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.scans import Scan

WIDTH: int = 512  # columns that advance together


@numba_kernel(Scan)
def scan(call: Call) -> Run:
    op, (x,) = cast("Scan", call.op), call.operands
    if x.size == 0:
        return nothing
    inner = math.prod(x.shape[op.axis + 1 :])
    items = math.prod(x.shape[: op.axis]) * -(-inner // WIDTH)
    chunks, per_chunk = pool.split(items, x.size)
    parameters = [items, per_chunk, x.shape[op.axis], inner]
    return pool.job(_kernel(op.reduction, x.dtype), chunks, parameters, x.size)


@functools.cache
def _kernel(reduction: type[Reduction], dtype: DType) -> Callable[..., int]:
    start, step = reduction.start(dtype), reduction.step
    stored, load, store = layout.codec(dtype)

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, states = words(parameters), pointer(scratch, start)
        items, per_chunk, length, inner = p[0], p[1], p[2], p[3]
        x, out = pointer(words(buffers)[0], stored), pointer(words(buffers)[1], stored)
        tiles = quotient(inner + WIDTH - 1, WIDTH)
        for item in range(chunk * per_chunk, min((chunk + 1) * per_chunk, items)):
            outer = quotient(item, tiles)
            column = (item - outer * tiles) * WIDTH
            first, lanes = outer * length * inner + column, min(WIDTH, inner - column)
            if inner == 1:  # the state stays in a register
                state = start
                for i in range(first, first + length):
                    state = step(state, load(x[i]), i)
                    out[i] = store(state)
                continue
            for j in range(lanes):
                states[j] = start
            for i in range(length):
                for j in range(lanes):
                    states[j] = step(states[j], load(x[first + i * inner + j]), i)
                    out[first + i * inner + j] = store(states[j])
        return 0

    return kernel

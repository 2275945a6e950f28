"""NormedUpdate in two passes. The second works the direction out again, rather than store it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import add_in_any_order, inside, pointer, read_like, words
from minitensor.ops.updates import NormedUpdate

BLOCK: int = 1 << 11  # elements whose squares make one partial sum
SUMS: int = 8  # the buffer that holds those


class Parameters(NamedTuple):
    per_chunk: int
    size: int
    moves: int


_read = layout.reader(Parameters)


@numba_kernel(NormedUpdate, NormedUpdate.accepts)
def normed_update(call: Call) -> Run:
    size, blocks = call.results[0].size, layout.parts(call.results[0].size, BLOCK)
    if size == 0:
        return nothing
    kernel = _kernel(cast("NormedUpdate", call.op), call.operands[-1].size)
    chunks, per_chunk = pool.split(blocks, 2 * size)
    phases = [pool.Phase(kernel, chunks, Parameters(per_chunk, size, moves)) for moves in (0, 1)]
    return pool.in_turn(phases, size, 16 * blocks)


@functools.cache
def _kernel(op: NormedUpdate, count: int) -> Callable[..., int]:
    advance, direction, move = op.advance, op.direction, op.move
    zero, wide = np.float32(0), np.float64(0)
    example = (zero,) * count

    def update(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        per_chunk, size, moves = _read(parameters)
        first, end = chunk * per_chunk * BLOCK, min((chunk + 1) * per_chunk * BLOCK, size)
        p = inside(buffers, 0, 0, zero)
        m = inside(buffers, 1, 0, zero)
        v = inside(buffers, 2, 0, zero)
        g, sums = inside(buffers, 3, 0, zero), inside(buffers, SUMS, 0, wide)
        constants = read_like(words(buffers)[4], example)
        if moves:
            of_p = of_r = wide
            for block in range(layout.parts(size, BLOCK)):
                of_p, of_r = of_p + sums[2 * block], of_r + sums[2 * block + 1]
            p_norm, r_norm = np.float32(math.sqrt(of_p)), np.float32(math.sqrt(of_r))
            for i in range(first, end):
                p[i] = move(p[i], direction(p[i], m[i], v[i], constants), p_norm, r_norm, constants)
            return 0
        for block in range(chunk * per_chunk, layout.parts(end, BLOCK)):
            start, stop, r = block * BLOCK, min((block + 1) * BLOCK, size), pointer(scratch, zero)
            for i in range(start, stop):
                mean, square = advance(m[i], v[i], g[i], constants)
                m[i], v[i], r[i - start] = mean, square, direction(p[i], mean, square, constants)
            of_p = of_r = wide
            for i in range(
                start, stop
            ):  # apart, since float64 would halve the other loop's vectors
                value, step = np.float64(p[i]), np.float64(r[i - start])
                of_p = add_in_any_order(of_p, value * value)
                of_r = add_in_any_order(of_r, step * step)
            sums[2 * block], sums[2 * block + 1] = of_p, of_r
        return 0

    return update

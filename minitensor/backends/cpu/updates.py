"""NormedUpdate in two passes. The second works the direction out again, rather than store it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, cast

import numpy as np

from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.vectors import first_values
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Dense, Scratch, regions, workspace
from minitensor.ops.updates import NormedUpdate
from minitensor.scalar_math.primitives import regrouped_sum

BLOCK: int = 1 << 11  # elements whose squares make one partial sum

Vector = Annotated[Dense, "size"]
Constants = Annotated[Dense, "count"]
Squares = Annotated[Dense, "blocks", 2]  # of the parameter, and of its direction


@functools.cache
def _kernels(op: NormedUpdate, count: int) -> tuple[Callable[..., None], Callable[..., None]]:
    advance, direction, move, places = op.advance, op.direction, op.move, (0,) * count

    def advance_block(
        block: int, p: Vector, m: Vector, v: Vector, g: Vector, given: Constants, squares: Squares,
        r: Annotated[Scratch, BLOCK],
    ) -> None:  # fmt: skip
        constants = first_values(given, places)
        start, end = block * BLOCK, min((block + 1) * BLOCK, len(p))
        for i in range(start, end):
            mean, square = advance(m[i], v[i], g[i], constants)
            m[i], v[i], r[i - start] = mean, square, direction(p[i], mean, square, constants)
        of_p = of_r = np.float64(0)
        for i in range(start, end):  # apart, since float64 would halve the other loop's vectors
            value, step = np.float64(p[i]), np.float64(r[i - start])
            of_p, of_r = regrouped_sum(of_p, value * value), regrouped_sum(of_r, step * step)
        squares[block, 0], squares[block, 1] = of_p, of_r

    def move_blocks(
        blocks: range, p: Vector, m: Vector, v: Vector, given: Constants, squares: Squares
    ) -> None:
        constants = first_values(given, places)
        of_p = of_r = np.float64(0)
        for block in range(len(squares)):
            of_p, of_r = of_p + squares[block, 0], of_r + squares[block, 1]
        p_norm, r_norm = np.float32(math.sqrt(of_p)), np.float32(math.sqrt(of_r))
        for i in range(blocks.start * BLOCK, min(blocks.stop * BLOCK, len(p))):
            p[i] = move(p[i], direction(p[i], m[i], v[i], constants), p_norm, r_norm, constants)

    return advance_block, move_blocks


@numba_kernel(NormedUpdate, NormedUpdate.accepts)
def normed_update(call: Call) -> Run:
    p, m, v, g, constants = [x.view([x.size]) for x in regions(call)[:5]]
    advance, move = _kernels(cast("NormedUpdate", call.op), constants.size)
    blocks = parts(p.size, BLOCK)
    squares = workspace(call, [blocks, 2], np.float64)
    first = Launch(advance, blocks, 2 * p.size, p, m, v, g, constants, squares)
    return job(call, first, Launch(move, blocks, 2 * p.size, p, m, v, constants, squares))

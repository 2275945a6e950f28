"""A large copy whose source and target are contiguous along different axes.

Done plainly, either its reads or its writes would be scattered. So a block reads a square down its
columns, into shared memory, and writes it along its rows.
"""

from __future__ import annotations

import math
from typing import Annotated, TypeAlias

from minitensor.backends import layout
from minitensor.backends.cuda.elementwise import Fill
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.machinery.cuda.intrinsics import BLOCK, WARP, syncthreads
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Shared, Strided, regions
from minitensor.ops.casting import Cast

LARGE: int = 1 << 18  # elements

Matrices: TypeAlias = Annotated[Strided, "*batch", "rows", "columns"]
Square: TypeAlias = Annotated[Shared, WARP, WARP + 1]  # the spare place puts rows in other banks


def _transpose(
    block: int, thread: int, x: Matrices, out: Matrices, square: Square, batch: tuple[int, ...],
    rows: int, columns: int,
) -> None:  # fmt: skip
    matrix, down, across = unravel(block, (0, parts(rows, WARP), parts(columns, WARP)))
    at, top, left, lane = unravel(matrix, batch), down * WARP, across * WARP, thread % WARP
    for line in range(thread // WARP, WARP, BLOCK // WARP):
        if top + lane < rows and left + line < columns:
            square[line, lane] = x[at][top + lane, left + line]
    syncthreads()
    for line in range(thread // WARP, WARP, BLOCK // WARP):
        if top + line < rows and left + lane < columns:
            out[at][top + line, left + lane] = square[lane, line]


def _loops(call: Call) -> list[layout.Loop]:
    """Over the source and the target, ending with the two along which they are contiguous."""
    *_, x, out = regions(call)
    loops = layout.loops_over(out.shape, x.broadcast_to(out.shape).steps, out.steps)
    loops = layout.merged(sorted(loops, key=lambda loop: -abs(loop.steps[1])))
    return sorted(loops, key=lambda loop: (loop.steps[1] == 1, loop.steps[0] == 1))


def _suits(call: Call) -> bool:
    x, out = call.operands[-1], call.results[0]
    if out.size < LARGE or x.dtype is not out.dtype or len(loops := _loops(call)) < 2:
        return False
    down, across = loops[-2:]
    return down.steps[0] == across.steps[1] == 1 and min(down.length, across.length) >= WARP // 2


@cuda_kernel(Cast, suits=_suits)
@cuda_kernel(Fill, suits=_suits)
def transposing_copy(call: Call) -> Run:
    job, (*batch, down, across) = Job(call), _loops(call)
    loops = [*layout.padded(batch, 2), down, across]
    x, out = (layout.walked(x.as_bits(), loops, k) for k, x in enumerate(job.arrays[-2:]))
    squares = parts(down.length, WARP) * parts(across.length, WARP)
    return job.launch(_transpose, math.prod(x.shape[:-2]) * squares, x, out)

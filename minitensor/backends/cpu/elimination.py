"""LU factors and triangular systems, in blocks, so that most of the work is in the register tile.

Each matrix is worked on in scratch memory, where its rows end with a whole vector.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.products import in_panels, product
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.linalg.elimination import Lu
from minitensor.linalg.triangular import SolveTriangular
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Scratch, Strided, regions

BLOCK: int = 24  # rows or columns that are eliminated one at a time
WIDTH: int = 128  # right sides that are solved together

Matrices = Annotated[Strided, "*batch", "m", "n"]
Copy = Annotated[Scratch, "m", "pitch"]


def subtract_row(target: Array, factor: float, row: Array) -> None:
    for j in range(len(target)):
        target[j] -= factor * row[j]


def substitute(lower: Array, b: Array, unit: bool) -> None:
    """b = inv(lower) @ b, for a small triangle."""
    for i in range(len(b)):
        for k in range(i):
            subtract_row(b[i], lower[i, k], b[k])
        if not unit:
            if lower[i, i] == 0:
                raise ValueError
            for j in range(b.shape[1]):
                b[i, j] /= lower[i, i]


def subtract_product(c: Array, a: Array, b: Array, spare: Array) -> None:
    """c -= a @ b, where b has few rows."""
    negated = spare[: len(b), : b.shape[1]]
    for k in range(len(b)):
        for j in range(b.shape[1]):
            negated[k, j] = -b[k, j]
    product(c, c, a, in_panels(negated))


def factorise(
    item: int, x: Matrices, out: Matrices, pivots: Annotated[Dense, "count", "k"],
    batch: tuple[int, ...], swaps: bool, own: Copy, spare: Annotated[Scratch, BLOCK, "pitch"],
    m: int, n: int, k: int,
) -> None:  # fmt: skip
    a = own[:, :n]
    copy(a, x[unravel(item, batch)])
    for start in range(0, k, BLOCK):
        end = min(start + BLOCK, k)
        for j in range(start, end):
            best, size = j, abs(a[j, j])
            for i in range(j + 1, m if swaps else 0):
                if abs(a[i, j]) > size:
                    best, size = i, abs(a[i, j])
            pivots[item, j] = best + 1
            for column in range(n if best != j else 0):
                a[j, column], a[best, column] = a[best, column], a[j, column]
            for i in range(j + 1, m):
                if size != 0:
                    a[i, j] /= a[j, j]
                elif a[i, j] != 0 and not swaps:
                    raise ValueError
                subtract_row(a[i, j + 1 : end], a[i, j], a[j, j + 1 : end])
        if end < n:
            substitute(a[start:end, start:end], a[start:end, end:], True)
            subtract_product(a[end:, end:], a[end:, start:end], a[start:end, end:], spare)
    copy(out[unravel(item, batch)], a)


def solve_lower(
    item: int, triangles: Annotated[Strided, "*batch", "m", "m"], b: Matrices, out: Matrices,
    batch: tuple[int, ...], grid: tuple[int, int], unit: bool, own: Copy,
    spare: Annotated[Scratch, BLOCK, "pitch"], m: int,
) -> None:  # fmt: skip
    number, across = unravel(item, grid)
    at, columns = unravel(number, batch), slice(across * WIDTH, (across + 1) * WIDTH)
    a, target = triangles[at], out[at][:, columns]
    x = own[:, : target.shape[1]]
    copy(x, b[at][:, columns])
    for start in range(0, m, BLOCK):
        end = min(start + BLOCK, m)
        substitute(a[start:end, start:end], x[start:end], unit)
        if end < m:
            subtract_product(x[end:], a[end:, start:end], x[start:end], spare)
    copy(target, x)


@numba_kernel(Lu, dtypes.WIDE_REAL)
def lu(call: Call) -> Run:
    x, out, pivots = regions(call)
    (*batch, m, n), k = x.shape, pivots.shape[-1]
    count = math.prod(batch) if k else 0
    arrays = *layout.batched(batch, 1, x, out), pivots.view((count, k))
    named = {"swaps": cast("Lu", call.op).pivot, "pitch": layout.odd_lines(n)}
    return job(call, Launch(factorise, count, count * m * n * k, *arrays, **named))


@numba_kernel(SolveTriangular, dtypes.WIDE_REAL, suits=lambda call: call.results[0].size > 0)
def solve_triangular(call: Call) -> Run:
    op, arrays = cast("SolveTriangular", call.op), regions(call)
    *batch, m, n = arrays[2].shape
    a, b, out = layout.batched(batch, 1, *arrays)
    if op.upper:  # which is lower when read from the end
        a, b, out = (layout.sliced(x, -2, range(m - 1, -1, -1)) for x in (a, b, out))
        a = layout.sliced(a, -1, range(m - 1, -1, -1))
    grid = math.prod(batch), parts(n, WIDTH)
    named = {"grid": grid, "unit": op.unit, "pitch": layout.odd_lines(min(n, WIDTH))}
    return job(call, Launch(solve_lower, math.prod(grid), out.size * m, a, b, out, **named))

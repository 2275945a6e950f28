"""The matmul of one row, or a few, by a matrix: what a model does for each token that it writes.

Each value of the matrix is used only a few times, so it is read where it lies, and widened in a
register. The time goes on the memory bus, which one stream does not fill: so four are read at once.
"""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.packing import sum_type
from minitensor.backends.layout import even_part
from minitensor.core import threads
from minitensor.core.dtypes import DType
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.vectors import (
    add_product,
    lanes_of,
    register_count,
    registers,
    sum_of,
    value_at,
)
from minitensor.machinery.intrinsics import parts, shaped, spaced, unravel, unroll
from minitensor.machinery.signatures import Dense, Epilogue, Region, Scratch, Strided
from minitensor.scalar_math.primitives import float_like, muladd, regrouped_sum

MAX_DOT: int = 4096  # terms that are summed in their own precision, across a register's lanes
MAX_RUN: int = 384  # the same, in a single lane
FEW: int = 24  # rows
LARGE: int = 1 << 17  # values in a matrix that is worth a kernel of its own

Left = Annotated[Strided, "*batch", "m", "k"]
Right = Annotated[Strided, "*batch", "k", "n"]
Result = Annotated[Dense, "*batch", "m", "n"]
Bias = Annotated[Dense, "n_or_0"]
Totals = Annotated[Dense, np.float64, "room"]


def row_times_matrix(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int], x: Annotated[Scratch, MAX_DOT], sums: Annotated[Scratch, "width"],
    totals: Annotated[Scratch, np.float64, "room"], k: int, n: int, width: int,
) -> None:  # fmt: skip
    """Partial sums are short, and are added up in float64, so that a long sum does not stall."""
    matrix, across = unravel(item, grid)
    which, columns = unravel(matrix, batch), slice(across * width, (across + 1) * width)
    right, out = b[which][:, columns], c[which][:, columns]
    totals[:], sums = 0, sums[: out.shape[1]]
    by_rows = right.strides[1] == b.itemsize and n > 1
    depth = MAX_RUN if by_rows else MAX_DOT
    for block in range(parts(k, depth)):
        part, own = right[block * depth :][:depth], a[which][:, block * depth :][:, :depth]
        copy(x[None, : len(part)], own)
        if by_rows:
            add_rows(totals, sums, x[: len(part)], part)
        else:
            add_dots(totals, x[: len(part)], part.T)
    for j in range(len(sums)):
        sums[j] = totals[j] + value_at(bias, columns.start + j) if len(bias) else totals[j]
    copy(out, sums[None])
    finish(epilogue, out[0])


@routine()
def add_rows(
    totals: Totals,
    sums: Annotated[Dense, "n"],
    x: Annotated[Dense, "k"],
    b: Annotated[Strided, "k", "n"],
) -> None:
    """totals += x @ b, for a `b` with dense rows."""
    n, i = len(sums), 0
    sums[:] = 0
    while i + 4 <= len(x):
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        four = spaced(b[i:], (4, n), (b.strides[0] // b.itemsize, 1))
        for j in range(n):
            half = muladd(x1, value_at(four[1], j), muladd(x0, value_at(four[0], j), sums[j]))
            sums[j] = muladd(x3, value_at(four[3], j), muladd(x2, value_at(four[2], j), half))
        i += 4
    for j in range(n):
        totals[j] += sums[j]
    for rest in range(i, len(x)):
        x0, line = x[rest], shaped(b[rest], n)
        for j in range(n):
            totals[j] += x0 * value_at(line, j)


@routine()
def add_dots(totals: Totals, x: Annotated[Dense, "k"], lines: Annotated[Strided, "n", "k"]) -> None:
    """totals += lines @ x. Up to three more totals get sums that mean nothing."""
    quarter, last = parts(len(lines), 4), len(lines) - 1
    for j0 in range(quarter):
        j1, j2, j3 = j0 + quarter, j0 + 2 * quarter, j0 + 3 * quarter
        b0, b1, b2, b3 = lines[j0], lines[min(j1, last)], lines[min(j2, last)], lines[min(j3, last)]
        t0 = t1 = t2 = t3 = float_like(x[0], 0)
        for i in range(len(x)):
            t0 = regrouped_sum(t0, x[i] * value_at(b0, i))
            t1 = regrouped_sum(t1, x[i] * value_at(b1, i))
            t2 = regrouped_sum(t2, x[i] * value_at(b2, i))
            t3 = regrouped_sum(t3, x[i] * value_at(b3, i))
        totals[j0] += t0
        totals[j1] += t1
        totals[j2] += t2
        totals[j3] += t3


def rows_times_lines(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int], x: Annotated[Scratch, "m", "depth"],
    sums: Annotated[Scratch, "m", "width"], m: int, k: int, depth: int, width: int,
) -> None:  # fmt: skip
    """For a few rows, and a `b` whose columns are dense, as those of a layer's weight are."""
    matrix, across = unravel(item, grid)
    which, columns = unravel(matrix, batch), slice(across * width, (across + 1) * width)
    lines, out = b[which][:, columns].T, c[which][:, columns]
    sums[:] = 0
    copy(sums[:, : len(bias[columns])], spaced(bias[columns], (m, len(bias[columns])), (0, 1)))
    tall, quarter = register_count() * 3 // 16, parts(len(lines), 4)
    for block in range(parts(k, depth)):
        inner = slice(block * depth, min((block + 1) * depth, k))
        rows = x[:, : inner.stop - inner.start]
        copy(rows, a[which][:, inner])
        for j in range(quarter):
            four, i = lines[j::quarter, inner], 0
            while i < m:
                if m - i >= tall and m - i != tall + 1:
                    dot_tile(sums[i:, j::quarter], rows[i:], four, tall)
                    i += tall
                else:
                    dot_tile(sums[i:, j::quarter], rows[i:], four, 2)
                    i += 2
    copy(out, sums[:, : len(lines)])
    for i in range(m):
        finish(epilogue, out[i])


def dot_tile(c: Array, a: Array, lines: Array, height: int) -> None:
    """c += a @ lines.T, for a's first rows and up to four lines. The lanes run along them."""
    sums, lanes, length = registers(a, height, 4), lanes_of(a), a.shape[1]
    for turn in range(length // lanes):
        for i in range(height):
            _add_products(sums[i], a[min(i, len(a) - 1)], lines, turn * lanes)
    for i in range(height):
        if i < len(a):
            _add_lanes(c[i], sums[i], len(lines))
    for k in range(length - length % lanes, length):
        for i in range(min(height, len(a))):
            for j in range(len(lines)):
                c[i, j] += a[i, k] * value_at(lines[j], k)


def _add_products(sums: Array, row: Array, lines: Array, k: int) -> None:
    unroll()
    for j in range(4):
        add_product(sums[j], row[k:], shaped(lines[min(j, len(lines) - 1)], len(row))[k:])


def _add_lanes(c: Array, sums: Array, count: int) -> None:
    unroll()
    for j in range(4):
        if j < count:
            c[j] += sum_of(sums[j])


def has_few_rows(a: Region, b: Region) -> bool:
    """Whether a @ b is for one of these kernels."""
    m, (k, n) = a.shape[-2], b.shape[-2:]
    return m == 1 or (m <= FEW and b.steps[-2] == 1 and k >= 256 and k * n >= LARGE)


def in_few_rows(dtype: DType, a: Region, b: Region, bias: Region, c: Region) -> Launch:
    (*batch, m, n), k, element = c.shape, a.shape[-1], sum_type(dtype)
    width = even_part(n, min(2048, max(64, parts(n, threads.get_num_threads()))), 16)
    grid, work = (math.prod(batch), parts(n, width)), c.size * max(k, 1)
    sizes = {"width": width, "room": width + 3, "depth": even_part(k, MAX_DOT // 2, 16)}
    kernel = row_times_matrix if m == 1 else rows_times_lines
    return Launch(
        kernel, math.prod(grid), work, a, b, bias, c, c, (*batch,), grid, element, element, **sizes
    )

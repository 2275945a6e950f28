"""The matmul of one row, or a few, by a matrix: what a model does for each token that it writes.

Each value of the matrix is used only a few times, so it is read where it lies, and never packed.
The time goes on the memory bus, which one stream does not fill: so several are read.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy, with_step
from minitensor.backends.cpu.packing import factor_type, packed, sum_type
from minitensor.backends.cpu.products import in_panels, product, widest_tile
from minitensor.backends.layout import even_part
from minitensor.core import dtypes, threads
from minitensor.core.dtypes import DType
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.cpu.matrix_unit import STEP
from minitensor.machinery.cpu.pairs import pairs_of
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import (
    add_product,
    lanes_of,
    prefetch,
    register_count,
    registers,
    sum_of,
    value_at,
)
from minitensor.machinery.intrinsics import parts, shaped, spaced, unravel, unroll
from minitensor.machinery.signatures import Dense, Epilogue, Region, Scratch, Strided, size_of
from minitensor.scalar_math.primitives import float_like, muladd, regrouped_sum

MAX_DOT: int = 4096  # terms that are summed in their own precision, across a register's lanes
MAX_RUN: int = 384  # the same, in a single lane
STREAMS: int = 8  # rows of the matrix that are read side by side
FEW: int = 16  # rows
FEW_FOR_UNIT: int = 64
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
            four, i, turn = lines[j::quarter, inner], 0, 0
            while i < m:
                coming = lines[min(j + 1 + turn * quarter, len(lines) - 1), inner]
                turn += 1
                if m - i >= tall and m - i != tall + 1:
                    dot_tile(sums[i:, j::quarter], rows[i:], four, coming, tall)
                    i += tall
                else:
                    dot_tile(sums[i:, j::quarter], rows[i:], four, coming, 2)
                    i += 2
    copy(out, sums[:, : len(lines)])
    for i in range(m):
        finish(epilogue, out[i])


def dot_tile(c: Array, a: Array, lines: Array, coming: Array, height: int) -> None:
    """c += a @ lines.T, for a's first rows and up to four lines. The lanes run along them.

    Meanwhile a line that is `coming` is fetched from memory.
    """
    sums, lanes, length = registers(a, height, 4), lanes_of(a), a.shape[1]
    for turn in range(length // lanes):
        _add_products(sums, a[:, turn * lanes :], with_step(lines, 1)[:, turn * lanes :], height)
        prefetch(coming[turn * lanes :])
    _add_lanes(c, sums, height)
    for k in range(length - length % lanes, length):
        for i in range(min(height, len(a))):
            for j in range(len(lines)):
                c[i, j] += a[i, k] * value_at(lines[j], k)


def _add_products(sums: Array, a: Array, lines: Array, height: int) -> None:
    """Rows and lines past the end repeat the last."""
    unroll()
    for j in range(4):
        line = lines[min(j, len(lines) - 1)]
        for i in range(height):
            add_product(sums[i, j], a[min(i, len(a) - 1)], line)


def _add_lanes(c: Array, sums: Array, height: int) -> None:
    unroll()
    for i in range(height):
        for j in range(4):
            if i < len(c) and j < c.shape[1]:
                c[i, j] += sum_of(sums[i, j])


def rows_times_rows(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int], x: Annotated[Scratch, "m", "k"], sums: Annotated[Scratch, "m", "width"],
    edge: Annotated[Scratch, 1, STREAMS, "panel"], m: int, k: int, width: int,
) -> None:  # fmt: skip
    """For a few rows, and a `b` with dense rows, which the register tile takes some at a time."""
    matrix, across = unravel(item, grid)
    which, columns = unravel(matrix, batch), slice(across * width, (across + 1) * width)
    right, out, panel = b[which][:, columns], c[which][:, columns], edge.shape[2]
    n, whole = out.shape[1], out.shape[1] // panel
    sums[:], edge[:] = 0, 0
    copy(sums[:, : len(bias[columns])], spaced(bias[columns], (m, len(bias[columns])), (0, 1)))
    copy(x, a[which])
    most, rest, pitch = (
        sums[:, : whole * panel],
        sums[:, whole * panel : n],
        b.strides[-2] // b.itemsize,
    )
    for turn in range(parts(k, STREAMS)):
        some, own = right[turn * STREAMS :][:STREAMS], x[:, turn * STREAMS :][:, :STREAMS]
        product(most, most, own, spaced(some, (whole, len(some), panel), (panel, pitch, 1)))
        if rest.shape[1]:  # the tile would read past the end of these columns
            copy(edge[0, : len(some), : rest.shape[1]], some[:, whole * panel :])
            product(rest, rest, own, edge[:, : len(some)])
    copy(out, sums[:, :n])
    for i in range(m):
        finish(epilogue, out[i])


def lines_times_rows(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int], pairs: Annotated[Scratch, np.int32, "words", "padded_m"],
    sums: Annotated[Scratch, "width", "padded_m"], m: int, k: int, words: int, width: int,
) -> None:  # fmt: skip
    """c.T = b.T @ a.T, so that a matrix unit reads a layer's weight where it lies."""
    matrix, across = unravel(item, grid)
    which, columns = unravel(matrix, batch), slice(across * width, (across + 1) * width)
    lines, out = b[which][:, columns].T, c[which][:, columns]
    totals = sums[: len(lines), :m]
    for j in range(len(lines)):
        totals[j] = value_at(bias, columns.start + j) if len(bias) else 0
    for block in range(parts(k, 2 * words)):
        inner = slice(2 * block * words, 2 * (block + 1) * words)
        rows = packed(pairs.T, a[which][:, inner])
        product(totals, totals, pairs_of(lines[:, inner], pairs), in_panels(rows.T))
    copy(out, totals.T)
    for i in range(m):
        finish(epilogue, out[i])


def thin_kernel(dtype: DType, a: Region, b: Region) -> Callable[..., None] | None:
    """The one of these kernels that suits a @ b, if any does."""
    m, (k, n) = a.shape[-2], b.shape[-2:]
    if m == 1:
        return row_times_matrix
    has_unit = factor_type(dtype)[0] is np.int32
    if min(k, n) < 64 or k * n < LARGE:
        return None
    if has_unit and m <= FEW_FOR_UNIT and b.steps[-2] == 1 and k % 2 == 0 == b.steps[-1] % 2:
        return lines_times_rows
    if m > (FEW // 2 if has_unit else FEW):  # the unit makes up for packing sooner
        return None
    if b.steps[-2] == 1 and k >= 256:  # or summing the lanes would be much of the work
        return rows_times_lines
    return rows_times_rows if b.steps[-1] == 1 and 128 <= k <= 4 * MAX_DOT else None


def thin_launch(
    kernel: Callable[..., None], dtype: DType, a: Region, b: Region, bias: Region, c: Region
) -> Launch:
    (*batch, m, n), k, element = c.shape, a.shape[-1], sum_type(dtype)
    panel = widest_tile() * host().vector_bytes // size_of(element)
    multiple = panel if kernel is rows_times_rows else 16
    widest = 512 if kernel is lines_times_rows else 4096 if dtype in dtypes.HALF else 2048
    width = even_part(n, min(widest, max(64, parts(n, threads.get_num_threads()))), multiple)
    grid, work = (math.prod(batch), parts(n, width)), c.size * max(k, 1)
    sizes = {"width": width, "room": width + 3, "depth": even_part(k, MAX_DOT // 2, 16)}
    sizes |= {"words": even_part(k // 2, MAX_DOT // 2, STEP), "padded_m": parts(m, STEP) * STEP}
    like = dict.fromkeys(["x", "sums", "edge"], element)
    return Launch(
        kernel, math.prod(grid), work, a, b, bias, c, c, grid=grid, panel=panel, **sizes, **like
    )

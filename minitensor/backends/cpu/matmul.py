"""The float32 and float64 matmul, c = a @ b + bias.

A block of `b` is packed into panels that stay in the second-level cache. Each strip of six rows of
`a` then stays in the first while the register tile sweeps it across the panels. Threads take
separate rectangles of `c`, and every element is summed in the same order however it is shared out.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, cast

from minitensor.backends import layout
from minitensor.backends.cpu import tile
from minitensor.backends.cpu.copying import clear, copier
from minitensor.backends.cpu.products import HEIGHT, multiplier, tiling
from minitensor.backends.layout import Table, even_part, offset, parts
from minitensor.core import dtypes, threads
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import dense, strided
from minitensor.machinery.cpu import pool
from minitensor.machinery.cpu.target import host
from minitensor.machinery.instructions import add_in_any_order, pointer, words
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.matmul import Matmul, VectorProduct
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import muladd

BAND: int = 8 * HEIGHT  # rows of `a` that are packed, and finished, at a time
MAX_DEPTH: int = 384
PACKED_B: int = 8 * BAND * MAX_DEPTH  # where in the scratch memory it lies, after the packed `a`


class Parameters(NamedTuple):
    """Steps are in bytes."""

    items: int
    per_chunk: int
    m: int
    n: int
    k: int
    a_row: int
    a_column: int
    b_row: int
    b_column: int
    has_bias: int
    item_rows: int
    item_columns: int
    depth: int
    swapped: int
    a_batch: Table
    b_batch: Table


_read = layout.reader(Parameters)


@numba_kernel(Matmul, dtypes.WIDE_REAL)
def tiled_matmul(call: Call) -> Run:
    (a, b, *bias), (c,) = call.operands, call.results
    if c.size == 0:
        return nothing
    *batch, m, n = c.shape
    (left, a_strides), (_, b_strides) = cast("Matmul", call.op).factors(a, b)
    k, size = left[-1], c.dtype.itemsize
    *a_batch, a_row, a_column = (0,) * (c.ndim - a.ndim) + a_strides
    *b_batch, b_row, b_column = (0,) * (c.ndim - b.ndim) + b_strides
    loops = layout.merged(layout.loops_over([*batch, m], [*a_batch, a_row], [*b_batch, 0]))
    if m > 1 or (loops and loops[-1].steps[1] == 0):
        # A stack of matrices that all meet the same `b` has merged into one tall matrix.
        m, (a_row, _) = loops.pop()
    count = math.prod(loop.length for loop in loops)
    work = count * m * n * max(k, 1) // 8

    swapped = n == 1 and m > 1 and not bias
    if swapped:  # a @ column is the transpose of row @ aᵀ, and lies in memory the same way
        m, n, a_column, b_row, b_column = 1, m, b_row, a_column, a_row
    if m == 1:
        kernel, rows, depth = _row_kernel(c.dtype), 1, k
        columns = even_part(n, min(2048, max(64, parts(n, threads.get_num_threads()))), 16)
        work *= 8
    else:
        kernel, panel, depth = _block_kernel(size), tiling(size).panel, even_part(k, MAX_DEPTH, 8)
        # Half of the second-level cache, which is at least 1 MB on processors with AVX-512.
        block_bytes = 1 << (19 if host().vector_bytes == 64 else 18)
        widest = max(panel, block_bytes // (depth * size) // panel * panel)
        rows, columns = _rectangles(count, m, n, panel, widest, work)
    items = count * parts(m, rows) * parts(n, columns)
    chunks, per_chunk = pool.split(items, work)
    parameters = Parameters(
        items, per_chunk, m, n, k, a_row, a_column, b_row, b_column, bool(bias), rows, columns,
        depth, swapped, layout.table(loops, int(swapped)), layout.table(loops, 1 - swapped),
    )  # fmt: skip
    return pool.in_turn([pool.Phase(kernel, chunks, layout.flattened(parameters), 0, True)], work)


@numba_kernel(VectorProduct, dtypes.WIDE_REAL)
def vector_matmul(call: Call) -> Run:
    a, b = call.operands
    a = a if a.ndim == 2 else strided((1, *a.shape), (0, *a.strides), a.dtype)
    b = b if b.ndim == 2 else strided((*b.shape, 1), (*b.strides, 0), b.dtype)
    c = dense((a.shape[0], b.shape[1]), call.dtype)
    return tiled_matmul(Call(Matmul(False, False), call.dtype, (a, b), (c,)))


def _rectangles(count: int, m: int, n: int, panel: int, widest: int, work: int) -> tuple[int, int]:
    """The rows and columns of `c` in one item of work: large, but so that threads end together."""
    workers = min(threads.get_num_threads(), max(1, work // pool.GRAIN))
    best = math.inf, m, panel
    for across in range(parts(n, widest), parts(n, widest) + workers):
        for down in range(1, workers + 1):
            rows, columns = parts(m, down * HEIGHT) * HEIGHT, parts(n, across * panel) * panel
            rounds = parts(count * parts(m, rows) * parts(n, columns), workers)
            # Packing `b` costs about as much as twelve more rows, and reading `a` as eight columns.
            best = min(best, (rounds * (rows + 12) * (columns + 8), rows, columns))
    return best[1:]


@functools.cache
def _block_kernel(size: int) -> Callable[..., int]:
    panel, copy, multiply = tiling(size).panel, copier(size), multiplier(size)
    pitch, strip_pitch = panel * size, HEIGHT * size
    copy_panel_row = tile.vector_copy(tile.Vector(size, panel))
    copy_strip_column = tile.vector_copy(tile.Vector(size, HEIGHT))

    def pack_b(packed: int, b: int, b_row: int, b_column: int, depth: int, columns: int) -> None:
        whole = columns & -panel if b_column == size else 0
        for i in range(depth if whole else 0):
            j = 0
            while j < whole:
                copy_panel_row(packed + j * depth * size + i * pitch, b + i * b_row + j * size)
                j += panel
        while whole < columns:
            target, width = packed + whole * depth * size, min(panel, columns - whole)
            if width < panel:
                clear(target, depth * pitch)
            copy(target, pitch, size, b + whole * b_column, b_row, b_column, depth, width)
            whole += panel

    def pack_a(packed: int, a: int, a_column: int, depth: int, rows: int) -> None:
        for k in range(depth):
            i = 0
            while i < rows:
                copy_strip_column(packed + i * depth * size + k * strip_pitch, a + i * size)
                i += HEIGHT
            a += a_column

    def matmul(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        n, packed_b, c_row = p.n, scratch + PACKED_B, p.n * size
        down, across = parts(p.m, p.item_rows), parts(n, p.item_columns)
        for item in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            band = quotient(item, across)
            matrix = quotient(band, down)
            top = (band - matrix * down) * p.item_rows
            left = (item - band * across) * p.item_columns
            rows, columns = min(p.item_rows, p.m - top), min(p.item_columns, n - left)
            a = words(buffers)[0] + offset(parameters + p.a_batch, matrix) + top * p.a_row
            b = words(buffers)[1] + offset(parameters + p.b_batch, matrix) + left * p.b_column
            bias = words(buffers)[2] + left * size if p.has_bias else 0
            first = (matrix * p.m + top) * n + left
            c = words(buffers)[2 + p.has_bias] + first * size
            # Read in place, a transposed `a` would bring in a cache line for each six values.
            packs_a = p.a_row == size and p.a_column != size and columns > panel
            start = 0
            while start < max(p.k, 1):
                depth = min(p.depth, p.k - start)
                pack_b(packed_b, b + start * p.b_row, p.b_row, p.b_column, depth, columns)
                i = packed_to = 0
                while i < rows:
                    here = a + i * p.a_row + start * p.a_column
                    step = p.a_column
                    out = c + i * c_row
                    height = min(BAND, rows - i)
                    if packs_a and height >= HEIGHT:
                        if i >= packed_to:
                            packed_to = i + height - height % HEIGHT
                            pack_a(scratch, here, step, depth, packed_to - i)
                        here, step, height = scratch + i % BAND * depth * size, strip_pitch, HEIGHT
                    if depth:
                        multiply(
                            out, c_row, out if start else bias, c_row if start else 0, here,
                            p.a_row, step, packed_b, pitch, depth * pitch, height, columns, depth,
                        )  # fmt: skip
                    else:
                        words(scratch)[0] = 0
                        copy(
                            out, c_row, size, bias or scratch, 0, size * p.has_bias, height, columns
                        )
                    for row in range(i, i + height if start + depth == p.k else i):
                        pool.finished(buffers, parameters, first + row * n, columns, scratch)
                    i += height
                start += p.depth
        return 0

    return matmul


@functools.cache
def _row_kernel(dtype: DType) -> Callable[..., int]:
    """One row times a matrix. Each value of the matrix is used once, so packing would not pay."""
    size, zero = dtype.itemsize, dtype._numpy.type(0)

    # Both loops read four lines of the matrix at once: one stream does not fill the memory bus.

    def add_rows(
        totals: Scalar,
        sums: Scalar,
        a: int,
        a_step: int,
        b: int,
        b_row: int,
        rows: int,
        columns: int,
    ) -> None:
        for j in range(columns):
            sums[j] = zero
        i = 0
        while i + 4 <= rows:
            x0, x1 = pointer(a, zero)[0], pointer(a + a_step, zero)[0]
            x2, x3 = pointer(a + 2 * a_step, zero)[0], pointer(a + 3 * a_step, zero)[0]
            b0, b1 = pointer(b, zero), pointer(b + b_row, zero)
            b2, b3 = pointer(b + 2 * b_row, zero), pointer(b + 3 * b_row, zero)
            for j in range(columns):
                sums[j] = muladd(
                    x3, b3[j], muladd(x2, b2[j], muladd(x1, b1[j], muladd(x0, b0[j], sums[j])))
                )
            a, b, i = a + 4 * a_step, b + 4 * b_row, i + 4
        for j in range(columns):
            totals[j] += sums[j]
        for rest in range(rows - i):
            x0, b0 = pointer(a + rest * a_step, zero)[0], pointer(b + rest * b_row, zero)
            for j in range(columns):
                totals[j] += x0 * b0[j]

    def add_dots(
        totals: Scalar, a: Scalar, b: int, b_step: int, b_column: int, depth: int, columns: int
    ) -> None:
        quarter = (columns + 3) >> 2
        for j0 in range(quarter):
            j1, j2, j3 = j0 + quarter, j0 + 2 * quarter, j0 + 3 * quarter  # past the end, unused
            b0 = pointer(b + j0 * b_column, zero)
            b1 = pointer(b + min(j1, columns - 1) * b_column, zero)
            b2 = pointer(b + min(j2, columns - 1) * b_column, zero)
            b3 = pointer(b + min(j3, columns - 1) * b_column, zero)
            t0 = t1 = t2 = t3 = zero
            for i in range(depth):
                x, k = a[i], i * b_step
                t0, t1 = add_in_any_order(t0, x * b0[k]), add_in_any_order(t1, x * b1[k])
                t2, t3 = add_in_any_order(t2, x * b2[k]), add_in_any_order(t3, x * b3[k])
            totals[j0] += t0
            totals[j1] += t1
            totals[j2] += t2
            totals[j3] += t3

    copy = copier(size)

    def row_times_matrix(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        width, across = p.item_columns, parts(p.n, p.item_columns)
        # Partial sums are short, and are added up in float64, so that a long sum does not stall.
        totals, room = pointer(scratch, 0.0), scratch + 8 * width + 64
        along = p.b_column == size and p.n > 1
        for item in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            matrix = quotient(item, across)
            left = (item - matrix * across) * width
            columns, first = min(width, p.n - left), matrix * p.n + left
            a = words(buffers)[p.swapped] + offset(parameters + p.a_batch, matrix)
            b = (
                words(buffers)[1 - p.swapped]
                + offset(parameters + p.b_batch, matrix)
                + left * p.b_column
            )
            clear(scratch, room - scratch)
            start = 0
            while start < p.k:
                depth = min(MAX_DEPTH if along else 4096, p.k - start)
                x, lines = a + start * p.a_column, b + start * p.b_row
                if along:
                    add_rows(
                        totals, pointer(room, zero), x, p.a_column, lines, p.b_row, depth, columns
                    )
                else:
                    copy(room, 0, size, x, 0, p.a_column, 1, depth)
                    add_dots(
                        totals,
                        pointer(room, zero),
                        lines,
                        p.b_row // size,
                        p.b_column,
                        depth,
                        columns,
                    )
                start += depth
            bias = pointer(words(buffers)[2] + left * size, zero)
            c = pointer(words(buffers)[2 + p.has_bias] + first * size, zero)
            for j in range(columns):
                c[j] = totals[j] + bias[j] if p.has_bias else totals[j]
            pool.finished(buffers, parameters, first, columns, scratch)
        return 0

    return row_times_matrix

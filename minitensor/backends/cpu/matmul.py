"""The float32 and float64 matmul, c = a @ b + bias.

A block of `b` is packed into panels that stay in the second-level cache. Each strip of six rows of
`a` then stays in the first while the register tile sweeps it across the panels. Threads take
separate rectangles of `c`, and every element is summed in the same order however it is shared out.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import cast

from minitensor.backends import layout
from minitensor.backends.cpu import pool
from minitensor.backends.instructions import add_in_any_order, pointer, quotient, words
from minitensor.backends.layout import after, offset
from minitensor.core import dtypes, threads
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.ops.matmul import Matmul

HEIGHT: int = 6  # rows of the register tile
STRIPS: int = 8  # strips of a transposed `a` that are packed at a time
MAX_DEPTH: int = 384

# The parameters. Tables for the batch loops of `a` and `b` follow.
(
    ITEMS, PER_CHUNK, M, N, K, A_ROW, A_COLUMN, B_ROW, B_COLUMN, HAS_BIAS,
    ITEM_ROWS, ITEM_COLUMNS, DEPTH, SWAPPED, TABLES,
) = range(15)  # fmt: skip

# A thread's scratch memory, in bytes.
ZEROS, EDGE, PACKED_A, PACKED_B = 0, 1024, 4096, 4096 + 8 * HEIGHT * STRIPS * MAX_DEPTH


@numba_kernel(Matmul, dtypes.WIDE_REAL)
def tiled_matmul(call: Call) -> Run:
    (a, b, *bias), (c,) = call.operands, call.results
    if c.size == 0:
        return nothing
    *batch, m, n = c.shape
    (left, a_strides), (_, b_strides) = cast("Matmul", call.op).factors(a, b)
    k = left[-1]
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
        columns = min(2048, max(64, -(-n // threads.get_num_threads())))
        work *= 8
    else:
        kernel, panel, block_bytes = _block_kernel(c.dtype)
        depth = _even_part(k, MAX_DEPTH, 8)
        widest = max(panel, block_bytes // (depth * c.dtype.itemsize) // panel * panel)
        rows, columns = _rectangles(count, m, n, panel, widest, work)
    items = count * -(-m // rows) * -(-n // columns)
    chunks, per_chunk = pool.split(items, work)
    parameters = [items, per_chunk, m, n, k, a_row, a_column, b_row, b_column, bool(bias)]
    parameters += [rows, columns, depth, swapped]
    parameters += layout.table(loops, int(swapped)) + layout.table(loops, 1 - swapped)
    return pool.job(kernel, chunks, parameters, work)


def _even_part(length: int, most: int, multiple: int) -> int:
    """The size of the fewest, nearly equal, parts of at most `most` that cover `length`."""
    parts = max(1, -(-length // most))
    return max(multiple, -(-length // (parts * multiple)) * multiple)


def _rectangles(count: int, m: int, n: int, panel: int, widest: int, work: int) -> tuple[int, int]:
    """The rows and columns of `c` in one item of work: large, but so that threads end together."""
    workers = min(threads.get_num_threads(), max(1, work // pool.GRAIN))
    best = math.inf, m, panel
    for across in range(-(-n // widest), -(-n // widest) + workers):
        for down in range(1, workers + 1):
            rows = -(-m // (down * HEIGHT)) * HEIGHT
            columns = -(-n // (across * panel)) * panel
            rounds = -(-count * -(-m // rows) * -(-n // columns) // workers)
            # Packing `b` costs about as much as twelve more rows, and reading `a` as eight columns.
            best = min(best, (rounds * (rows + 12) * (columns + 8), rows, columns))
    return best[1:]


@functools.cache
def _block_kernel(dtype: DType) -> tuple[Callable[..., int], int, int]:
    """The kernel, the width of its panels, and the bytes of `b` that it should pack at a time."""
    from minitensor.backends.cpu import tile
    from minitensor.backends.cpu.target import host

    size, zero = dtype.itemsize, dtype._numpy.type(0)
    vector = tile.Vector(size, host().vector_bytes // size)
    lanes = vector.lanes
    # The sums take three quarters of the registers, and a row of the panel most of the rest.
    vectors = host().registers // 8
    panel = lanes * vectors
    pitch = panel * size
    full_tile = tile.register_tile(vector, HEIGHT, vectors)
    low_tile = tile.register_tile(vector, 2, vectors)
    narrow_tile = tile.register_tile(vector, HEIGHT, 1)
    square = tile.Vector(size, min(lanes, 8))
    side, transpose = square.lanes, tile.square_transpose(square)
    copy_panel_row = tile.vector_copy(tile.Vector(size, panel))
    copy_strip_column = tile.vector_copy(tile.Vector(size, HEIGHT))

    def copy(
        target: int, target_row: int, source: int, row: int, column: int, rows: int, columns: int
    ) -> None:
        for i in range(rows):
            for j in range(columns):
                pointer(target + i * target_row, zero)[j] = pointer(
                    source + i * row + j * column, zero
                )[0]

    def pack_b(packed: int, b: int, b_row: int, b_column: int, depth: int, columns: int) -> None:
        whole = columns // panel * panel if b_column == size else 0
        for i in range(depth if whole else 0):
            for j in range(0, whole, panel):
                copy_panel_row(packed + j * depth * size + i * pitch, b + i * b_row + j * size)
        for j in range(whole, columns, panel):
            target, source, width = (
                packed + j * depth * size,
                b + j * b_column,
                min(panel, columns - j),
            )
            if width < panel:
                for i in range(depth * panel):
                    pointer(target, zero)[i] = zero
            for first in range(0, width, side):
                to, start, done = target + first * size, source + first * b_column, 0
                if b_row == size and first + side <= width:
                    done = depth // side * side
                    for i in range(0, done, side):
                        transpose(to + i * pitch, pitch, start + i * size, b_column)
                rest = min(side, width - first)
                copy(
                    to + done * pitch,
                    pitch,
                    start + done * b_row,
                    b_row,
                    b_column,
                    depth - done,
                    rest,
                )

    def pack_a(packed: int, a: int, a_column: int, depth: int, strips: int) -> None:
        for i in range(depth):
            for strip in range(strips):
                target = packed + (strip * depth + i) * HEIGHT * size
                copy_strip_column(target, a + i * a_column + strip * HEIGHT * size)

    def sweep(
        a: int, a_row: int, a_column: int, depth: int, rows: int, columns: int,
        source: int, source_row: int, c: int, c_row: int, scratch: int,
    ) -> None:  # fmt: skip
        """One strip of `a` times all the packed panels. A source of 0 stands for zeros."""
        j = 0
        while j < columns:
            b = scratch + PACKED_B + (j // panel * depth * panel + j % panel) * size
            old, out = (source + j * size if source else scratch + ZEROS), c + j * size
            width = panel if j + panel <= columns + lanes - 1 and j % panel == 0 else lanes
            old_row, out_row, ragged = source_row, c_row, j + width > columns
            if ragged:  # the tile would run past the end of the row, so it works on a copy
                copy(scratch + EDGE, pitch, old, old_row, size, rows, columns - j)
                old = out = scratch + EDGE
                old_row = out_row = pitch
            if width == lanes:
                narrow_tile(a, a_row, a_column, b, pitch, depth, rows, old, old_row, out, out_row)
            elif rows <= 2:
                low_tile(a, a_row, a_column, b, pitch, depth, rows, old, old_row, out, out_row)
            else:
                full_tile(a, a_row, a_column, b, pitch, depth, rows, old, old_row, out, out_row)
            if ragged:
                copy(c + j * size, c_row, out, pitch, size, rows, columns - j)
            j += width

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, tables = words(parameters), parameters + 8 * TABLES
        m, n, k, a_row, a_column = p[M], p[N], p[K], p[A_ROW], p[A_COLUMN]
        down = quotient(m + p[ITEM_ROWS] - 1, p[ITEM_ROWS])
        across = quotient(n + p[ITEM_COLUMNS] - 1, p[ITEM_COLUMNS])
        for i in range(PACKED_A // 8):
            words(scratch)[i] = 0
        for item in range(chunk * p[PER_CHUNK], min((chunk + 1) * p[PER_CHUNK], p[ITEMS])):
            band = quotient(item, across)
            matrix = quotient(band, down)
            top, left = (
                (band - matrix * down) * p[ITEM_ROWS],
                (item - band * across) * p[ITEM_COLUMNS],
            )
            rows, columns = min(p[ITEM_ROWS], m - top), min(p[ITEM_COLUMNS], n - left)
            a = words(buffers)[0] + offset(tables, matrix) + top * a_row
            b = words(buffers)[1] + offset(after(tables), matrix) + left * p[B_COLUMN]
            bias = words(buffers)[2] + left * size if p[HAS_BIAS] else 0
            c = words(buffers)[2 + p[HAS_BIAS]] + ((matrix * m + top) * n + left) * size
            if k == 0:
                copy(c, n * size, bias if bias else scratch, 0, size if bias else 0, rows, columns)
            # Read in place, a transposed `a` would bring in a cache line for each six values.
            packs_a = a_row == size and a_column != size and columns > panel
            for start in range(0, k, p[DEPTH]):
                depth = min(p[DEPTH], k - start)
                pack_b(
                    scratch + PACKED_B, b + start * p[B_ROW], p[B_ROW], p[B_COLUMN], depth, columns
                )
                for strip in range((rows + HEIGHT - 1) // HEIGHT):
                    i, slot = strip * HEIGHT, strip % STRIPS
                    here, row_step, column_step = a + i * a_row + start * a_column, a_row, a_column
                    if packs_a and i + HEIGHT <= rows:
                        if slot == 0:
                            pack_a(
                                scratch + PACKED_A,
                                here,
                                a_column,
                                depth,
                                min(STRIPS, (rows - i) // HEIGHT),
                            )
                        here, column_step = (
                            scratch + PACKED_A + slot * depth * HEIGHT * size,
                            HEIGHT * size,
                        )
                    out = c + i * n * size
                    source, source_row = (out, n * size) if start else (bias, 0)
                    height = min(HEIGHT, rows - i)
                    sweep(
                        here,
                        row_step,
                        column_step,
                        depth,
                        height,
                        columns,
                        source,
                        source_row,
                        out,
                        n * size,
                        scratch,
                    )
        return 0

    # Half of the second-level cache, which is at least 1 MB on processors with AVX-512.
    return kernel, panel, 1 << (19 if host().vector_bytes == 64 else 18)


@functools.cache
def _row_kernel(dtype: DType) -> Callable[..., int]:
    """One row times a matrix. Each value of the matrix is used once, so packing would not pay."""
    size, zero = dtype.itemsize, dtype._numpy.type(0)

    def kernel(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, tables = words(parameters), parameters + 8 * TABLES
        n, k, width = p[N], p[K], p[ITEM_COLUMNS]
        a_step, b_row, b_column = p[A_COLUMN] // size, p[B_ROW] // size, p[B_COLUMN] // size
        across = quotient(n + width - 1, width)
        # Partial sums are short, and are added up in float64, so that a long sum does not stall.
        totals, sums = pointer(scratch, 0.0), pointer(scratch + 8 * width, zero)
        for item in range(chunk * p[PER_CHUNK], min((chunk + 1) * p[PER_CHUNK], p[ITEMS])):
            matrix = quotient(item, across)
            left = (item - matrix * across) * width
            columns = min(width, n - left)
            a = pointer(words(buffers)[p[SWAPPED]] + offset(tables, matrix), zero)
            b = pointer(
                words(buffers)[1 - p[SWAPPED]]
                + offset(after(tables), matrix)
                + left * b_column * size,
                zero,
            )
            for j in range(columns):
                totals[j] = pointer(words(buffers)[2], zero)[left + j] if p[HAS_BIAS] else zero
            if b_column == 1:
                for start in range(0, k, MAX_DEPTH):
                    for j in range(columns):
                        sums[j] = zero
                    for i in range(start, min(start + MAX_DEPTH, k)):
                        x = a[i * a_step]
                        for j in range(columns):
                            sums[j] += x * b[i * b_row + j]
                    for j in range(columns):
                        totals[j] += sums[j]
            else:
                for j in range(columns):
                    for start in range(0, k, 4096):
                        total = zero
                        for i in range(start, min(start + 4096, k)):
                            total = add_in_any_order(
                                total, a[i * a_step] * b[i * b_row + j * b_column]
                            )
                        totals[j] += total
            c = pointer(words(buffers)[2 + p[HAS_BIAS]] + (matrix * n + left) * size, zero)
            for j in range(columns):
                c[j] = totals[j]
        return 0

    return kernel

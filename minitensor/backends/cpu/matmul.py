"""The float32 and float64 matmul, c = a @ b + bias.

An item is a rectangle of `c`. The block of `b` that it needs is packed into narrow panels, which
stay in the second-level cache. Each strip of six rows of `a` then stays in the first, while the
register tile sweeps it across the panels. Every element is summed in the same order, however the
rectangles are cut.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.products import HEIGHT, product, widest_tile
from minitensor.backends.layout import even_part, transposed
from minitensor.core import dtypes, threads
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Array, dense, strided
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of, move
from minitensor.machinery.intrinsics import parts, shaped, spaced, unravel
from minitensor.machinery.signatures import Dense, Epilogue, Scratch, Strided, regions
from minitensor.ops.matmul import Matmul, VectorProduct
from minitensor.scalar_math.primitives import float_like, muladd, regrouped_sum

STRIPS: int = 8  # of `a`, that are packed and finished at a time
MAX_DEPTH: int = 384  # of a block of `b`
MAX_DOT: int = 4096

Left = Annotated[Strided, "*batch", "m", "k"]
Right = Annotated[Strided, "*batch", "k", "n"]
Result = Annotated[Dense, "*batch", "m", "n"]
Bias = Annotated[Dense, "n_or_0"]


def matmul_rectangle(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int, int], rectangle: tuple[int, int],
    packed_a: Annotated[Scratch, STRIPS, "depth", HEIGHT],
    packed_b: Annotated[Scratch, "panels", "depth", "panel"], k: int, depth: int,
) -> None:  # fmt: skip
    matrix, down, across = unravel(item, grid)
    rows = slice(down * rectangle[0], (down + 1) * rectangle[0])
    columns = slice(across * rectangle[1], (across + 1) * rectangle[1])
    which = unravel(matrix, batch)
    left, right, out = a[which][rows], b[which][:, columns], c[which][rows, columns]
    # The bias in every row; or no rows, which `product` takes for zeros.
    biases = spaced(bias[columns], (len(out) if len(bias) else 0, out.shape[1]), (0, 1))
    # Read in place, a transposed `a` would bring in a cache line for each six values.
    is_transposed = left.strides[0] == a.itemsize and left.strides[1] != a.itemsize
    packs_a = is_transposed and out.shape[1] > packed_b.shape[2]

    for block in range(max(parts(k, depth), 1)):
        inner = slice(block * depth, (block + 1) * depth)
        panels = pack_panels(packed_b, right[inner])
        so_far = out if block else biases  # what this block of k adds to
        for band in range(parts(len(out), STRIPS * HEIGHT)):
            i, end = band * STRIPS * HEIGHT, min((band + 1) * STRIPS * HEIGHT, len(out))
            if packs_a:
                strips = pack_strips(packed_a, left[i:end, inner])
                for s in range(len(strips)):
                    product(out[i : i + HEIGHT], so_far[i : i + HEIGHT], strips[s].T, panels)
                    i += HEIGHT
            product(out[i:end], so_far[i:end], left[i:end, inner], panels)
            if inner.stop >= k:
                for row in range(band * STRIPS * HEIGHT, end):
                    finish(epilogue, out[row])


def pack_panels(packed: Array, b: Array) -> Array:
    """panels[p, k, j] = b[k, p * panel + j], with zeros past b's last column."""
    panel = widest_tile() * lanes_of(b)
    panels = packed[: parts(b.shape[1], panel), : len(b)]
    whole = b.shape[1] // panel if b.strides[1] == b.itemsize else 0
    for k in range(len(b) if whole else 0):  # dense rows are best read from end to end
        for p in range(whole):
            move(panels[p, k], b[k, p * panel :], panel)
    for p in range(whole, len(panels)):
        part = b[:, p * panel : (p + 1) * panel]
        if part.shape[1] < panel:
            panels[p] = 0
        copy(panels[p, :, : part.shape[1]], part)
    return panels


def pack_strips(packed: Array, a: Array) -> Array:
    """strips[s, k, i] = a[s * HEIGHT + i, k], for the whole strips of an `a` with dense columns."""
    strips = packed[: len(a) // HEIGHT, : a.shape[1]]
    for k in range(a.shape[1]):
        for s in range(len(strips)):
            move(strips[s, k], a[s * HEIGHT :, k], HEIGHT)
    return strips


def row_times_matrix(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int], wide: Annotated[Scratch, np.float64, "room"],
    narrow: Annotated[Scratch, MAX_DOT], k: int, n: int, width: int,
) -> None:  # fmt: skip
    """For m = 1. Each value of `b` is used once, so packing it would not pay.

    Partial sums are short, and are added up in float64, so that a long sum does not stall.
    """
    matrix, across = unravel(item, grid)
    which, columns = unravel(matrix, batch), slice(across * width, (across + 1) * width)
    row, right, out = a[which][0], b[which][:, columns], c[which][0, columns]
    wide[:] = 0
    by_rows = right.strides[1] == b.itemsize and n > 1
    depth = MAX_DEPTH if by_rows else MAX_DOT
    for block in range(parts(k, depth)):
        inner = slice(block * depth, (block + 1) * depth)
        if by_rows:
            add_rows(wide, narrow[: len(out)], row[inner], right[inner])
        else:
            x = narrow[: len(row[inner])]
            copy(x[None], row[None, inner])
            add_dots(wide, x, right[inner].T)
    for j in range(len(out)):
        out[j] = wide[j] + bias[columns][j] if len(bias) else wide[j]
    finish(epilogue, out)


# Both of these read four lines of the matrix at once: one stream does not fill the memory bus.


def add_rows(totals: Array, sums: Array, x: Array, b: Array) -> None:
    """totals += x @ b, for a `b` with dense rows."""
    n, i = len(sums), 0
    sums[:] = 0
    while i + 4 <= len(x):
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        four = spaced(b[i:], (4, n), (b.strides[0] // b.itemsize, 1))
        for j in range(n):
            half = muladd(x1, four[1, j], muladd(x0, four[0, j], sums[j]))
            sums[j] = muladd(x3, four[3, j], muladd(x2, four[2, j], half))
        i += 4
    for j in range(n):
        totals[j] += sums[j]
    for rest in range(i, len(x)):
        x0, line = x[rest], shaped(b[rest], n)
        for j in range(n):
            totals[j] += x0 * line[j]


def add_dots(totals: Array, x: Array, lines: Array) -> None:
    """totals += lines @ x. Up to three more totals get sums that mean nothing."""
    quarter, last = parts(len(lines), 4), len(lines) - 1
    for j0 in range(quarter):
        j1, j2, j3 = j0 + quarter, j0 + 2 * quarter, j0 + 3 * quarter
        b0, b1, b2, b3 = lines[j0], lines[min(j1, last)], lines[min(j2, last)], lines[min(j3, last)]
        t0 = t1 = t2 = t3 = float_like(x[0], 0)
        for i in range(len(x)):
            t0, t1 = regrouped_sum(t0, x[i] * b0[i]), regrouped_sum(t1, x[i] * b1[i])
            t2, t3 = regrouped_sum(t2, x[i] * b2[i]), regrouped_sum(t3, x[i] * b3[i])
        totals[j0] += t0
        totals[j1] += t1
        totals[j2] += t2
        totals[j3] += t3


@numba_kernel(Matmul, dtypes.WIDE_REAL)
def tiled_matmul(call: Call) -> Run:
    op, (a, b, *biases, c) = cast("Matmul", call.op), regions(call)
    if c.size == 0:
        return nothing
    a, b = transposed(a) if op.transpose_a else a, transposed(b) if op.transpose_b else b
    (*batch, m, n), k = c.shape, a.shape[-1]
    a, b = a.broadcast_to((*batch, m, k)), b.broadcast_to((*batch, k, n))
    loops = layout.merged(layout.loops_over([*batch, m], a.steps[:-1], [*b.steps[:-2], 0]))
    # A stack of matrices that all meet the same `b` has merged into one tall matrix.
    m, (a_row, _) = loops.pop() if m > 1 or (loops and not loops[-1].steps[1]) else (1, (0, 0))
    loops, count = layout.padded(loops, 2, 4), c.size // (m * n)
    a = layout.walked(a, [*loops, layout.Loop(m, (a_row,)), layout.Loop(k, a.steps[-1:])], 0)
    b = b.view([*a.shape[:-2], k, n], [*[loop.steps[1] for loop in loops], *b.steps[-2:]])
    if n == 1 and m > 1 and not biases:  # a @ column lies in memory as row @ aᵀ does
        a, b, m, n = transposed(b), transposed(a), 1, m
    bias, work = biases[0] if biases else c.view([0]), c.size * max(k, 1)
    arrays = a, b, bias, c.view([*a.shape[:-1], n]), c

    if m == 1:
        width = even_part(n, min(2048, max(64, parts(n, threads.get_num_threads()))), 16)
        across = parts(n, width)
        sizes = {"grid": (count, across), "width": width, "room": width + 3}
        return job(call, Launch(row_times_matrix, count * across, work, *arrays, **sizes))
    size, depth = call.dtype.itemsize, even_part(k, MAX_DEPTH, 8)
    panel = widest_tile() * host().vector_bytes // size
    # Half of the second-level cache, which is at least 1 MB on processors with AVX-512.
    block_bytes = 1 << (19 if host().vector_bytes == 64 else 18)
    widest = max(panel, block_bytes // (depth * size) // panel * panel)
    rows, columns = _rectangle(count, m, n, panel, widest, work // 8)
    grid = count, parts(m, rows), parts(n, columns)
    sizes = {"grid": grid, "rectangle": (rows, columns), "depth": depth}
    sizes |= {"panels": columns // panel, "panel": panel}
    return job(call, Launch(matmul_rectangle, math.prod(grid), work // 8, *arrays, **sizes))


@numba_kernel(VectorProduct, dtypes.WIDE_REAL)
def vector_matmul(call: Call) -> Run:
    a, b = call.operands
    a = a if a.ndim == 2 else strided((1, *a.shape), (0, *a.strides), a.dtype)
    b = b if b.ndim == 2 else strided((*b.shape, 1), (*b.strides, 0), b.dtype)
    c = dense((a.shape[0], b.shape[1]), call.dtype)
    return tiled_matmul(Call(Matmul(False, False), call.dtype, (a, b), (c,)))


def _rectangle(count: int, m: int, n: int, panel: int, widest: int, work: int) -> tuple[int, int]:
    """The rows and columns of `c` in one item: large, but so that threads end together."""
    workers = min(threads.get_num_threads(), max(1, work // GRAIN))
    best = math.inf, m, panel
    for across in range(parts(n, widest), parts(n, widest) + workers):
        for down in range(1, workers + 1):
            rows, columns = parts(m, down * HEIGHT) * HEIGHT, parts(n, across * panel) * panel
            rounds = parts(count * parts(m, rows) * parts(n, columns), workers)
            # Packing `b` costs about as much as twelve more rows, and reading `a` as eight columns.
            best = min(best, (rounds * (rows + 12) * (columns + 8), rows, columns))
    return best[1:]

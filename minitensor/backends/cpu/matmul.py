"""The matmul of real numbers, c = a @ b + bias.

An item is a rectangle of `c`. The block of `b` that it needs is packed into narrow panels, which
stay in the second-level cache. Each strip of six rows of `a` then stays in the first, while the
register tile sweeps it across the panels. Every element is summed in the same order, however the
rectangles are cut. `thin.py` has the products in which `a` has too few rows to pay for packing.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.fetching import fetch
from minitensor.backends.cpu.integer_matmul import integer_launch
from minitensor.backends.cpu.packing import factor_type, is_paired, packed, typed_regions
from minitensor.backends.cpu.products import HEIGHT, product, widest_tile
from minitensor.backends.cpu.summing import summing
from minitensor.backends.cpu.thin import (
    FEW,
    Bias,
    Left,
    Result,
    Right,
    rows_times_lines,
    thin_kernel,
    thin_launch,
)
from minitensor.backends.layout import even_part, transposed
from minitensor.core import dtypes, threads
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Array, dense, strided
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.cpu.matrix_unit import SIDE, STEP
from minitensor.machinery.cpu.pairs import pairs_of, terms_in
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of, move, prefetch
from minitensor.machinery.intrinsics import parts, spaced, unravel
from minitensor.machinery.signatures import Epilogue, Region, Scratch, size_of, workspace
from minitensor.ops.matmul import Matmul, VectorProduct


class Cut(NamedTuple):
    """How a product is cut up, to suit what multiplies it."""

    height: int  # rows that are multiplied together
    band: int  # rows of `a` that are packed and finished at a time
    depth: int  # of a packed block of `b`, at most
    step: int  # of which that is a multiple


BAND: int = 8 * HEIGHT
IN_TILES: Cut = Cut(HEIGHT, BAND, 384, 8)
IN_SQUARES: Cut = Cut(SIDE, SIDE, 768, STEP)  # deep, since the unit is slow to give up its sums
MAX_WAITING: int = 1 << 18  # float32 sums of a half-precision result, between two blocks
FAR: int = 2048  # bytes between lines, from which they crowd into a few sets of the cache
FEW_RESULTS: int = 32 * 32
SHARES: int = 8
LEAST_SHARE: int = 512  # terms


def matmul_rectangle(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int, int], rectangle: tuple[int, int],
    packed_a: Annotated[Scratch, BAND, "pitch"],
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
    is_narrow = out.shape[1] <= packed_b.shape[2]
    packs_a = is_transposed and (not is_narrow or left.strides[1] >= FAR)

    for block in range(max(parts(k, depth), 1)):
        inner = slice(block * depth, (block + 1) * depth)
        panels = pack_panels(packed_b, right[inner])
        so_far = out if block else biases  # what this block of k adds to
        for band in range(parts(len(out), BAND)):
            own = slice(band * BAND, min((band + 1) * BAND, len(out)))
            strips = left[own, inner]
            if packs_a:
                for line in range(strips.shape[1] if is_narrow else 0):  # the time goes on memory
                    fetch(strips[:, line], len(strips) + 15)
                strips = packed_a[: len(strips), : strips.shape[1]]
                copy(strips, left[own, inner])
            product(out[own], so_far[own], strips, panels)
            if inner.stop >= k:
                for row in range(own.start, own.stop):
                    finish(epilogue, out[row])


def pack_panels(room: Array, b: Array) -> Array:
    """panels[p, k, j] = b[k, p * panel + j], with zeros past b's last column."""
    panel = widest_tile() * lanes_of(b)
    panels = room[: parts(b.shape[1], panel), : len(b)]
    whole = b.shape[1] // panel if b.strides[1] == b.itemsize else 0
    for k in range(len(b) if whole else 0):  # dense rows are best read from end to end
        for p in range(whole):
            move(panels[p, k], b[k, p * panel :], panel)
            prefetch(b[k + 8 :, p * panel :])
    for p in range(whole, len(panels)):
        part = b[:, p * panel : (p + 1) * panel]
        if part.shape[1] < panel:
            panels[p] = 0
        copy(panels[p, :, : part.shape[1]], part)
    return panels


def half_rectangle(
    item: int, a: Left, b: Right, bias: Bias, c: Result, epilogue: Epilogue, batch: tuple[int, ...],
    grid: tuple[int, int, int], rectangle: tuple[int, int],
    packed_a: Annotated[Scratch, "band", "pitch"],
    packed_b: Annotated[Scratch, "panels", "words", "panel"],
    sums: Annotated[Scratch, np.float32, "kept_rows", "width"],
    wide_bias: Annotated[Scratch, np.float32, 1, "width"], k: int, depth: int, band: int,
) -> None:  # fmt: skip
    """The same in half precision. `a` is packed too, and the sums wait in float32 until the end."""
    matrix, down, across = unravel(item, grid)
    rows = slice(down * rectangle[0], (down + 1) * rectangle[0])
    columns = slice(across * rectangle[1], (across + 1) * rectangle[1])
    which = unravel(matrix, batch)
    left, right, out = a[which][rows], b[which][:, columns], c[which][rows, columns]
    copy(wide_bias[:, : len(bias[columns])], bias[None, columns])
    biases = spaced(wide_bias, (band if len(bias) else 0, out.shape[1]), (0, 1))

    for block in range(max(parts(k, depth), 1)):
        inner = slice(block * depth, (block + 1) * depth)
        panels = pack_half_panels(packed_b, right[inner])
        for number in range(parts(len(out), band)):
            own = slice(number * band, min((number + 1) * band, len(out)))
            part = left[own, inner]
            if terms_in(packed_a) == 2 and is_paired(part):
                strips = pairs_of(part, packed_a)
            else:
                strips = packed(packed_a, part)
            totals = sums[own, : out.shape[1]]
            so_far = totals if block else biases[: len(part)]
            if inner.stop < k:
                product(totals, so_far, strips, panels)
                continue
            product(out[own], so_far, strips, panels)
            for row in range(own.start, own.stop):
                finish(epilogue, out[row])


def pack_half_panels(room: Array, b: Array) -> Array:
    """As `pack_panels`, in the room's type."""
    (k, n), panel, terms = b.shape, room.shape[2], terms_in(room)
    panels = room[: parts(n, panel), : parts(k, terms)]
    if n % panel:
        panels[len(panels) - 1] = 0
    # Dense rows are best read from end to end, so all the panels take a few of them at a time.
    by_rows = b.strides[1] == b.itemsize
    some = 16 if by_rows else max(k, 1)
    for turn in range(parts(k, some)):
        for p in range(len(panels)):
            part = b[turn * some : (turn + 1) * some, p * panel : (p + 1) * panel]
            for row in range(some if by_rows else 0):
                prefetch(b[(turn + 1) * some + row :, p * panel :])
            packed(panels[p, turn * some // terms :].T, part.T)
    return panels


@numba_kernel(Matmul, dtypes.REAL | dtypes.INTEGER)
def tiled_matmul(call: Call) -> Run:
    op, (a, b, *biases, c) = cast("Matmul", call.op), typed_regions(call)
    a, b = transposed(a) if op.transpose_a else a, transposed(b) if op.transpose_b else b
    return multiplying(call, c, a, b, *biases)


def multiplying(call: Call, c: Region, a: Region, b: Region, *biases: Region) -> Run:
    """c = a @ b, for any views of a call's arrays."""
    if c.size == 0:
        return nothing
    (*batch, m, n), k = c.shape, a.shape[-1]
    a, b = a.broadcast_to((*batch, m, k)), b.broadcast_to((*batch, k, n))
    loops = layout.merged(layout.loops_over([*batch, m], a.steps[:-1], [*b.steps[:-2], 0]))
    # A stack of matrices that all meet the same `b` has merged into one tall matrix.
    m, (a_row, _) = loops.pop() if m > 1 or (loops and not loops[-1].steps[1]) else (1, (0, 0))
    loops = layout.padded(loops, 2, 4)
    a = layout.walked(a, [*loops, layout.Loop(m, (a_row,)), layout.Loop(k, a.steps[-1:])], 0)
    b = b.view([*a.shape[:-2], k, n], [*[loop.steps[1] for loop in loops], *b.steps[-2:]])
    if n == 1 and m > 1 and not biases:  # a @ column lies in memory as row @ aᵀ does
        a, b, m, n = transposed(b), transposed(a), 1, m
    arrays = a, b, biases[0] if biases else c.view([0]), c.view([*a.shape[:-1], n])
    if call.dtype in dtypes.INTEGER:
        return job(call, integer_launch(*arrays))
    if kernel := thin_kernel(call.dtype, a, b):
        return job(call, thin_launch(kernel, call.dtype, *arrays))
    is_long = k >= SHARES * LEAST_SHARE and c.size <= FEW_RESULTS and c.size == m * n
    if is_long and not biases and call.dtype not in dtypes.HALF:
        return job(call, *_in_shares(call, a, b, arrays[3]))
    return job(call, in_rectangles(call.dtype, *arrays))


def _in_shares(call: Call, a: Region, b: Region, c: Region) -> list[Launch]:
    """A result too small to share out: its sum is cut up instead, as a batch, and added after."""
    (m, n), k = c.shape[-2:], a.shape[-1]
    share, rest = divmod(k, SHARES)
    partial = workspace(call, (SHARES + bool(rest), m, n), c)

    def shares(first: int, count: int, depth: int) -> Launch:
        def stacked(x: Region, shape: tuple[int, int], step: int) -> Region:
            return x.view((1, 1, 1, count, *shape), (0, 0, 0, step, *x.steps[-2:]))

        terms = range(first * share, k)
        left = stacked(layout.sliced(a, -1, terms), (m, depth), depth * a.steps[-1])
        right = stacked(layout.sliced(b, -2, terms), (depth, n), depth * b.steps[-2])
        sums = stacked(layout.sliced(partial, 0, range(first, first + count)), (m, n), m * n)
        if m <= FEW and a.steps[-1] == b.steps[-2] == 1:  # as in x @ x.T, which needs no packing
            return thin_launch(rows_times_lines, call.dtype, left, right, c.view([0]), sums)
        return in_rectangles(call.dtype, left, right, c.view([0]), sums)

    remainder = [shares(SHARES, 1, rest)] if rest else []
    return [shares(0, SHARES, share), *remainder, summing(partial, c)]


@numba_kernel(VectorProduct, dtypes.REAL)
def vector_matmul(call: Call) -> Run:
    a, b = call.operands
    a = a if a.ndim == 2 else strided((1, *a.shape), (0, *a.strides), a.dtype)
    b = b if b.ndim == 2 else strided((*b.shape, 1), (*b.strides, 0), b.dtype)
    c = dense((a.shape[0], b.shape[1]), call.dtype)
    return tiled_matmul(Call(Matmul(False, False), call.dtype, (a, b), (c,)))


def in_rectangles(dtype: DType, a: Region, b: Region, bias: Region, c: Region) -> Launch:
    (*batch, m, n), k, (element, terms) = c.shape, a.shape[-1], factor_type(dtype)
    count, work, size = math.prod(batch), c.size * max(k, 1) // 8, size_of(element)
    cut = IN_SQUARES if element is np.int32 else IN_TILES
    words = even_part(parts(k, terms), cut.depth, cut.step)
    panel = widest_tile() * host().vector_bytes // size
    # Five eighths of the second-level cache, which is at least 1 MB on processors with AVX-512.
    block_bytes = 5 << (17 if host().vector_bytes == 64 else 16)
    widest = max(panel, block_bytes // (words * size) // panel * panel)
    least = cut.height, panel if dtype in dtypes.HALF else panel // 2
    rows, columns = _rectangle((count, m, n), least, widest, b.steps[-1] == 1, work)
    sizes: dict[str, Any] = {"depth": words * terms, "panel": panel}
    sizes["panels"] = parts(columns, panel)
    sizes["pitch"] = words // 32 * 32 + 48  # an odd number of lines, to use all the cache's sets
    if dtype in dtypes.HALF:
        waits = k > words * terms
        rows = even_part(rows, MAX_WAITING // columns, cut.height) if waits else rows
        sizes |= {"words": words, "kept_rows": rows if waits else 0, "width": columns}
        sizes |= {"band": cut.band, "packed_a": element, "packed_b": element}
    grid = count, parts(m, rows), parts(n, columns)
    kernel = half_rectangle if dtype in dtypes.HALF else matmul_rectangle
    sizes |= {"grid": grid, "rectangle": (rows, columns)}
    return Launch(kernel, math.prod(grid), work, a, b, bias, c, c, **sizes)


def _rectangle(
    shape: tuple[int, int, int], least: tuple[int, int], widest: int, by_rows: bool, work: int
) -> tuple[int, int]:
    """The rows and columns of `c` in one item: large, but so that threads end together."""
    workers = min(threads.get_num_threads(), max(1, work // GRAIN))
    (count, m, n), (height, width) = shape, least
    # What reading `a` costs, in more columns; and packing `b`, in more rows.
    reading = host().vector_bytes // 2
    packing = 12 if by_rows else reading
    best = math.inf, m, width
    for across in range(parts(n, widest), parts(n, widest) + workers):
        for down in range(1, workers + 1):
            rows, columns = parts(m, down * height) * height, parts(n, across * width) * width
            rounds = parts(count * parts(m, rows) * parts(n, columns), workers)
            best = min(best, (rounds * (rows + packing) * (columns + reading), rows, columns))
    return best[1:]

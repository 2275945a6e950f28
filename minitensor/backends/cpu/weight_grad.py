"""A convolution's weight gradient: the sum over bands of (taps, pixels) @ (pixels, outputs).

It is the convolution's own product with the two tables swapped. An item is a block each of one
group's inputs and outputs. A small weight gives too few of those to share out, so the bands are
split into shares too, and a second kernel adds these up.

Half precision is widened as it is staged, or two neighbouring pixels make a pair (`packing.py`).
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.bands import (
    Bands,
    banding,
    outputs_of,
    paired,
    panel_for,
    stage,
    widest_panel,
)
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.packing import factor_type, packed, sum_type, typed_regions
from minitensor.backends.cpu.products import listed_product
from minitensor.backends.cpu.summing import summing
from minitensor.backends.layout import even_part
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.cpu.matrix_unit import STEP
from minitensor.machinery.cpu.pairs import terms_in
from minitensor.machinery.intrinsics import parts, quotient, spaced, unravel
from minitensor.machinery.signatures import Dense, Scratch, Strided, size_of, workspace
from minitensor.ops.convolution import ConvolutionWeightGrad, Windowed


def weight_grad_block(
    item: int, x: Annotated[Strided, "batch", "in_channels", "in_height", "in_width"],
    grad: Annotated[Dense, "batch", "groups", "outputs", "pixels"],
    out: Annotated[Dense, "shares", "groups", "outputs", "depth"],
    tap_starts: Annotated[Dense, "block_depth"], places: Annotated[Dense, "block_depth"],
    pixel_steps: Annotated[Dense, "band_pixels"], bands: Bands, grid: tuple[int, int, int, int],
    inputs: int, input_block: int, stride: int, lanewise: bool,
    staged: Annotated[Scratch, "staged_size"], pairs: Annotated[Scratch, "pairs_size"],
    room: Annotated[Scratch, "band_pixels", "panel"],
    sums: Annotated[Scratch, "panels", "block_depth", "panel"], panel: int,
) -> None:  # fmt: skip
    share, group, across, down = unravel(item, grid)
    outputs = slice(across * len(sums) * panel, (across + 1) * len(sums) * panel)
    target = out[share, group, outputs, down * len(places) : (down + 1) * len(places)]
    (channels, taps), first = target.shape, down * input_block
    own_inputs = x[:, group * inputs + first : group * inputs + min(first + input_block, inputs)]
    sums[:], previous = 0, -1

    number = bands.grid[0] * bands.grid[1] * bands.grid[2]
    for band in range(quotient(share * number, len(out)), quotient((share + 1) * number, len(out))):
        stage(staged, x[:, outputs] if lanewise else own_inputs, bands, band, previous)
        image, top, left, images, rows, columns = outputs_of(bands, band)
        start, pixels, previous = top * bands.whole[2] + left, rows * columns, band
        by_phase = 1, 2 * stride, quotient(len(staged), stride) - 2
        factors = paired(pairs, staged, by_phase, (0, 1, stride))
        words = quotient(pixels, terms_in(room))
        a = factors, tap_starts[:taps], pixel_steps[: images * words]
        for p in range(parts(channels, panel)):
            own = grad[image : image + images, group, outputs][:, p * panel :, start:]
            own = own[:, :panel, :pixels]
            wide = panel_for(own.shape[1], sums)
            b = spaced(room, (images * words, wide), (wide, 1))
            if own.shape[1] < wide:
                b[:] = 0
            for i in range(images):
                packed(b[i * words :].T, own[i])
            totals = spaced(sums[p], (taps, wide), (wide, 1))
            listed_product(totals, places[:taps], totals[0, :0], *a, b, lanewise)
    for p in range(parts(channels, panel)):
        part = target[p * panel : (p + 1) * panel]
        copy(part, spaced(sums[p], part.shape, (1, panel_for(len(part), sums))))


@numba_kernel(ConvolutionWeightGrad, dtypes.REAL)
def convolution_weight_grad(call: Call) -> Run:
    op, (x, grad, out) = cast("Windowed", call.op), typed_regions(call)
    if out.size == 0:
        return nothing
    groups, taps, size = op.geometry.groups, math.prod(op.size), (grad.shape[2], grad.shape[3])
    inputs, outputs = x.shape[1] // groups, grad.shape[1] // groups
    lanewise = inputs == outputs == 1 and groups > 1
    groups, outputs = (1, groups) if lanewise else (groups, outputs)
    wide = sum_type(call.dtype)
    panel = widest_panel(size_of(wide), lanewise=lanewise)
    output_block = panel if lanewise else even_part(outputs, 128, panel)
    input_block = even_part(inputs, max(min(512 // taps, 192), 1))
    pixels, cell = (1024, panel) if lanewise else (288 * factor_type(call.dtype)[1], 1)
    cut = banding(x, op.geometry, op.size, size, input_block, pixels, cell, False)
    (row,), (column,) = cut.rows.lines, cut.columns.lines
    # An odd row's last pixel has no partner, and a 0 in its place would make NaN of an infinity.
    is_even = size[1] % 2 == cut.bands.shape[2] % 2 == 0
    tap_starts, pixel_steps = cut.steps(row, column, input_block), cut.starts(row, column)
    period = 2 * op.geometry.stride[1]
    is_even = is_even and not np.any(pixel_steps[::2] % period)
    factor, terms = factor_type(call.dtype) if is_even and not lanewise else (wide, 1)
    sizes = {"staged_size": cut.staged, "pairs_size": 0}
    if terms == 2:  # a line of pairs begins at each place in a period, so a tap's are neighbours
        words = parts(cut.staged, period)
        sizes = {"staged_size": (words + 1) * period, "pairs_size": words * period + STEP}
        tap_starts = tap_starts % period * words + tap_starts // period
        pixel_steps = pixel_steps[::2] // period

    work = grad.size * (inputs * taps // 8 + 1)
    blocks = groups, parts(outputs, output_block), parts(inputs, input_block)
    shares = shares_of(work, math.prod(blocks), cut.number)
    shape = shares, groups, outputs, inputs * taps
    partial = workspace(call, shape, wide) if shares > 1 else out.view(shape)
    launch = Launch(
        weight_grad_block, shares * math.prod(blocks), work, x,
        grad.view([grad.shape[0], groups, outputs, math.prod(size)]), partial,
        tap_starts, np.arange(input_block * taps),
        pixel_steps, cut.bands, (shares, *blocks), inputs, input_block,
        op.geometry.stride[1], lanewise, staged=x if terms == 2 else wide, pairs=factor,
        room=factor, sums=wide, panels=output_block // panel, panel=panel, **sizes,
    )  # fmt: skip
    return job(call, launch, *[summing(partial, out)] * (shares > 1))


def shares_of(work: int, blocks: int, bands: int) -> int:
    """How many parts to split the bands into.

    The shares decide the order of the sums, so they must not depend on the number of threads. None
    has so many bands that its float32 sums would drift.
    """
    wanted = min(work // GRAIN, max(8, min(work // (512 * GRAIN) // 8 * 8, 64)))
    return max(min(parts(wanted, blocks), bands), parts(bands, 1024), 1)

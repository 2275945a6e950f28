"""Convolution and its transpose: for each band, (pixels, taps) @ (taps, output channels).

A band is some rows of the output, or a few whole small images; the input under it is staged in the
cache. An item is a band and a block of one group's output channels. The tile's lanes are output
channels, so no stride, dilation or image size wastes any. In a depthwise convolution, which runs
`lanewise`, they are the groups, each with its own input.

Half precision is widened as it is staged, or two neighbouring inputs make a pair (`packing.py`).
"""

from __future__ import annotations

import itertools
import math
from typing import Annotated, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.bands import (
    Banding,
    Bands,
    banding,
    deliver,
    outputs_of,
    paired,
    panel_for,
    stage,
    widest_panel,
)
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.matmul import multiplying
from minitensor.backends.cpu.packing import factor_type, sum_type, typed_regions
from minitensor.backends.cpu.products import listed_product
from minitensor.backends.cpu.weight_panels import Order, Spare, pack, spare_size
from minitensor.backends.layout import even_part
from minitensor.core import dtypes, threads
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.cpu.matrix_unit import STEP
from minitensor.machinery.intrinsics import parts, quotient, spaced, unravel
from minitensor.machinery.signatures import Dense, Epilogue, Scratch, Strided, size_of
from minitensor.ops.convolution import Convolution, TransposedConvolution, Windowed

PACKED_BYTES: int = 1 << 20  # of weights at a time
MAX_DEPTH: int = 288


class Pass(NamedTuple):
    """Some of a band's pixels times some of their taps."""

    first_row: int
    row_step: int
    per_row: int
    per_image: int
    pixel: int  # the first, in `starts` and `places`
    tap: int  # the first, in `steps` and in a panel
    depth: int
    is_first: int  # whether no earlier pass has had these pixels


def convolve(
    items: range, x: Annotated[Strided, "batch", "in_channels", "in_height", "in_width"],
    weight: Annotated[Strided, "groups", "outputs", "inputs", "taps"],
    bias: Annotated[Dense, "channels_or_0"],
    out: Annotated[Dense, "batch", "channels", "height", "width"], epilogue: Epilogue, order: Order,
    passes: Annotated[Dense, Pass, "pass_count"], starts: Annotated[Dense, "listed_pixels"],
    places: Annotated[Dense, "listed_pixels"], steps: Annotated[Dense, "depth"], bands: Bands,
    grid: tuple[int, int, int], lanewise: bool, has_gaps: bool,
    packed: Annotated[Scratch, "panels", "depth", "panel"],
    biases: Annotated[Scratch, "panels", "panel"], staged: Annotated[Scratch, "staged_size"],
    pairs: Annotated[Scratch, "pairs_size"], sums: Annotated[Scratch, "band_pixels", "panel"],
    spare: Spare, outputs: int, panel: int,
) -> None:  # fmt: skip
    inputs, (_, height, width) = x.shape[1] // len(weight), bands.shape
    factors, plane, staged_band, staged_input = pairs, bands.steps[1], -1, -1
    for item in items:
        group, block, band = unravel(item, grid)
        begin = block * len(packed) * panel
        end = min(begin + len(packed) * panel, outputs)
        first_input = begin if lanewise else group * inputs
        if band != staged_band or first_input != staged_input:
            needed = x[:, first_input : end if lanewise else first_input + inputs]
            stage(staged, needed, bands, band, staged_band)
            by_position = bands.shape[0], plane, quotient(bands.steps[0], plane)
            factors = paired(pairs, staged, by_position, (bands.steps[0], 1, plane))
            staged_band, staged_input = band, first_input
        image, top, left, images, rows, columns = outputs_of(bands, band)

        for p in range(parts(end - begin, panel)):
            first, channels = begin + p * panel, min(panel, end - begin - p * panel)
            channel = group * outputs + first
            wide = panel_for(channels, sums)
            weights = spaced(packed[p], (len(steps), wide), (wide, 1))
            totals = spaced(sums, (len(sums), wide), (wide, 1))
            if band == 0 or item == items.start:  # else the last item has packed the same
                pack(weights, weight[group, first : first + channels], order, spare)
                biases[p] = 0
                own = bias[None, channel : channel + channels]
                copy(biases[p, None, : own.shape[1]], own)
            if has_gaps:  # some outputs meet no tap
                copy(totals, spaced(biases[p], totals.shape, (0, 1)))
            for i in range(len(passes)):
                part = passes[i]
                count = parts(rows + part.row_step - part.first_row, part.row_step) - 1
                count = (images - 1) * part.per_image + count * part.per_row
                pixels = slice(part.pixel, part.pixel + count)
                taps = slice(part.tap, part.tap + part.depth)
                start, b = biases[p, : wide if part.is_first else 0], weights[taps]
                a = factors, starts[pixels], steps[taps]
                listed_product(totals, places[pixels], start, *a, b, lanewise)

            shape, pitch = (images, channels, rows, columns), width * wide
            result = spaced(sums, shape, (height * pitch, 1, pitch, wide))
            deliver(out[image:, channel:, top:, left:], result, epilogue)


@numba_kernel(Convolution, dtypes.REAL)
@numba_kernel(TransposedConvolution, dtypes.REAL)
def convolution(call: Call) -> Run:
    op, (x, weight, *bias, out) = cast("Windowed", call.op), typed_regions(call)
    if out.size == 0:
        return nothing
    transposed, wide = isinstance(op, TransposedConvolution), sum_type(call.dtype)
    groups, kernel = op.geometry.groups, (weight.shape[2], weight.shape[3])
    inputs, outputs, taps = x.shape[1] // groups, out.shape[1] // groups, math.prod(kernel)
    lanewise = inputs == outputs == 1 and groups > 1
    factor, terms = (wide, 1) if inputs < 2 else factor_type(call.dtype)
    size, words = size_of(wide), parts(inputs, terms)
    depth = words * taps
    groups, outputs = (1, groups) if lanewise else (groups, outputs)
    panel = widest_panel(size, lanewise=lanewise)
    most = panel if lanewise else max(PACKED_BYTES // (depth * size + 1), panel)
    block, pixels = even_part(outputs, most, panel), 1024 if lanewise else 512
    work = out.size * (depth // (8 * math.prod(op.geometry.stride) if transposed else 8) + 1)

    cell = panel if lanewise else 1
    wanted = min(4 * threads.get_num_threads(), work // GRAIN)
    while True:  # cut finer until each thread has a few items
        cut = banding(x, op.geometry, kernel, op.size, words * terms, pixels, cell, transposed)
        grid = groups, parts(outputs, block), cut.number
        if math.prod(grid) >= wanted or (pixels <= 64 and block == panel):
            break
        if block > panel and (block > pixels // 4 or pixels <= 64):
            block = parts(block, 2 * panel) * panel
        else:
            pixels //= 2

    if transposed:
        weight = layout.permuted(weight.view([groups, inputs, outputs, taps]), 0, 2, 1, 3)
    else:
        weight = weight.view([groups, outputs, inputs, taps])
    row_step = op.geometry.stride[0] if transposed else 1
    order, passes, tables = _tables(cut, kernel[1], words, terms, row_step)
    is_ordered = transposed or terms == 2
    launch = Launch(
        convolve, math.prod(grid), work, x, weight, bias[0] if bias else out.view([0]),
        out, out, np.reshape(order if is_ordered else [], (-1, 3)), passes, *tables, cut.bands,
        grid, lanewise, packed=factor, biases=wide, staged=x if terms == 2 else wide, pairs=factor,
        sums=wide, spare=weight, pairs_size=(cut.staged // 2 + STEP) * (terms == 2),
        has_gaps=sum(x.per_image for x in passes if x.is_first) < math.prod(cut.bands.shape[1:]),
        panels=block // panel, panel=panel, staged_size=cut.staged,
        band_pixels=math.prod(cut.bands.shape),
        spare_size=spare_size(panel, taps) if is_ordered and not lanewise else 0,
    )  # fmt: skip
    return job(call, launch)


def _is_pointwise(call: Call) -> bool:
    """Whether it is just a matmul for each image, with pixels enough to fill the tile's lanes."""
    op, (x, weight, *bias) = cast("Windowed", call.op), call.operands
    is_plain = op.geometry[:2] == ((1, 1), (0, 0)) and op.geometry.groups == 1 and not bias
    is_whole = weight.shape[2:] == (1, 1) and x.shape[2:] == op.size and x.contiguous
    return is_plain and is_whole and math.prod(op.size) >= 96


@numba_kernel(Convolution, dtypes.REAL, _is_pointwise)
@numba_kernel(TransposedConvolution, dtypes.REAL, _is_pointwise)
def pointwise_convolution(call: Call) -> Run:
    x, weight, out = typed_regions(call)
    x, out = (y.view([*y.shape[:2], math.prod(y.shape[2:])]) for y in (x, out))
    weight = weight.view(weight.shape[:2])
    weight = layout.transposed(weight) if isinstance(call.op, TransposedConvolution) else weight
    return multiplying(call, out, weight, x)


def _tables(
    cut: Banding, taps_across: int, inputs: int, terms: int, row_step: int
) -> tuple[list[Shape], list[Pass], list[Array]]:
    """How to pack the weights, the passes over a band, and their starts, places and steps.

    If each of the inputs holds two terms, the sum goes tap by tap, as the pairs lie in memory.
    """
    cut = cut.paired() if terms == 2 else cut
    order: list[Shape] = []
    passes, tables, pixel, tap = [], [], 0, 0
    for row, column in itertools.product(cut.rows.lines, cut.columns.lines):
        taps = np.ravel(row.taps[:, None] * taps_across + column.taps).tolist()
        steps = cut.steps(row, column, inputs)
        if terms == 2:
            order += [(own, tap + i * inputs, 1) for i, own in enumerate(taps)]
            steps = steps.reshape(inputs, len(taps)).T.ravel()
        else:
            order += [(own, tap + i, len(taps)) for i, own in enumerate(taps)]
        depth, width = inputs * len(taps), len(column.outputs)
        rows = int(row.outputs[0]), row_step, width, len(row.outputs) * width
        # With one tap, each step is another cache line of the input.
        most = MAX_DEPTH if len(taps) > 1 or terms == 2 else MAX_DEPTH // 2
        part = even_part(depth, most, STEP if terms == 2 else 1)
        for i in range(0, depth, part):
            passes.append(Pass(*rows, pixel, tap + i, min(part, depth - i), i == 0))
        starts = cut.starts(row, column)
        tables.append((starts, cut.pixels(row, column), steps))
        pixel, tap = pixel + len(starts), tap + depth
    return order, passes, [np.concatenate(table) for table in zip(*tables, strict=True)]

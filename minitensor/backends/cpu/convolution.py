"""Convolution and its transpose: for each band, (pixels, taps) @ (taps, output channels).

The tile's lanes are output channels, so no stride, dilation or image size wastes any. In a
depthwise convolution they are the groups, each with its own input.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.bands import Banding, banding, locate, read_bands, stager, vectors_for
from minitensor.backends.cpu.copying import clear, copier
from minitensor.backends.cpu.products import listed_multiplier, tiling
from minitensor.backends.layout import Table, even_part, parts
from minitensor.core import dtypes, threads
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Spec
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import call, words
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.convolution import Convolution, TransposedConvolution, Windowed

PACKED_BYTES: int = 1 << 20  # of weights at a time
MAX_DEPTH: int = 288


class Parameters(NamedTuple):
    """An item is a band and a block of one group's output channels. Steps are in bytes."""

    items: int
    per_chunk: int
    multiply: int
    lanewise: int
    has_bias: int
    inputs: int  # channels in a group
    outputs: int
    block: int
    panel: int
    depth: int
    weight_column: int
    row_stride: int  # between the rows of one pass
    has_gaps: int  # whether some outputs meet no tap
    staged_at: int  # in the scratch memory, after the packed weights
    sums_at: int
    runs: int
    passes: int
    bands: Table
    run_table: Table
    pass_table: Table
    starts: Table
    places: Table
    steps: Table


class WeightRun(NamedTuple):
    """Evenly spaced weights that become evenly spaced rows of a panel."""

    row: int
    row_step: int
    source: int
    source_step: int
    length: int


class Pass(NamedTuple):
    """Some of a band's pixels times some of their taps."""

    first_row: int
    per_row: int
    per_image: int
    pixel: int  # the first, in `starts` and `places`
    tap: int  # the first, in `steps` and in a panel
    depth: int
    fresh: int


_read = layout.reader(Parameters)
_read_run = layout.reader(WeightRun)
_read_pass = layout.reader(Pass)
_RUN_BYTES, _PASS_BYTES = 8 * len(WeightRun._fields), 8 * len(Pass._fields)


@numba_kernel(Convolution, dtypes.WIDE_REAL)
@numba_kernel(TransposedConvolution, dtypes.WIDE_REAL)
def convolution(call: Call) -> Run:
    op, (x, weight, *bias), (out,) = cast("Windowed", call.op), call.operands, call.results
    if out.size == 0:
        return nothing
    transposed, size = isinstance(op, TransposedConvolution), x.dtype.itemsize
    groups, taps = op.geometry.groups, (weight.shape[2], weight.shape[3])
    inputs, outputs, lanes = x.shape[1] // groups, out.shape[1] // groups, tiling(size).lanes
    lanewise = inputs == outputs == 1 and groups > 1
    groups, outputs = (1, groups) if lanewise else (groups, outputs)
    vectors, depth = 1 if lanewise else vectors_for(outputs, size), inputs * taps[0] * taps[1]
    panel = vectors * lanes
    block = (
        panel
        if lanewise
        else even_part(outputs, max(PACKED_BYTES // (depth * size + 1), panel), panel)
    )
    work = out.size * (depth // (8 * math.prod(op.geometry.stride) if transposed else 8) + 1)

    pixels = 1024 if lanewise else 512
    wanted = min(4 * threads.get_num_threads(), work // pool.GRAIN)
    while True:  # cut finer until each thread has a few items
        cut = banding(
            x, op.geometry, taps, op.size, inputs, pixels, lanewise=lanewise, transposed=transposed
        )
        items = groups * parts(outputs, block) * cut.bands.number
        if items >= wanted or (pixels <= 64 and block == panel):
            break
        if block > panel and (block > pixels // 4 or pixels <= 64):
            block = parts(block, 2 * panel) * panel
        else:
            pixels //= 2

    bands = cut.bands
    runs, passes, tables = _tables(cut, weight, inputs, panel * size, transposed)
    staged_at = block * (depth + 1) * size
    sums_at = staged_at + bands.images * bands.image
    chunks, per_chunk = pool.split(items, work, 4)
    parameters = Parameters(
        items, per_chunk, pool.address(listed_multiplier(size, vectors, lanewise).function),
        lanewise, bool(bias), inputs, outputs, block, panel, depth,
        size * (taps[0] * taps[1] if transposed else depth),
        op.geometry.stride[0] if transposed else 1,
        sum(x.per_image for x in passes if x.fresh) < bands.height * bands.width, staged_at,
        sums_at, len(runs), len(passes), list(bands), np.array(runs, np.int64),
        np.array(passes, np.int64), *tables,
    )  # fmt: skip
    scratch = sums_at + bands.images * bands.height * bands.width * panel * size
    phase = pool.Phase(_kernel(size), chunks, layout.flattened(parameters), scratch, True)
    return pool.in_turn([phase], work)


def _tables(
    cut: Banding, weight: Spec, inputs: int, pitch: int, transposed: bool
) -> tuple[list[WeightRun], list[Pass], tuple[Table, Table, Table]]:
    """How to pack the weights, the passes over a band, and their starts, places and steps."""
    size = weight.dtype.itemsize
    runs = [] if transposed else [WeightRun(0, 1, 0, size, weight.size // weight.shape[0])]
    passes: list[Pass] = []
    starts: list[int] = []
    places: list[int] = []
    steps: list[int] = []
    for row, column in itertools.product(cut.rows.lines, cut.columns.lines):
        taps = np.ravel(row.taps[:, None] * weight.shape[3] + column.taps).tolist()
        if transposed:
            channel = weight.size // max(weight.shape[0], 1) * size
            runs += [
                WeightRun(len(steps) + i, len(taps), tap * size, channel, inputs)
                for i, tap in enumerate(taps)
            ]
        depth, width = inputs * len(taps), len(column.outputs)
        # With one tap, each step is another cache line of the input.
        part = even_part(depth, MAX_DEPTH if len(taps) > 1 else MAX_DEPTH // 2)
        passes += [
            Pass(
                row.outputs[0],
                width,
                len(row.outputs) * width,
                len(starts),
                len(steps) + i,
                min(part, depth - i),
                i == 0,
            )
            for i in range(0, depth, part)
        ]
        starts += cut.starts(row, column).tolist()
        places += (cut.pixels(row, column) * pitch).tolist()
        steps += cut.steps(row, column, inputs).tolist()
    return runs, passes, (starts, places, steps)


@functools.cache
def _kernel(size: int) -> Callable[..., int]:
    copy, stage = copier(size), stager(size)

    def pack(packed: int, parameters: int, weight: int, bias: int, channels: int) -> None:
        """One panel: a row for each tap, and then one for the bias."""
        p = _read(parameters)
        pitch = p.panel * size
        if channels < p.panel:
            clear(packed, p.depth * pitch)
        clear(packed + p.depth * pitch, pitch)
        copy(packed + p.depth * pitch, 0, size, bias, 0, size, p.has_bias, channels)
        for i in range(p.runs):
            run = _read_run(parameters + p.run_table + i * _RUN_BYTES)
            copy(
                packed + run.row * pitch, run.row_step * pitch, size, weight + run.source,
                run.source_step, p.weight_column, run.length, channels,
            )  # fmt: skip

    def multiply(
        sums: int, parameters: int, staged: int, packed: int, images: int, rows: int
    ) -> None:
        p = _read(parameters)
        pitch = p.panel * size
        for i in range(p.passes):
            part = _read_pass(parameters + p.pass_table + i * _PASS_BYTES)
            pixels = (images - 1) * part.per_image + parts(
                rows - part.first_row, p.row_stride
            ) * part.per_row
            call(
                p.multiply, sums, parameters + p.places + 8 * part.pixel,
                packed + p.depth * pitch if part.fresh else 0, staged,
                parameters + p.starts + 8 * part.pixel, parameters + p.steps + 8 * part.tap,
                packed + part.tap * pitch, pixels, part.depth,
            )  # fmt: skip

    def convolve(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        b = read_bands(parameters + p.bands)
        staged = scratch + p.staged_at
        sums = scratch + p.sums_at
        pitch, blocks, plane = p.panel * size, parts(p.outputs, p.block), b.out_height * b.out_width
        every_channel = quotient(p.items, b.number * blocks) * p.outputs
        packed_block = staged_input = staged_band = -1
        for item in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            block = quotient(item, b.number)
            band, group = item - block * b.number, quotient(block, blocks)
            begin = (block - group * blocks) * p.block
            end = min(begin + p.block, p.outputs)
            first_input = begin if p.lanewise else group * p.inputs
            if band != staged_band or first_input != staged_input:
                x = words(buffers)[0] + first_input * b.in_channel
                inputs = end - begin if p.lanewise else p.inputs
                stage(staged, parameters + p.bands, x, inputs, band, staged_band)
                staged_band, staged_input = band, first_input
            image, top, left, images, rows, columns = locate(parameters + p.bands, band)
            # Whole rows lie end to end in the result.
            lines, length = (1, rows * columns) if b.across == 1 else (rows, columns)
            packed, j = scratch, begin
            while j < end:
                channel, channels = group * p.outputs + j, min(p.panel, end - j)
                if block != packed_block:
                    weight = (
                        words(buffers)[1] + group * p.outputs * p.depth * size + j * p.weight_column
                    )
                    pack(packed, parameters, weight, words(buffers)[2] + channel * size, channels)
                if p.has_gaps:
                    copy(
                        sums,
                        pitch,
                        size,
                        packed + p.depth * pitch,
                        0,
                        size,
                        images * b.height * b.width,
                        p.panel,
                    )
                multiply(sums, parameters, staged, packed, images, rows)
                for i in range(images * lines):
                    sample, line = (i, 0) if lines == 1 else (0, i)
                    first = (
                        ((image + sample) * every_channel + channel) * plane
                        + (top + line) * b.out_width
                        + left
                    )
                    source = sums + (sample * b.height + line) * b.width * pitch
                    out = words(buffers)[2 + p.has_bias] + first * size
                    copy(out, plane * size, size, source, size, pitch, channels, length)
                    for c in range(channels):
                        pool.finished(buffers, parameters, first + c * plane, length, scratch)
                packed, j = packed + (p.depth + 1) * pitch, j + p.panel
            packed_block = block
        return 0

    return convolve

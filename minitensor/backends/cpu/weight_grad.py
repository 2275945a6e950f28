"""A convolution's weight gradient: the sum over bands of (taps, pixels) @ (pixels, outputs).

It is the convolution's own product with the two tables swapped. A small weight gives too few items
to share out, so the bands are then split too, and a second phase adds the parts up.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.bands import banding, locate, read_bands, stager, vectors_for
from minitensor.backends.cpu.copying import clear, copier
from minitensor.backends.cpu.products import listed_multiplier, tiling
from minitensor.backends.cpu.summing import summing
from minitensor.backends.layout import Table, even_part, parts
from minitensor.core import dtypes, threads
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import call, words
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.convolution import ConvolutionWeightGrad, Windowed


class Parameters(NamedTuple):
    """An item is a share of the bands, and a block each of one group's inputs and outputs."""

    items: int
    per_chunk: int
    multiply: int
    lanewise: int
    shares: int
    groups: int
    inputs: int  # channels in a group
    outputs: int
    input_block: int
    output_block: int
    taps: int
    panel: int
    packed_at: int  # in the scratch memory, after the staged input
    sums_at: int
    bands: Table
    starts: Table
    places: Table
    steps: Table


_read = layout.reader(Parameters)


@numba_kernel(ConvolutionWeightGrad, dtypes.WIDE_REAL)
def convolution_weight_grad(call: Call) -> Run:
    op, (x, y), (out,) = cast("Windowed", call.op), call.operands, call.results
    if out.size == 0:
        return nothing
    size, groups, taps = x.dtype.itemsize, op.geometry.groups, op.size[0] * op.size[1]
    inputs, outputs = x.shape[1] // groups, y.shape[1] // groups
    lanewise = inputs == outputs == 1 and groups > 1
    groups, outputs = (1, groups) if lanewise else (groups, outputs)
    vectors = 1 if lanewise else vectors_for(outputs, size)
    panel = vectors * tiling(size).lanes
    output_block = panel if lanewise else even_part(outputs, 128, panel)
    input_block = even_part(inputs, max(min(512 // taps, 192), 1))
    cut = banding(
        x,
        op.geometry,
        op.size,
        (y.shape[2], y.shape[3]),
        input_block,
        1024 if lanewise else 288,
        lanewise=lanewise,
    )
    bands, (row,), (column,) = cut.bands, cut.rows.lines, cut.columns.lines

    work = y.size * (inputs * taps // 8 + 1)
    blocks = groups * parts(inputs, input_block) * parts(outputs, output_block)
    wanted = min(4 * threads.get_num_threads(), work // pool.GRAIN)
    # No share has so many bands that its float32 sums would drift.
    shares = max(min(parts(wanted, blocks), bands.number), parts(bands.number, 1024), 1)
    chunks, per_chunk = pool.split(blocks * shares, work)
    packed_at = bands.images * bands.image
    sums_at = packed_at + bands.images * bands.height * bands.width * panel * size
    parameters = Parameters(
        blocks * shares, per_chunk,
        pool.address(listed_multiplier(size, vectors, lanewise).function), lanewise, shares, groups,
        inputs, outputs, input_block, output_block, taps, panel, packed_at, sums_at, list(bands),
        cut.steps(row, column, input_block), np.arange(input_block * taps) * panel * size,
        cut.starts(row, column),
    )  # fmt: skip
    scratch = sums_at + input_block * taps * output_block * size
    phase = pool.Phase(_kernel(size), chunks, layout.flattened(parameters), scratch)
    if shares == 1:
        return pool.in_turn([phase], work)
    phases = [phase, summing(x.dtype, shares, out.size, 3, 0, out.size, 2)]
    return pool.in_turn(phases, work, shares * out.size * size)


@functools.cache
def _kernel(size: int) -> Callable[..., int]:
    copy, stage = copier(size), stager(size)

    def weight_grad(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        b = read_bands(parameters + p.bands)
        packed = scratch + p.packed_at
        sums = scratch + p.sums_at
        pitch, plane, depth = p.panel * size, b.out_height * b.out_width * size, p.inputs * p.taps
        down, across = parts(p.inputs, p.input_block), parts(p.outputs, p.output_block)
        clear(packed, sums - packed)
        for item in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            strip = quotient(item, down)
            whole = quotient(strip, across)
            share = quotient(whole, p.groups)
            group, begin = whole - share * p.groups, (strip - whole * across) * p.output_block
            first_input = (item - strip * down) * p.input_block
            inputs = min(p.input_block, p.inputs - first_input)
            outputs = min(p.output_block, p.outputs - begin)
            x = (
                words(buffers)[0]
                + (begin if p.lanewise else group * p.inputs + first_input) * b.in_channel
            )
            channel = group * p.outputs + begin
            taps = inputs * p.taps
            panels = parts(outputs, p.panel)
            clear(sums, panels * taps * pitch)
            previous = -1
            for band in range(
                quotient(share * b.number, p.shares), quotient((share + 1) * b.number, p.shares)
            ):
                stage(
                    scratch,
                    parameters + p.bands,
                    x,
                    outputs if p.lanewise else inputs,
                    band,
                    previous,
                )
                image, top, left, images, rows, columns = locate(parameters + p.bands, band)
                previous, pixels = band, rows * columns
                y = words(buffers)[1] + channel * plane + (top * b.out_width + left) * size
                for j in range(panels):
                    for i in range(images):
                        source = y + ((image + i) * p.groups * p.outputs + j * p.panel) * plane
                        copy(
                            packed + i * pixels * pitch,
                            pitch,
                            size,
                            source,
                            size,
                            plane,
                            pixels,
                            min(p.panel, outputs - j * p.panel),
                        )
                    call(
                        p.multiply, sums + j * taps * pitch, parameters + p.places, 0, scratch,
                        parameters + p.starts, parameters + p.steps, packed, taps, images * pixels,
                    )  # fmt: skip
            out = words(buffers)[3 if p.shares > 1 else 2]
            out += ((share * p.groups * p.outputs + channel) * depth + first_input * p.taps) * size
            for j in range(panels):
                target, source = out + j * p.panel * depth * size, sums + j * taps * pitch
                copy(
                    target,
                    depth * size,
                    size,
                    source,
                    size,
                    pitch,
                    min(p.panel, outputs - j * p.panel),
                    taps,
                )
        return 0

    return weight_grad

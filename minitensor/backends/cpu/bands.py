"""How a convolution meets its input: a band at a time.

A band is some rows of the output, or a few whole small images. The input under it is copied once,
with its padding, to a thread's scratch memory. There, the value that pixel p meets at tap t lies at
starts[p] + steps[t]. So the register tile reads it as a matrix, and nothing is ever unfolded.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import clear, copier
from minitensor.backends.cpu.products import tiling
from minitensor.backends.layout import even_part, parts
from minitensor.core.spec import Array, Spec
from minitensor.machinery.cpu.native import Routine
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.convolution import Geometry
from minitensor.ops.primitive import Pair

STAGED_BYTES: int = 3 << 17  # what a band's input should fit in, so as to stay in the cache


class Line(NamedTuple):
    """Along one axis of a band: some outputs, and the taps that they all meet."""

    outputs: Array
    reads: Array  # for each output; this plus a tap's shift is a position in the staged input
    taps: Array
    shifts: Array


class Axis(NamedTuple):
    """One axis of the bands."""

    length: int  # outputs in each
    advance: int  # how much further along the input each begins
    origin: int  # where in the input the first begins
    extent: int  # how much of the input each needs
    lines: list[Line]


def _axis(geometry: Geometry, i: int, taps: int, length: int, transposed: bool) -> Axis:
    stride, padding, dilation = geometry.stride[i], geometry.padding[i], geometry.dilation[i]
    outputs, every = np.arange(length), np.arange(taps)
    if not transposed:
        lines = [Line(outputs, outputs * stride, every, every * dilation - padding)]
    else:  # only every stride-th output meets a tap, so each remainder is a convolution of its own
        lines = []
        for rest in range(min(stride, length)):
            shifts, missed = np.divmod(rest + padding - every * dilation, stride)
            own = outputs[rest::stride]
            lines.append(Line(own, own // stride, every[missed == 0], shifts[missed == 0]))
    origin = min((int(x.shifts.min()) for x in lines if len(x.taps)), default=0)
    end = max((int(x.reads[-1] + x.shifts.max()) for x in lines if len(x.taps)), default=0) + 1
    lines = [x._replace(shifts=x.shifts - origin) for x in lines]
    return Axis(
        length, length // stride if transposed else length * stride, origin, end - origin, lines
    )


class Bands(NamedTuple):
    """What a kernel knows of the bands. Steps are in bytes."""

    number: int
    batch: int
    images: int  # in each
    down: int  # how many cover an image's rows, and its columns
    across: int
    height: int  # of each, in outputs
    width: int
    out_height: int
    out_width: int
    row_advance: int
    row_origin: int
    rows: int
    column_advance: int
    column_origin: int
    columns: int
    in_height: int
    in_width: int
    in_image: int
    in_channel: int
    in_row: int
    in_column: int
    # Steps in the staged input.
    cell: int
    plane: int
    image: int


read_bands = layout.reader(Bands)


class Banding(NamedTuple):
    """The bands of one call, from which its tables are made."""

    bands: Bands
    rows: Axis
    columns: Axis

    def starts(self, row: Line, column: Line) -> Array:
        """Where in the staged input each pixel of two lines begins."""
        images = np.arange(self.bands.images)[:, None, None] * self.bands.image
        return np.ravel(images + self._cells(row.reads, column.reads))

    def steps(self, row: Line, column: Line, channels: int) -> Array:
        """How far from there it meets each tap of each channel."""
        planes = np.arange(channels)[:, None, None] * self.bands.plane
        return np.ravel(planes + self._cells(row.shifts, column.shifts))

    def pixels(self, row: Line, column: Line) -> Array:
        """The pixels' numbers within the band."""
        images = np.arange(self.bands.images)[:, None, None] * self.bands.height
        return np.ravel((images + row.outputs[:, None]) * self.bands.width + column.outputs)

    def _cells(self, rows: Array, columns: Array) -> Array:
        return np.asarray((rows[:, None] * self.bands.columns + columns) * self.bands.cell)


def banding(
    x: Spec,
    geometry: Geometry,
    taps: Pair,
    size: Pair,
    channels: int,
    pixels: int,
    *,
    lanewise: bool,
    transposed: bool = False,
) -> Banding:
    """Bands of about `pixels` outputs at most, for which so many channels are staged.

    If `lanewise`, a vector's worth of channels lie side by side at each position.
    """
    down, across = geometry.stride if transposed else (1, 1)
    most = min(pixels * down * across, 1 << 14)
    width = min(size[1], even_part(size[1], max(most // down, 1), across))
    height = min(
        size[0], even_part(size[0], max(most // width, 1), down) if width == size[1] else down
    )
    images = (
        even_part(x.shape[0], max(most // (height * width), 1)) if (height, width) == size else 1
    )
    rows, columns = (
        _axis(geometry, i, taps[i], n, transposed) for i, n in enumerate((height, width))
    )
    itemsize = x.dtype.itemsize
    cell = itemsize * tiling(itemsize).lanes if lanewise else itemsize
    # An odd number of cache lines, so that the channels do not fall on the same sets of the cache.
    plane = (parts(rows.extent * columns.extent * cell, 64) | 1) * 64
    if images * channels * plane > STAGED_BYTES and pixels > 64:
        finer = banding(
            x, geometry, taps, size, channels, pixels // 2, lanewise=lanewise, transposed=transposed
        )
        # Under a wide dilation, a smaller band needs nearly as much.
        staged = finer.bands.number * finer.bands.images * finer.bands.image
        if (
            staged
            < 1.6 * x.shape[0] * parts(size[0], height) * parts(size[1], width) * channels * plane
        ):
            return finer
    counts = parts(size[0], height), parts(size[1], width)
    bands = Bands(
        parts(x.shape[0], images) * counts[0] * counts[1], x.shape[0], images, *counts, height,
        width, *size, rows.advance, rows.origin, rows.extent, columns.advance, columns.origin,
        columns.extent, x.shape[2], x.shape[3], x.strides[0], x.strides[1], x.strides[2],
        x.strides[3], cell, itemsize if lanewise else plane, channels * plane,
    )  # fmt: skip
    return Banding(bands, rows, columns)


def vectors_for(columns: int, itemsize: int) -> int:
    """How many vectors wide a tile should be. A wider one is quicker, but may waste lanes."""
    _, lanes, panel = tiling(itemsize)
    costs = {
        v: parts(columns, v * lanes) * max(v + 0.1, 1.7) for v in (1, 2, 4) if v * lanes <= panel
    }
    return min(costs, key=costs.__getitem__)


def locate(address: int, band: int) -> tuple[int, int, int, int, int, int]:
    """In a kernel: a band's first image, row and column of outputs, and how many it has of each."""
    b = read_bands(address)
    strip = quotient(band, b.across)
    block = quotient(strip, b.down)
    image = block * b.images
    top = (strip - block * b.down) * b.height
    left = (band - strip * b.across) * b.width
    rows, columns = min(b.height, b.out_height - top), min(b.width, b.out_width - left)
    return image, top, left, min(b.images, b.batch - image), rows, columns


@functools.cache
def stager(size: int) -> Routine:
    """Copies a band's input. `previous` is the band that the same memory held, or -1."""
    copy = copier(size)

    def stage(target: int, address: int, x: int, channels: int, band: int, previous: int) -> None:
        b = read_bands(address)
        image, top, left, images, _, _ = locate(address, band)
        top = quotient(top, b.height) * b.row_advance + b.row_origin
        left = quotient(left, b.width) * b.column_advance + b.column_origin
        row, column, pitch = max(top, 0), max(left, 0), b.columns * b.cell
        rows = min(top + b.rows, b.in_height) - row
        columns = min(left + b.columns, b.in_width) - column
        clipped = rows < b.rows or columns < b.columns
        if previous < 0 or (clipped and (band - previous) % (b.down * b.across) != 0):
            clear(target, b.images * b.image)
        target += (row - top) * pitch + (column - left) * b.cell
        x += image * b.in_image + row * b.in_row + column * b.in_column
        for _ in range(images if rows > 0 and columns > 0 else 0):
            if b.cell == size:
                for c in range(channels):
                    copy(
                        target + c * b.plane,
                        pitch,
                        size,
                        x + c * b.in_channel,
                        b.in_row,
                        b.in_column,
                        rows,
                        columns,
                    )
            else:
                for i in range(rows):
                    copy(
                        target + i * pitch,
                        b.cell,
                        size,
                        x + i * b.in_row,
                        b.in_column,
                        b.in_channel,
                        columns,
                        channels,
                    )
            target, x = target + b.image, x + b.in_image

    return Routine(stage)

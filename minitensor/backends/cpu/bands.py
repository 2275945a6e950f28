"""How a convolution meets its input: a band at a time.

A band is some rows of the output, or a few whole small images. The input under it is copied once,
with its padding, to a thread's scratch memory. There, the value that pixel p meets at tap t lies at
starts[p] + steps[t]. So the register tile reads it as a matrix, and nothing is ever unfolded.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.fetching import fetch
from minitensor.backends.cpu.packing import packed
from minitensor.backends.cpu.products import widest_tile
from minitensor.backends.layout import even_part
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.cpu.pairs import terms_in, typed_like
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of
from minitensor.machinery.intrinsics import parts, shaped, spaced, unravel
from minitensor.machinery.signatures import Region, Strided, size_of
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
    advance = length // stride if transposed else length * stride
    return Axis(length, advance, origin, end - origin, lines)


class Bands(NamedTuple):
    """What a kernel knows of the bands."""

    grid: Shape  # how many cover the batch, an image's rows, and its columns
    shape: Shape  # of each: its images, and its rows and columns of outputs
    whole: Shape  # the same of all the output
    advance: Pair  # how much further along the input each begins than the one before
    origin: Pair  # where in the input the first begins
    extent: Pair  # how much of the input each needs
    steps: Shape  # in the staged input, between its images, channels, rows and columns


class Banding(NamedTuple):
    """The bands of one call, from which its tables are made."""

    bands: Bands
    rows: Axis
    columns: Axis

    @property
    def number(self) -> int:
        return math.prod(self.bands.grid)

    @property
    def staged(self) -> int:
        """How many elements a band's input takes."""
        return self.bands.shape[0] * self.bands.steps[0]

    def paired(self) -> Banding:
        """For the tables of an input whose channels are in pairs, side by side at each position."""
        image, plane, row, _ = self.bands.steps
        words = image // plane // 2
        return self._replace(bands=self.bands._replace(steps=(image // 2, 1, row * words, words)))

    def starts(self, row: Line, column: Line) -> Array:
        """Where each pixel of two lines begins in the staged input."""
        images = np.arange(self.bands.shape[0])[:, None, None] * self.bands.steps[0]
        return np.ravel(images + self._cells(row.reads, column.reads))

    def steps(self, row: Line, column: Line, channels: int) -> Array:
        """How far from there it meets each tap of each channel."""
        planes = np.arange(channels)[:, None, None] * self.bands.steps[1]
        return np.ravel(planes + self._cells(row.shifts, column.shifts))

    def pixels(self, row: Line, column: Line) -> Array:
        """The pixels' numbers within the band."""
        images, height, width = self.bands.shape
        rows = np.arange(images)[:, None, None] * height + row.outputs[:, None]
        return np.ravel(rows * width + column.outputs)

    def _cells(self, rows: Array, columns: Array) -> Array:
        return np.asarray(rows[:, None] * self.bands.steps[2] + columns * self.bands.steps[3])


def banding(
    x: Region, geometry: Geometry, taps: Pair, size: Pair, channels: int, pixels: int,
    cell: int, transposed: bool,
) -> Banding:  # fmt: skip
    """Bands of about `pixels` outputs at most, for which so many channels are staged.

    Each of those stands for a `cell` of channels, which lie side by side at each position.
    """
    down, across = geometry.stride if transposed else (1, 1)
    most = min(pixels * down * across, 1 << 14)
    width = min(size[1], even_part(size[1], max(most // down, 1), across))
    height = even_part(size[0], max(most // width, 1), down) if width == size[1] else down
    height, is_whole = min(size[0], height), height >= size[0] and width == size[1]
    images = even_part(x.shape[0], max(most // (height * width), 1)) if is_whole else 1
    rows = _axis(geometry, 0, taps[0], height, transposed)
    columns = _axis(geometry, 1, taps[1], width, transposed)
    itemsize = max(size_of(x.element), 4)  # half precision is widened, or paired
    pitch = (columns.extent + columns.extent % 2 * (size_of(x.element) == 2)) * cell  # whole pairs
    # An odd number of cache lines, so that the channels do not fall on the same sets of the cache.
    plane = (parts(rows.extent * pitch * itemsize, 64) | 1) * 64 // itemsize
    grid = parts(x.shape[0], images), parts(size[0], height), parts(size[1], width)
    if images * channels * plane * itemsize > STAGED_BYTES and pixels > 64:
        finer = banding(x, geometry, taps, size, channels, pixels // 2, cell, transposed)
        # Under a wide dilation, a smaller band needs nearly as much.
        if finer.number * finer.staged < 1.6 * x.shape[0] * grid[1] * grid[2] * channels * plane:
            return finer
    bands = Bands(
        grid, (images, height, width), (x.shape[0], *size), (rows.advance, columns.advance),
        (rows.origin, columns.origin), (rows.extent, columns.extent),
        (channels * plane, 1 if cell > 1 else plane, pitch, cell),
    )  # fmt: skip
    return Banding(bands, rows, columns)


def panel_for(columns: int, like: Array) -> int:
    """How wide a tile so many columns get: one vector, two, or the widest."""
    vectors = parts(columns, lanes_of(like))
    return lanes_of(like) * (vectors if vectors <= 2 else widest_tile())


def widest_panel(itemsize: int, *, lanewise: bool) -> int:
    return host().vector_bytes // itemsize * (1 if lanewise else widest_tile())


def outputs_of(bands: Bands, band: int) -> tuple[int, int, int, int, int, int]:
    """A band's first image, row and column of outputs, and how many it has of each."""
    (block, down, across), (images, rows, columns) = unravel(band, bands.grid), bands.shape
    image, top, left = block * images, down * rows, across * columns
    rows, columns = min(rows, bands.whole[1] - top), min(columns, bands.whole[2] - left)
    return image, top, left, min(images, bands.whole[0] - image), rows, columns


def stage(memory: Array, x: Array, bands: Bands, band: int, previous: int) -> None:
    """Copy the input under a band. `previous` is the band that the memory held, or -1."""
    (block, down, across), (height, width) = unravel(band, bands.grid), bands.extent
    top = down * bands.advance[0] + bands.origin[0]
    left = across * bands.advance[1] + bands.origin[1]
    images = slice(block * bands.shape[0], (block + 1) * bands.shape[0])
    under = x[images, :, max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    # The padding is still there if the last band lay at the same place in other images.
    is_clipped = under.shape[2] < height or under.shape[3] < width
    if previous < 0 or (is_clipped and (band - previous) % (bands.grid[1] * bands.grid[2])):
        memory[:] = 0
    padding = max(-top, 0) * bands.steps[2] + max(-left, 0) * bands.steps[3]
    copy_images(spaced(memory[padding:], under.shape, bands.steps), under)


def paired(room: Array, staged: Array, shape: Shape, steps: Shape) -> Array:
    """The staged input as the tile reads it: as it is, unless the room is for pairs of bfloat16.

    Those fill it in order, from a view of three axes whose last runs along the sum.
    """
    if terms_in(room) == 1:
        return typed_like(staged, room)
    terms, pairs = spaced(staged, shape, steps), shaped(room, shape[0], shape[1], shape[2] // 2)
    for i in range(len(terms)):
        packed(pairs[i], terms[i])
    return room


def staged_images(memory: Array, bands: Bands, channels: int) -> Array:
    """What `stage` has left, with its padding, as (images, channels, rows, columns)."""
    return spaced(memory, (bands.shape[0], channels, *bands.extent), bands.steps)


def deliver(out: Array, values: Array, epilogue: Any) -> None:
    """Copy images to the start of a result's, as far as both reach, and finish them."""
    images, channels, rows, columns = values.shape
    target = out[:images, :channels, :rows, :columns]
    images, channels, rows, columns = target.shape
    copy_images(target, values[:images, :channels, :rows, :columns])
    if target.strides[2] == columns * out.itemsize:  # whole rows lie end to end
        rows, columns = 1, rows * columns
    for line in range(images * channels * rows):
        image, channel, row = unravel(line, (images, channels, rows))
        finish(epilogue, spaced(target[image, channel, row], (columns,), (1,)))


Images = Annotated[Strided, "images", "channels", "rows", "columns"]


@routine(only_moves=True)
def copy_images(target: Images, source: Images) -> None:
    """As the fewest and largest matrices that are dense in one direction on each side."""
    images, channels, rows, columns = source.shape
    to, of = _steps(target), _steps(source)
    if rows == 1 or (to[2] == columns * to[3] and of[2] == columns * of[3]):
        outer, inner, shape = 2, 1, (1, channels, rows * columns)
    elif to[3] == 1 and of[3] == 1:
        outer, inner, shape = 1, 2, (channels, rows, columns)
    else:
        outer, inner, shape = 2, 1, (rows, channels, columns)
    for image in range(images):
        for channel in range(channels):  # the planes are many short streams
            if of[3] == 1:
                fetch(source[image, channel], rows * of[2])
            elif to[3] == 1:
                fetch(target[image, channel], rows * to[2])
        targets = spaced(target[image], shape, (to[outer], to[inner], to[3]))
        sources = spaced(source[image], shape, (of[outer], of[inner], of[3]))
        for i in range(shape[0]):
            copy(targets[i], sources[i])


def _steps(x: Array) -> Shape:
    a, b, c, d = x.strides
    return a // x.itemsize, b // x.itemsize, c // x.itemsize, d // x.itemsize

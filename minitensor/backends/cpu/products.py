"""The loops around the register tile, which matmul, convolution and attention share."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from minitensor.backends.cpu import tile
from minitensor.machinery.cpu.native import Routine
from minitensor.machinery.cpu.target import host

HEIGHT: int = 6  # rows of the register tile


class Tiling(NamedTuple):
    """The widths of the tile on this processor, in elements."""

    size: int  # of one, in bytes
    lanes: int  # in a vector
    panel: int  # in the widest tile

    @property
    def vector(self) -> tile.Vector:
        return tile.Vector(self.size, self.lanes)


@functools.cache
def tiling(size: int) -> Tiling:
    # The sums take three quarters of the registers, and a row of the panel most of the rest.
    lanes = host().vector_bytes // size
    return Tiling(size, lanes, lanes * (host().registers // 8))


@functools.cache
def multiplier(size: int) -> Routine:
    """c = source + a @ b, with steps in bytes. A source of 0 stands for zeros.

    The rows of `b` are contiguous within each panel, and can be read to the end of their last
    vector. A strip of `a` stays in the first-level cache while it sweeps across the panels.
    """
    (_, lanes, panel), vector = tiling(size), tiling(size).vector
    half, zeros = panel // 2, np.zeros(panel * size, np.uint8)
    full_tile = tile.register_tile(vector, HEIGHT, panel // lanes)
    low_tile = tile.register_tile(vector, 2, panel // lanes)
    half_tile = tile.register_tile(vector, HEIGHT, half // lanes)
    last_tile = tile.register_tile(vector, HEIGHT, 1, ragged=True)

    def multiply(
        c: int, c_row: int, source: int, source_row: int, a: int, a_row: int, a_column: int,
        b: int, b_row: int, b_panel: int, rows: int, columns: int, depth: int,
    ) -> None:  # fmt: skip
        source_column = size if source else 0
        if not source:
            source, source_row = int(np.int64(zeros.ctypes.data)), 0
        while rows > 0:
            j, start = 0, b
            while j < columns:
                left, old, out = columns - j, source + j * source_column, c + j * size
                terms = (
                    a,
                    a_row,
                    a_column,
                    start,
                    b_row,
                    depth,
                    rows,
                    left,
                    old,
                    source_row,
                    out,
                    c_row,
                )
                if left >= panel:
                    if rows > 2:
                        full_tile(*terms)
                    else:
                        low_tile(*terms)
                    j, start = j + panel, start + b_panel
                elif left >= half:
                    half_tile(*terms)
                    j, start = j + half, start + half * size
                else:
                    last_tile(*terms)
                    j, start = j + lanes, start + lanes * size
            a, source, c = a + HEIGHT * a_row, source + HEIGHT * source_row, c + HEIGHT * c_row
            rows -= HEIGHT

    return Routine(multiply)


@functools.cache
def listed_multiplier(size: int, vectors: int, lanewise: bool) -> Routine:
    """`tile.listed_tile` for any number of rows. Here the panel of `b` is what stays cached."""
    vector = tiling(size).vector
    full_tile = tile.listed_tile(vector, HEIGHT, vectors, lanewise)
    low_tile = tile.listed_tile(vector, HEIGHT // 2, vectors, lanewise)
    b_row = vectors * vector.bytes

    def multiply_listed(
        c: int,
        places: int,
        first: int,
        a: int,
        starts: int,
        steps: int,
        b: int,
        rows: int,
        depth: int,
    ) -> None:
        while rows > HEIGHT // 2:
            full_tile(a, starts, steps, b, b_row, depth, rows, first, c, places)
            starts, places, rows = starts + 8 * HEIGHT, places + 8 * HEIGHT, rows - HEIGHT
        if rows > 0:
            low_tile(a, starts, steps, b, b_row, depth, rows, first, c, places)

    return Routine(multiply_listed)

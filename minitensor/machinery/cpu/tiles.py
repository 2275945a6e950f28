"""The entry of every elementwise loop: it hands the loop dense rows, whatever the arrays' layout.

The work is cut into tiles. An array that is broadcast or strided along a tile's rows is staged: it
is copied, a tile at a time, to memory that stays in the cache. This code is compiled once, for all
ops and dtypes, so it knows the arrays only by their addresses.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, cast

import numpy as np

from minitensor.core.spec import Array
from minitensor.machinery.binding import Group, Laid, Number
from minitensor.machinery.cpu import native, pool
from minitensor.machinery.cpu.entries import Launch
from minitensor.machinery.cpu.routines import Routine
from minitensor.machinery.instructions import (
    I64,
    ArrayType,
    Builder,
    Instruction,
    Register,
    Window,
    call,
    instruction,
    word_at,
)
from minitensor.machinery.intrinsics import parts, quotient, unravel
from minitensor.machinery.signatures import Dense, Memory, Region, Scratch, size_of
from minitensor.machinery.unpacking import Entry

STAGED_TILE: int = 2048  # elements
MAX_ARRAYS: int = 48  # with tiles of complex128, that many fit in a thread's scratch memory
_STAGE = 16 * STAGED_TILE + 320  # the odd bytes keep stages off each other's sets of the cache

Words = Annotated[Scratch, np.int64, "arrays"]


class _FromRow(Entry):
    """`entry(position, length, rows)`, where `rows` is the address of a table of the vectors."""

    @staticmethod
    def word(builder: Builder, given: Sequence[Any], index: int) -> Register:
        return given[1]

    def locate(self, builder: Builder, given: Sequence[Any], x: Laid) -> Any:
        return word_at(builder, given[2], self.number(builder, given, x.buffer))


@functools.cache
def loop_address(loop: Callable[..., None], vectors: tuple[tuple[type, int], ...]) -> int:
    """The machine code for `loop(position, length, *vectors)`.

    Each vector is given as the type of its elements, and their number if that is not the length.
    """
    kinds = [Laid(Memory.DENSE, x, k, 0, (n or Number(0),)) for k, (x, n) in enumerate(vectors)]
    return native.address(_FromRow(loop, Group(tuple, tuple(kinds)), 3, (int, int)))


class _Walk(NamedTuple):
    """How to go through one array. Steps are in elements."""

    size: int  # of an element, in bytes
    row_step: int
    column_step: int
    copier: int  # the address of the copy that stages it, or 0
    is_read: int
    is_written: int


@instruction("int64")
def _address(builder: Builder, x: Window) -> Register:
    return builder.ptrtoint(x.start, I64)


@instruction(lambda *numbers: ArrayType(np.uint8, 2))
def _matrix(builder: Builder, address: Register, *numbers: Register) -> Window:
    return Window(address, numbers[:2], numbers[2:])


@functools.cache
def _sweeper(copy: Instruction) -> Callable[..., None]:
    def sweep(
        tiles: range, buffers: Annotated[Array, Memory.ADDRESSES, "arrays"],
        walks: Annotated[Dense, _Walk, "arrays"], planes: Annotated[Dense, "rank"],
        plane_steps: Annotated[Dense, "arrays", "rank"], loop: int, grid: tuple[int, int, int],
        plane_shape: tuple[int, int], tile_shape: tuple[int, int], joined: bool, rows: Words,
        pitches: Words, places: Words, stages: Annotated[Scratch, np.uint8, "arrays", _STAGE],
    ) -> None:  # fmt: skip
        staged_shape = -1, -1
        for tile in tiles:
            plane, down, across = unravel(tile, grid)
            top, left = down * tile_shape[0], across * tile_shape[1]
            height = min(tile_shape[0], plane_shape[0] - top)
            width = min(tile_shape[1], plane_shape[1] - left)
            for i in range(len(walks)):
                walk, rest = walks[i], plane
                offset = top * walk.row_step + left * walk.column_step
                for axis in range(len(planes)):  # the innermost first
                    outer = quotient(rest, planes[axis])
                    offset += (rest - outer * planes[axis]) * plane_steps[i, axis]
                    rest = outer
                place = buffers[i] + offset * walk.size
                rows[i] = _address(stages[i]) if walk.copier else place
                pitches[i] = (width if walk.copier else walk.row_step) * walk.size
                # A broadcast operand often gives the same tile again.
                is_there = place == places[i] and staged_shape == (height, width)
                if walk.copier and walk.is_read and not is_there:
                    source = _matrix(place, height, width, walk.row_step, walk.column_step)
                    copy(walk.copier, _matrix(rows[i], height, width, width, 1), source)
                places[i] = place
            staged_shape = height, width

            for _ in range(1 if joined else height):
                if call(loop, left, height * width if joined else width, _address(rows)):
                    raise ArithmeticError
                for i in range(len(walks)):
                    rows[i] += pitches[i]

            for i in range(len(walks)):
                walk = walks[i]
                if walk.copier and walk.is_written:
                    target = _matrix(places[i], height, width, walk.row_step, walk.column_step)
                    copy(walk.copier, target, _matrix(_address(stages[i]), height, width, width, 1))

    return sweep


_indirect = functools.cache(Routine.through_address)


def tiled(
    loop: int, arrays: Sequence[Region], read: int, written: Sequence[int], staged: Sequence[bool],
    copy: Callable[..., None], tile: tuple[int, int], joined: bool, work: int,
) -> Launch:  # fmt: skip
    """Run a loop over arrays of one shape, of which the first few are read. A tile lies on their
    last two axes, and if its rows are `joined` the loop takes them all at once."""
    routine, (*planes, height, width) = cast("Routine", copy), arrays[0].shape
    walks = []
    for i, x in enumerate(arrays):
        copier = pool.address(routine.entry(routine.code_for(x.element))) if staged[i] else 0
        size, (row_step, column_step) = size_of(x.element), x.steps[-2:]
        walks.append(_Walk(size, row_step, column_step, copier, i < read, i in written))
    grid = math.prod(planes), parts(height, tile[0]), parts(width, tile[1])
    return Launch(
        _sweeper(_indirect(routine)), math.prod(grid), work,
        Region(0, (len(arrays),), (1,), np.int64), walks, planes[::-1],
        np.array([x.steps[-3::-1] for x in arrays], np.int64), loop, grid, (height, width), tile,
        joined,
    )  # fmt: skip

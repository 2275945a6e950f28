"""Copying a strided rectangle, which is how every kernel brings its data into shape."""

from __future__ import annotations

import functools

from minitensor.backends import layout
from minitensor.backends.cpu import tile
from minitensor.machinery.cpu.native import Routine
from minitensor.machinery.instructions import Instruction, c_function, pointer

_memset: Instruction = c_function("memset")
_copy_32_bytes: Instruction = tile.vector_copy(tile.Vector(4, 8))
_copy_16_bytes: Instruction = tile.vector_copy(tile.Vector(4, 4))


def clear(address: int, size: int) -> None:
    """In a kernel: set so many bytes to zero."""
    _memset(address, 0, size)


@functools.cache
def copier(size: int) -> Routine:
    """`copy(target, its two steps, source, its two steps, rows, columns)`, for values of `size`.

    Steps are in bytes. The two rectangles must not overlap.
    """
    example = layout.copied_as(size)
    side = 32 // size if size in (4, 8) else 0
    transpose = tile.square_transpose(size if side else 4)

    def copy(
        target: int, target_row: int, target_column: int, source: int, source_row: int,
        source_column: int, rows: int, columns: int,
    ) -> None:  # fmt: skip
        if target_row == size and (target_column != size or columns == 1):
            target_row, target_column, rows, columns = target_column, target_row, columns, rows
            source_row, source_column = source_column, source_row
        length, dense = columns * size, target_column == size
        # A last vector or square that would run past the end is moved back, over its neighbour.
        if dense and source_column == size and length >= 16:
            for _ in range(rows):
                if length >= 32:
                    j = 0
                    while j < length - 32:
                        _copy_32_bytes(target + j, source + j)
                        j += 32
                    _copy_32_bytes(target + length - 32, source + length - 32)
                else:
                    _copy_16_bytes(target, source)
                    _copy_16_bytes(target + length - 16, source + length - 16)
                target += target_row
                source += source_row
        elif dense and source_row == size and side and rows >= side and columns >= side:
            # The inner loop follows the array whose lines lie further apart, to use them up whole.
            to_inner, from_inner, inner = target_row, size, rows
            to_outer, from_outer, outer = size, source_column, columns
            if abs(target_row) > abs(source_column):
                to_inner, to_outer, inner, outer = to_outer, to_inner, outer, inner
                from_inner, from_outer = from_outer, from_inner
            j = 0
            while j < outer:
                i, j = 0, min(j, outer - side)
                to, start = target + j * to_outer, source + j * from_outer
                while i < inner:
                    i = min(i, inner - side)
                    transpose(to + i * to_inner, target_row, start + i * from_inner, source_column)
                    i += side
                j += side
        elif dense and source_column == 0:
            for i in range(rows):
                value, row = pointer(source + i * source_row, example)[0], pointer(target, example)
                for j in range(columns):
                    row[j] = value
                target += target_row
        else:
            for _ in range(rows):
                for j in range(columns):
                    value = pointer(source + j * source_column, example)[0]
                    pointer(target + j * target_column, example)[0] = value
                target += target_row
                source += source_row

    return Routine(copy)

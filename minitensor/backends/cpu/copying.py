"""Copying a strided matrix, which is how every kernel brings its data into shape."""

from __future__ import annotations

from typing import Annotated

from minitensor.core.spec import Array
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.vectors import lanes_of, move, move_one, transpose_square
from minitensor.machinery.intrinsics import shaped
from minitensor.machinery.signatures import Strided

Matrix = Annotated[Strided, "rows", "columns"]


@routine(only_moves=True)
def copy(target: Matrix, source: Matrix) -> None:
    """target[:] = source, for matrices that do not overlap.

    Their elements are of one size; or one has float32, and the other half precision.
    """
    size, source_size = target.itemsize, source.itemsize
    if target.strides[0] == size and (target.strides[1] != size or target.shape[1] == 1):
        target, source = target.T, source.T
    (rows, columns), is_dense = target.shape, target.strides[1] == size
    side = 32 // max(size, source_size)
    piece = side if size == source_size else max(side, lanes_of(target) * size // 4)
    if is_dense and source.strides[1] == source_size and 2 * columns >= piece:
        for i in range(rows):
            _copy_row(shaped(target[i], columns), shaped(source[i], columns), piece)
    elif is_dense and source.strides[0] == source_size and 4 <= side <= min(rows, columns, 16):
        # The inner loop stays on the rows that lie further apart, to use them up whole.
        if abs(target.strides[0]) > abs(source.strides[1]):
            _transpose(target, source.T, side, True)
        else:
            _transpose(target, source.T, side, False)
    elif is_dense and source.strides[1] == 0 and columns:
        for i in range(rows):
            move_one(target, source, i, 0)
            shaped(target[i], columns)[:] = target[i, 0]
    else:
        for i in range(rows):
            for j in range(columns):
                move_one(target, source, i, j)


def _copy_row(target: Array, source: Array, piece: int) -> None:
    """A last piece that would run past the end is moved back, over its neighbour."""
    n, j = len(target), 0
    if n >= piece:
        while j < n - piece:
            move(target[j:], source[j:], piece)
            j += piece
        move(target[n - piece :], source[n - piece :], piece)
    else:
        move(target, source, piece // 2)
        move(target[n - piece // 2 :], source[n - piece // 2 :], piece // 2)


def _transpose(target: Array, source: Array, side: int, along: bool) -> None:
    """In squares: `along` the target's rows, or down its columns."""
    outer, inner = target.shape if along else source.shape
    a = 0
    while a < outer:
        a, b = min(a, outer - side), 0
        while b < inner:
            b = min(b, inner - side)
            i, j = (a, b) if along else (b, a)
            transpose_square(target[i:, j:], source[j:, i:])
            b += side
        a += side

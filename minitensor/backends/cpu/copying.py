"""Copying a strided matrix, which is how every kernel brings its data into shape."""

from __future__ import annotations

from typing import Annotated

from minitensor.core.spec import Array
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.vectors import lanes_of, move, move_one, prefetch, transpose_square
from minitensor.machinery.intrinsics import shaped, spaced
from minitensor.machinery.signatures import Strided

Matrix = Annotated[Strided, "rows", "columns"]
LINE: int = 64  # bytes, in the cache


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
        # The inner loop stays on the rows that lie further apart, to use them up whole. But
        # scattered loads overlap, and scattered stores do not.
        if abs(target.strides[0]) > min(abs(source.strides[1]), 16 * LINE):
            _transpose(target, source.T, side, True)
        else:
            _transpose(target, source.T, side, False)
    elif is_dense and source.strides[1] == 0 and columns:
        for i in range(rows):
            move_one(target, source, i, 0)
            shaped(target[i], columns)[:] = target[i, 0]
    elif is_dense and source.strides[1] == -source_size:  # with its steps known, this vectorises
        _copy_each(with_step(target, 1), with_step(source, -1))
    else:
        _copy_each(target, source)


def with_step(x: Array, step: int) -> Array:
    """The same matrix, whose inner step the compiler now knows."""
    return spaced(x, x.shape, (x.strides[0] // x.itemsize, step))


def _copy_each(target: Array, source: Array) -> None:
    for i in range(len(target)):
        for j in range(target.shape[1]):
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
            if not (i * source.itemsize % LINE):  # the processor cannot guess what is read next
                ahead = (
                    source[j:, i + LINE // source.itemsize :]
                    if along
                    else source[j + 2 * side :, i:]
                )
                for row in range(side):
                    prefetch(ahead[row:])
            b += side
        a += side

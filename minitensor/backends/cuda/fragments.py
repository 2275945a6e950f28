"""Fragments: a matrix that is spread over the registers of a warp, for tensor cores to multiply.

A thread has two neighbouring elements of each block of 8 by 8. Sums are in float32, and a thread's
`sums[r, c]` is the matrix's `[row_of(r, lane), column_of(c, lane)]`. So four neighbouring lanes
share a row. Factors are in half precision, a pair to each int32, and `pairs[r, j]` lies where
`sums[r, 2 * j]` and its neighbour do. The sums of one product can therefore be the left factor of
the next, and no thread need pass anything to another.

The right factor is a tile in shared memory, which all the block's warps read.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitensor.core.spec import Array
from minitensor.machinery.cuda import tensor_cores
from minitensor.machinery.cuda.intrinsics import WARP, holds, registers_for, shuffle
from minitensor.machinery.intrinsics import shaped
from minitensor.scalar_math import Scalar

WARPS: int = 4  # in a block
THREADS: int = WARPS * WARP
CHUNK: int = 4  # pairs in a block's row, which are the sixteen bytes that one access moves

fragment: Callable[..., Array] = registers_for(128)


def row_of(r: int, lane: int) -> int:
    return 8 * r + (lane >> 2)


def column_of(c: int, lane: int) -> int:
    return 8 * (c >> 1) + 2 * (lane & 3) + (c & 1)


def across_row(merge: Callable[..., Scalar], value: Scalar, lane: int) -> Scalar:
    """The merge of the values of the four lanes that share a row."""
    value = merge(value, shuffle(value, lane ^ 1))
    return merge(value, shuffle(value, lane ^ 2))


def load(pairs: Array, x: Array, top: int, lane: int) -> None:
    """Fill a new fragment with the rows of x from `top` on. Beyond its ends, zeros stay."""
    for r in range(pairs.shape[0]):
        if top + row_of(r, lane) < len(x):
            mine = shaped(x[top + row_of(r, lane)], x.shape[1])[lane & 3 :]
            for j in range(pairs.shape[1]):
                if CHUNK * j < x.shape[1]:
                    pairs[r, j] = mine[CHUNK * j]


def store(pair: Any, x: Array, top: int, sums: Array, factor: Scalar, lane: int) -> None:
    """Write the sums, times a factor, to the rows of x from `top` on, as far as x goes."""
    for r in range(sums.shape[0]):
        inside = top + row_of(r, lane) < len(x)
        mine = x[top + row_of(r, lane) if inside else 0, lane & 3 :]
        for j in range(sums.shape[1] >> 1):
            both = pair(sums[r, 2 * j] * factor, sums[r, 2 * j + 1] * factor)
            if inside and CHUNK * j < x.shape[1]:
                mine[CHUNK * j] = both


def narrow(pair: Any, pairs: Array, sums: Array) -> None:
    """Round sums to half precision, to be a factor."""
    for r in range(pairs.shape[0]):
        for j in range(pairs.shape[1]):
            pairs[r, j] = pair(sums[r, 2 * j], sums[r, 2 * j + 1])


def begin_fetch(tile: Array, x: Array, top: int, thread: int) -> None:
    """The whole block starts to copy the rows of x from `top` on, with zeros beyond its ends.

    Four lanes share a row. The next four take the fourth row from theirs, which is in other banks.
    """
    row, column = (thread >> 5) * 8 + (thread & 4) + (thread >> 3 & 3), CHUNK * (thread & 3)
    mine = tile[row:, column:]  # so that the rest of each address is a constant
    for down in range(len(tile) >> 5):
        i = top + 32 * down + row
        source = shaped(x[i if holds(x, (i, 0)) else 0], x.shape[1])[column:]
        for across in range(tile.shape[1] >> 4):
            size = 16 if holds(x, (i, column + 16 * across)) else 0
            tensor_cores.begin_copy(mine[32 * down, 16 * across :], source[16 * across :], size)


def _add(mma: Any, sums: Array, n: int, a: Array, k: int, b: tuple[int, ...]) -> None:
    """To the sums' 16 columns from 16n on, add a's from 16k on times the four blocks of b."""
    for m in range(len(sums) >> 1):
        for side in range(2):
            r, j, c = 2 * m, 2 * k, 4 * n + 2 * side
            sums[r, c], sums[r, c + 1], sums[r + 1, c], sums[r + 1, c + 1] = mma(
                a[r, j], a[r + 1, j], a[r, j + 1], a[r + 1, j + 1], b[2 * side], b[2 * side + 1],
                sums[r, c], sums[r, c + 1], sums[r + 1, c], sums[r + 1, c + 1],
            )  # fmt: skip


def add_dot_products(mma: Any, sums: Array, a: Array, tile: Array, lane: int) -> None:
    """sums += a @ tile.T"""
    mine = tile[(lane & 7) + 8 * (lane >> 4) :, CHUNK * (lane >> 3 & 1) :]
    for k in range(a.shape[1] >> 1):
        for n in range(sums.shape[1] >> 2):
            b = tensor_cores.load_blocks(mine[16 * n, 2 * CHUNK * k :])
            _add(mma, sums, n, a, k, b)


def add_product(mma: Any, sums: Array, a: Array, tile: Array, lane: int) -> None:
    """sums += a @ tile"""
    mine = tile[lane & 15 :, CHUNK * (lane >> 4) :]
    for k in range(a.shape[1] >> 1):
        for n in range(sums.shape[1] >> 2):
            b = tensor_cores.load_transposed_blocks(mine[16 * k, 2 * CHUNK * n :])
            _add(mma, sums, n, a, k, b)

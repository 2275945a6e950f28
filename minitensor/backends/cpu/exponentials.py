"""What softmax and its kin need of each row: its largest value, and the sum of exp(x - largest).

A long row stays cached between its two passes. A short one would leave most of a vector's lanes
idle, so short rows are transposed, and each gets a lane to itself.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.core.spec import Array
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.intrinsics import independent, interleave, parts, shaped
from minitensor.machinery.signatures import Dense
from minitensor.scalar_math import Scalar, by_type
from minitensor.scalar_math.primitives import (
    bits_of,
    float32_from_bits,
    float64_from_bits,
    float_like,
    regrouped_sum,
)
from minitensor.scalar_math.reals import decay

SHORT: int = 32  # rows shorter than this are transposed
BLOCK: int = 256  # terms that are summed in their own precision, before the sum goes to float64


@routine()
def exponentials(
    x: Annotated[Dense, "rows", "n"], terms: Annotated[Dense, "rows_or_0", "n"],
    tops: Annotated[Dense, "rows"], totals: Annotated[Dense, np.float64, "rows"],
    room: Annotated[Dense, "spare"],
) -> None:  # fmt: skip
    """It keeps the terms too, if they have rows. Short rows need `room` for all of x."""
    rows, n = x.shape
    totals[:] = 0
    if n < SHORT:
        columns = shaped(room, n, rows)
        copy(columns, x.T)
        _less_their_tops(columns, tops)
        _sum_of_exp(room[: n * rows], float_like(tops[0], 0), room)
        for i in range(n):
            for row in range(rows):
                totals[row] += columns[i, row]
        copy(terms, columns.T[: len(terms)])
        return
    for row in range(rows):
        tops[row] = _largest(x[row])
    for row in range(rows):
        for block in range(parts(n, BLOCK)):
            own = slice(block * BLOCK, (block + 1) * BLOCK)
            if len(terms):
                totals[row] += _sum_of_exp(x[row, own], tops[row], terms[row, own])
            else:
                totals[row] += _sum_of_exp(x[row, own], tops[row], None)


def _less_their_tops(x: Array, tops: Array) -> None:
    """For each column, in place. A NaN need not be the top, as it spoils the total either way."""
    independent()
    tops[:] = -np.inf
    for i in range(len(x)):
        for j in range(len(tops)):
            tops[j] = x[i, j] if x[i, j] > tops[j] else tops[j]
    for i in range(len(x)):
        for j in range(len(tops)):
            x[i, j] -= tops[j]


# Between a float's bits and an integer that sorts as the float does, either way.
_flip = by_type(
    int32=lambda bits: np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)),
    int64=lambda bits: bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF),
)
_from_bits = by_type(int32=float32_from_bits, int64=float64_from_bits)


def _largest(x: Array) -> Scalar:
    """max(x), found among integers, since LLVM vectorises their maximum but not that of floats."""
    best = _flip(bits_of(x[0]))
    for i in range(len(x)):
        best = max(best, _flip(bits_of(x[i])))
    return _from_bits(_flip(best))


def _sum_of_exp(x: Array, top: Scalar, terms: Array | None) -> Scalar:
    independent()  # or the order of the sum would depend on how near the two arrays lie
    interleave()
    total = float_like(top, 0)
    for i in range(len(x)):
        term = decay(x[i] - top)
        if terms is not None:
            terms[i] = term
        total = regrouped_sum(total, term)
    return total

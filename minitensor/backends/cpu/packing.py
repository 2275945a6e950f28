"""Bringing half-precision factors into the form in which the register tile multiplies them.

That is float32; or, where the processor has a dot product of bfloat16, *pairs*: two neighbouring
terms of the sum share each 32-bit word. Only a block that stays in the cache is ever converted.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call
from minitensor.core.spec import Array
from minitensor.machinery.cpu.pairs import halves_of, is_for_unit, pairs_of, terms_in, typed_like
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of, move_pairs
from minitensor.machinery.intrinsics import parts, spaced
from minitensor.machinery.signatures import Region, Strided, regions, stored_as


def typed_regions(call: Call) -> list[Region]:
    """`regions`, with float16 as int16, which is how vector instructions tell it from bfloat16."""
    pairs = zip(regions(call), call.operands + call.results, strict=True)
    return [x._replace(element=np.int16) if y.dtype is dtypes.float16 else x for x, y in pairs]


def sum_type(dtype: DType) -> type[np.generic]:
    """What products are added up in."""
    return stored_as(dtypes.compute_dtype(dtype))


def factor_type(dtype: DType) -> tuple[type[np.generic], int]:
    """What packed factors hold, and how many terms of the sum each element is."""
    if dtype is dtypes.bfloat16 and host().multiplies_squares:
        return np.int32, 2
    if dtype is dtypes.bfloat16 and host().multiplies_pairs:
        return np.uint32, 2
    return sum_type(dtype), 1


def packed(room: Array, x: Array) -> Array:
    """A matrix whose rows run along the sum, in the corner of a larger one, and in its type."""
    corner = room[: len(x), : parts(x.shape[1], terms_in(room))]
    if terms_in(room) == 2:
        pair(corner, x)
    else:
        copy(corner, x)
    return corner


def is_paired(x: Array) -> bool:
    """Whether a matrix of bfloat16 lies in memory as its pairs would."""
    return bool(x.itemsize == 2 == x.strides[1] and x.strides[0] % 4 == 0 == x.shape[1] % 2)


def as_factor(room: Array, x: Array) -> Array:
    """x itself if it has the type of some flat memory; or else packed there, in its own layout."""
    if x.itemsize == room.itemsize and terms_in(room) == 1:
        return typed_like(x, room)
    if terms_in(room) == 2 and is_paired(x):
        return pairs_of(x, room)
    shape = len(x), parts(x.shape[1], terms_in(room))
    steps = (1, shape[0]) if x.strides[0] == x.itemsize else (shape[1], 1)
    return packed(spaced(room, shape, steps), x)


def as_left_factor(room: Array, x: Array) -> Array:
    """`as_factor`, but with dense rows if the matrix unit is to read them."""
    if is_for_unit(room) and x.strides[0] == x.itemsize:
        words = parts(x.shape[1], 2)
        return packed(spaced(room, (len(x), words), (words, 1)), x)
    return as_factor(room, x)


@routine()
def pair(
    target: Annotated[Strided, "rows", "pairs"], source: Annotated[Strided, "rows", "terms"]
) -> None:
    """target[i, j] = (source[i, 2j], source[i, 2j + 1]), from bfloat16 or float32.

    An odd last term is paired with 0.
    """
    (rows, terms), halves, lanes = source.shape, halves_of(target), lanes_of(target)
    whole, size = terms // 2, source.itemsize
    if target.strides[1] == 4:  # the halves lie in the source's order
        copy(spaced(halves, (rows, 2 * whole), (target.strides[0] // 2, 1)), source[:, : 2 * whole])
    elif size == 2 and source.strides[1] == 2:  # the source has pairs already
        every = 2 if source.strides[0] % 4 else 1
        for first in range(every):
            copy(target[first::every, :whole], pairs_of(source[first::every], target))
    elif target.strides[0] == 4 and source.strides[0] == size and rows >= lanes:
        for j in range(whole):
            for piece in range(parts(rows, lanes)):
                i = min(piece * lanes, rows - lanes)
                move_pairs(target[i:, j], source[i:, 2 * j], source[i:, 2 * j + 1])
    else:
        for half in range(2):
            copy(halves[:, :whole, half], source[:, half : 2 * whole : 2])
    if terms % 2:
        copy(halves[:, whole:, 0], source[:, terms - 1 :])
        halves[:, whole, 1] = 0

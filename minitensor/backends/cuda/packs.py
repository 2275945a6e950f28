"""Packs. A thread takes sixteen bytes of a line at a time, which memory needs to reach its speed.

If the pack is contiguous and aligned, that is one access. At a line's ends, and where its elements
lie apart, it is one for each element, and those too are all on their way at once. So one kernel
serves every layout:

    values = registers(x, width(x))
    for number in mine:
        first = first_of(number, x[row], x, packs)
        read(values, x[row], first)
        for k in range(len(values)):
            if holds(x[row], first + k):
                ...
"""

from __future__ import annotations

from typing import NamedTuple

from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import address, holds, wide_copy
from minitensor.machinery.intrinsics import parts, quotient
from minitensor.machinery.signatures import Region, size_of

BYTES: int = 16

_load, _store = wide_copy(BYTES, "target"), wide_copy(BYTES, "source")


class Packs(NamedTuple):
    """How an array's lines, along its last axis, are cut."""

    per_line: int
    # If lines are not a whole number of packs apart, as with a vocabulary of 50,257, the first pack
    # may begin up to so many elements before its line. Then all the others are aligned.
    slack: int


def packs_of(x: Region) -> Packs:
    (*_, length), (*apart, step), count = x.shape, x.steps, BYTES // size_of(x.element)
    uneven = any(n > 1 and gap % count for n, gap in zip(x.shape, apart, strict=False))
    slack = count - 1 if uneven and step == 1 and length >= 4 * count else 0
    return Packs(parts(length + slack, count), slack)


def width(x: Array) -> int:
    """The number of elements in a pack."""
    return quotient(BYTES, x.itemsize)


def first_of(number: int, line: Array, x: Array, packs: Packs) -> int:
    """Where a pack begins in a line of x. That depends on x's layout, and not on where x lies."""
    skew = quotient((address(line) - address(x)) & (BYTES - 1), x.itemsize)
    return number * width(x) - (skew & packs.slack)


def _is_whole(line: Array, first: int, count: int) -> bool:
    aligned = (address(line) + first * line.itemsize) & (BYTES - 1) == 0
    return (
        aligned & (line.strides[0] == line.itemsize) & (first >= 0) & (first + count <= len(line))
    )


def read(values: Array, line: Array, first: int) -> None:
    """Fill registers from `line[first:]`. Those beyond the line's ends may hold anything."""
    if _is_whole(line, first, len(values)):
        for k in range(0, len(values), width(line)):
            _load(values[k:], line[first + k :])
    elif line.strides[0] == 0:
        values[:] = line[0]
    else:
        for k in range(len(values)):
            if holds(line, first + k):
                values[k] = line[first + k]


def write(line: Array, first: int, values: Array) -> None:
    """The reverse, for one pack."""
    if _is_whole(line, first, len(values)):
        _store(line[first:], values)
    else:
        for k in range(len(values)):
            if holds(line, first + k):
                line[first + k] = values[k]

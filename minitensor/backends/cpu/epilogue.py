"""An elementwise loop that a kernel runs on each piece of its result while that is still cached."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from minitensor.backends.cpu.elementwise import compiled_loop
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call
from minitensor.core.spec import Spec
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import call, words
from minitensor.machinery.intrinsics import quotient

LOOP, ARRAYS, ENTRIES = range(3)  # an entry is a buffer, the size of a value, and their number


def epilogue(
    of: Call, arrays: Sequence[Spec], written: tuple[int, ...], first_buffer: int
) -> list[int]:
    """A phase's `epilogue`. The arrays are contiguous, and one that is too short starts again."""
    op, count = cast("Elementwise", of.op), len(of.operands)
    uniform = tuple(i for i in range(count) if arrays[i].size == 1)
    loop = compiled_loop(
        op.formula(of.dtype), tuple(x.dtype for x in arrays), count, written, False, 0, uniform
    )
    entries = [n for i, x in enumerate(arrays, first_buffer) for n in (i, x.dtype.itemsize, x.size)]
    return [pool.address(_run), loop, len(arrays), *entries]


def _run(described: int, buffers: int, first: int, count: int, addresses: int) -> None:
    end = first + count
    while first < end:
        length = end - first
        for i in range(words(described)[ARRAYS]):
            entry = words(described + 8 * (ENTRIES + 3 * i))
            place = 0
            if entry[2] > 1:
                place = first if first < entry[2] else first - quotient(first, entry[2]) * entry[2]
                length = min(length, entry[2] - place)
            words(addresses)[i] = words(buffers)[entry[0]] + place * entry[1]
        call(words(described)[LOOP], addresses, length, 0)
        first += length

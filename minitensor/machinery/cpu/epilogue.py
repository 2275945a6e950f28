"""An elementwise loop that a kernel runs on each piece of its result while that is still cached."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitensor.core.spec import Array, Spec
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import (
    I64,
    Builder,
    Register,
    Window,
    call,
    compiled_as,
    fields_of,
    require,
    word_at,
    words,
)
from minitensor.machinery.intrinsics import quotient

_LOOP, _ARRAYS, _ENTRIES = range(3)  # an entry is a buffer, the size of a value, and their number


def described(loop: int, arrays: Sequence[Spec], first_buffer: int) -> list[int]:
    """A phase's `epilogue`. The arrays are contiguous, and one that is too short starts again."""
    entries = [n for i, x in enumerate(arrays, first_buffer) for n in (i, x.dtype.itemsize, x.size)]
    return [pool.address(_run), loop, len(arrays), *entries]


def _run(description: int, buffers: int, first: int, count: int, rows: int) -> int:
    end = first + count
    while first < end:
        length = end - first
        for i in range(words(description)[_ARRAYS]):
            entry = words(description + 8 * (_ENTRIES + 3 * i))
            place = 0
            if entry[2] > 1:
                place = first if first < entry[2] else first - quotient(first, entry[2]) * entry[2]
                length = min(length, entry[2] - place)
            words(rows)[i] = words(buffers)[entry[0]] + place * entry[1]
        if call(words(description)[_LOOP], 0, length, rows):
            return 1
        first += length
    return 0


def _finish(builder: Builder, epilogue: Register, piece: Window) -> None:
    buffers, parameters, scratch, result = fields_of(builder, epilogue)
    offset = word_at(builder, parameters, I64(pool.EPILOGUE - pool.PARAMETERS))
    with builder.if_then(builder.icmp_signed("!=", offset, I64(0))):
        start, size = builder.add(parameters, offset), I64(piece.element.bitwidth // 8)
        first = builder.udiv(builder.sub(builder.ptrtoint(piece.start, I64), result), size)
        rows = builder.sub(scratch, I64(pool.TABLE_BYTES))
        given = builder.add(start, I64(8)), buffers, first, piece.shape[0], rows
        status = call.emit(builder, word_at(builder, start, I64(0)), *given)
        require(builder, builder.icmp_signed("==", status, I64(0)))


@compiled_as(_finish)
def finish(epilogue: Any, piece: Array) -> None:
    """This dense piece of the result is final. Run any ops that `mt.compile` has fused onto it."""

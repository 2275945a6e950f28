"""Adding up the partial sums that an earlier phase has left, always in the same order."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from minitensor.backends import layout
from minitensor.backends.cpu.copying import clear
from minitensor.core.dtypes import DType
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import pointer, words

WIDTH: int = 2048


class Parameters(NamedTuple):
    per_chunk: int
    parts: int
    length: int
    source: int  # a buffer
    start: int  # how many elements into it the first part lies
    step: int  # and how many lie between parts
    target: int  # a buffer


_read = layout.reader(Parameters)


def summing(
    dtype: DType, parts: int, length: int, source: int, start: int, step: int, target: int
) -> pool.Phase:
    """The phase that sums `parts` vectors of some length."""
    chunks, per_chunk = pool.split(max(layout.parts(length, WIDTH), 1), parts * length)
    return pool.Phase(
        _kernel(dtype), chunks, Parameters(per_chunk, parts, length, source, start, step, target)
    )


@functools.cache
def _kernel(dtype: DType) -> Callable[..., int]:
    size, zero = dtype.itemsize, dtype._numpy.type(0)

    def add_parts(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p, totals = _read(parameters), pointer(scratch, 0.0)
        for item in range(chunk * p.per_chunk, (chunk + 1) * p.per_chunk):
            width = max(min(WIDTH, p.length - item * WIDTH), 0)
            clear(scratch, 8 * width)
            for i in range(p.parts):
                part = pointer(
                    words(buffers)[p.source] + (p.start + i * p.step + item * WIDTH) * size, zero
                )
                for j in range(width):
                    totals[j] += part[j]
            out = pointer(words(buffers)[p.target] + item * WIDTH * size, zero)
            for j in range(width):
                out[j] = totals[j]
        return 0

    return add_parts

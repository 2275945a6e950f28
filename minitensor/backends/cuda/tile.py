"""The tile in which a block multiplies matrices, for matmul, convolution and attention.

The block's threads stand in a square, 16 by 16. Each holds `span` by `span` cells of the tile in
registers, where a span is sixteen bytes: for float32, 4 by 4 cells of 64 by 64. A thread's rows and
columns are 16 apart, so that neighbouring threads write neighbouring results.

The factors pass through shared memory in slabs, each 16 terms deep and a tile's side long. There
a thread's lines lie side by side, so one access reads them all. Each factor has two slabs: while
one is multiplied the next is fetched, and a step needs only one barrier.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from minitensor.machinery.cuda.program import copy_sixteen_bytes, registers
from minitensor.machinery.instructions import Pointer

EDGE: int = 16  # threads along the square, and terms in a slab
# Each term has room for one span more, which puts the next term in other banks.
SLAB_BYTES: int = EDGE * (EDGE + 1) * 16
SHARED_BYTES: int = 4 * SLAB_BYTES


class Tile(NamedTuple):
    """The sizes for one type, in values, and the code that depends on them."""

    span: int
    side: int
    pitch: int  # from one term of a slab to the next
    slab: int
    # `multiply(sums, memory, left, right, thread)` adds the thread's cells of the product of the
    # slabs at memory[left] and memory[right]. Start each slab's sums from zero: a long float32
    # total then grows by sixteen terms at a time, and does not stall.
    multiply: Callable[[Pointer, Pointer, int, int, int], None]


def seat(thread: int, along_lines: bool) -> tuple[int, int]:
    """The term and the first line that a thread fetches, so that neighbours read neighbours."""
    return (thread >> 4, thread & 15) if along_lines else (thread & 15, thread >> 4)


@functools.cache
def tile_of(held: Any) -> Tile:
    zero = held(0)
    span = 16 // zero.itemsize
    pitch = (EDGE + 1) * span

    def multiply(sums: Pointer, memory: Pointer, left: int, right: int, thread: int) -> None:
        a, b = registers(zero), registers(zero)
        for term in range(EDGE):
            copy_sixteen_bytes(a, 0, memory, left + term * pitch + (thread >> 4) * span)
            copy_sixteen_bytes(b, 0, memory, right + term * pitch + (thread & 15) * span)
            for cell in range(span * span):
                sums[cell] += a[cell // span] * b[cell % span]

    return Tile(span, EDGE * span, pitch, EDGE * pitch, multiply)

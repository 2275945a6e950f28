"""The register tile, which does the arithmetic of matmul, convolution and attention.

A tile is six rows of the result, a few vectors wide. Its sums stay in the processor's registers
while it runs down the inner axis, so each value that is loaded goes into several multiply-adds.
`height` and `vectors` are constants in each call, and LLVM writes the loops over them out.

Both factors may hold pairs of bfloat16 (`packing.py`), and are then half as deep. A `b` in half
precision is widened as it is loaded, and such a `c` is narrowed as it is stored.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import with_step
from minitensor.backends.cpu.squares import listed_square_product, square_product
from minitensor.core.spec import Array
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.vectors import (
    add,
    add_product,
    lanes_of,
    prefetch,
    register_count,
    registers,
    store,
)
from minitensor.machinery.intrinsics import parts, shaped, spaced, unroll
from minitensor.machinery.signatures import Dense, Strided
from minitensor.scalar_math import Scalar

HEIGHT: int = 6


def widest_tile() -> int:
    """In vectors. The sums take three quarters of the registers, and a row of `b` the rest."""
    return register_count() // 8


def register_tile(
    c: Array, start: Array, a: Array, b: Array, height: int, vectors: int, short: bool
) -> None:
    """c = start + a @ b. `a` may have fewer rows than the tile, and a `short` c fewer columns."""
    sums = registers(start, height, vectors)
    for i in range(height):
        prefetch(c[i if i < len(a) else 0])
    for k in range(len(b)):
        for i in range(height):
            # Rows past the end repeat the first, and are dropped below.
            add_row(sums[i], a[i if i < len(a) else 0, k], b[k])
    _store_rows(c[: len(a)], start, sums, short)


def _store_rows(c: Array, start: Array, sums: Array, short: bool) -> None:
    unroll()
    for i in range(len(sums)):
        if i < len(c):
            store_row(c[i], start[i:], sums[i], short)


def add_row(sums: Array, factor: Scalar, row: Array) -> None:
    unroll()
    for j in range(len(sums)):
        add_product(sums[j], factor, row[j * lanes_of(sums) :])


def store_row(c: Array, start: Array, sums: Array, short: bool) -> None:
    """Its `start` is the first of some rows, if there are any."""
    unroll()
    for j in range(len(sums)):
        if len(start):
            add(sums[j], start[0, j * lanes_of(sums) :], short)
        store(c[j * lanes_of(sums) :], sums[j], short)


@routine(int32=square_product)
def product(
    c: Annotated[Strided, "m", "n"],
    start: Annotated[Strided, "m_or_0", "n"],
    a: Annotated[Strided, "m", "k"],
    b: Annotated[Strided, "panels", "k", "panel"],
) -> None:
    """c = start + a @ b. A `start` with no rows stands for zeros. All rows but a's are dense.

    `b` is cut into panels, each as wide as the widest tile, and can be read to the end of its last
    vector. A strip of `a` stays in the first-level cache while it sweeps across the panels.
    """
    (m, n), widest, lanes = c.shape, widest_tile(), lanes_of(start)
    c, start, i = with_step(c, 1), with_step(start, 1), 0
    low = 8 // widest  # the fewest rows whose sums keep the multiply-add units busy
    while i < m:
        height = low if m - i <= low or HEIGHT < m - i <= 2 * low else HEIGHT
        strip, j, panel, inside = a[i : i + height], 0, 0, 0
        while j < n:
            terms = c[i:, j:], start[i:, j:], strip, with_step(b[panel], 1)[:, inside:]
            if n - j >= widest * lanes:
                if height == HEIGHT:
                    register_tile(*terms, HEIGHT, widest, False)
                else:
                    register_tile(*terms, low, widest, False)
                j, panel = j + widest * lanes, panel + 1
            elif n - j >= widest // 2 * lanes:
                register_tile(*terms, HEIGHT, widest // 2, False)
                j, inside = j + widest // 2 * lanes, inside + widest // 2 * lanes
            else:
                register_tile(*terms, HEIGHT, 1, True)
                j, inside = j + lanes, inside + lanes
        i += height


def in_panels(b: Array) -> Array:
    """A matrix whose rows are dense and end with a whole vector, as `product` takes it."""
    panel, pitch = widest_tile() * lanes_of(b), b.strides[0] // b.itemsize
    return spaced(b, (parts(b.shape[1], panel), len(b), panel), (panel, pitch, 1))


def listed_tile(
    c: Array, places: Array, bias: Array, a: Array, starts: Array, steps: Array, b: Array,
    height: int, vectors: int, lanewise: bool,
) -> None:  # fmt: skip
    sums = registers(c, height, vectors)
    for k in range(len(steps)):
        for i in range(height):
            x = a[starts[i if i < len(starts) else 0] :][steps[k] :]
            if lanewise:
                add_product(sums[i, 0], x, b[k])
            else:
                add_row(sums[i], x[0], b[k])
    for i in range(height):
        if i < len(starts):
            row = c[places[i]]
            store_row(row, (bias if len(bias) else row)[None], sums[i], False)


@routine(int32=listed_square_product)
def listed_product(
    c: Annotated[Dense, "any", "panel"], places: Annotated[Dense, np.int64, "m"],
    bias: Annotated[Dense, "panel_or_0"], a: Annotated[Dense, "size"],
    starts: Annotated[Dense, np.int64, "m"], steps: Annotated[Dense, np.int64, "k"],
    b: Annotated[Dense, "k", "panel"], lanewise: bool,
) -> None:  # fmt: skip
    """c[places[i]] += sum over k of a[starts[i] + steps[k]] * b[k], so `a` need not be a matrix.

    With a `bias`, that takes the place of what `c` held. If `lanewise`, each lane has a value of
    its own from `a`. Here it is the panel `b` that stays cached.
    """
    terms, vectors = (c, places, bias, a, starts, steps, b), b.shape[1] // lanes_of(b)
    if lanewise:
        _listed_rows(*terms, 1, True)
    elif vectors == 1:
        _listed_rows(*terms, 1, False)
    elif vectors == widest_tile():
        _listed_rows(*terms, widest_tile(), False)
    elif widest_tile() > 2:
        _listed_rows(*terms, 2, False)


def _listed_rows(
    c: Array, places: Array, bias: Array, a: Array, starts: Array, steps: Array, b: Array,
    vectors: int, lanewise: bool,
) -> None:  # fmt: skip
    panel, whole = vectors * lanes_of(b), len(starts) - len(starts) % HEIGHT
    c, b = spaced(c, c.shape, (panel, 1)), spaced(b, b.shape, (panel, 1))  # which is a constant
    for i in range(0, whole, HEIGHT):
        six = shaped(starts[i:], HEIGHT)
        listed_tile(c, places[i:], bias, a, six, steps, b, HEIGHT, vectors, lanewise)
    for i in range(whole, len(starts), HEIGHT // 2):
        listed_tile(c, places[i:], bias, a, starts[i:], steps, b, HEIGHT // 2, vectors, lanewise)

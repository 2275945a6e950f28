"""The products of `products.py` on a matrix unit, which takes a square of the result at a time.

The factors hold pairs of bfloat16, and the rows of `a` are dense. Every square is summed in the
same order, at the edges too, so the bits do not depend on how a product is cut up.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy, with_step
from minitensor.core.spec import Array
from minitensor.machinery.cpu.matrix_unit import (
    SIDE,
    STEP,
    add_to_square,
    begin_square,
    claim_unit,
    end_square,
    release_unit,
)
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.vectors import add, lanes_of, move, on_stack, store
from minitensor.machinery.intrinsics import parts, quotient, shaped, spaced
from minitensor.machinery.signatures import Dense, Strided

LISTED_DEPTH: int = 18 * STEP  # pairs that are gathered at a time
_SQUARE = SIDE * SIDE
_PITCH = LISTED_DEPTH + STEP
_GATHERED = SIDE * _PITCH


def multiply_square(sums: Array, a: Array, a_end: Array, b: Array, b_end: Array) -> None:
    """sums = a @ b. The last step, if it is not whole, comes from `a_end` and goes through `b_end`.

    Both have zeros past the end, since 0 times whatever lay there might be NaN.
    """
    whole, lanes = len(b) - len(b) % STEP, lanes_of(b)
    for k in range(whole, len(b)):
        move(b_end[k - whole], b[k], lanes)
        if b.shape[1] > lanes:
            move(b_end[k - whole, lanes:], b[k, lanes:], lanes)
    begin_square(sums)
    for turn in range(quotient(whole, STEP)):
        add_to_square(sums, a[:, turn * STEP :], b[turn * STEP :])
    if whole < len(b):
        add_to_square(sums, a_end, b_end[:, : b.shape[1]])
    end_square(sums)


def _deliver(c: Array, start: Array, sums: Array, short: bool) -> None:
    """c = start + sums, for one vector of each row."""
    for i in range(len(c)):
        if len(start):
            add(sums[i], start[i], short)
        store(c[i], sums[i], short)


@routine()
def square_product(
    c: Annotated[Strided, "m", "n"], start: Annotated[Strided, "m_or_0", "n"],
    a: Annotated[Strided, "m", "k"], b: Annotated[Strided, "panels", "k", "panel"],
) -> None:  # fmt: skip
    """As `product`."""
    (m, n), k, lanes = c.shape, a.shape[1], lanes_of(b)
    c, start, rest = with_step(c, 1), with_step(start, 1), k % STEP
    sums = shaped(on_stack(start, _SQUARE), SIDE, 2 * lanes)
    a_end = shaped(on_stack(a, _SQUARE), SIDE, STEP)
    b_end = shaped(on_stack(b, _SQUARE), STEP, 2 * lanes)
    if rest:
        a_end[:], b_end[:] = 0, 0
    for down in range(parts(m, SIDE)):
        rows = slice(down * SIDE, (down + 1) * SIDE)
        strip = a[rows]
        if down == 0 or len(strip) < SIDE:
            claim_unit(len(strip))
        if rest:
            copy(a_end[: len(strip), :rest], strip[:, k - rest :])
        j, panel, inside = 0, 0, 0
        while j < n:
            vectors = min(parts(n - j, lanes), 2)
            columns = with_step(b[panel], 1)[:, inside : inside + vectors * lanes]
            multiply_square(sums, strip, a_end[: len(strip)], columns, b_end)
            for v in range(vectors):
                terms = c[rows, j:], start[rows, j:], sums[:, v * lanes :][:, :lanes]
                if n - j >= lanes:
                    _deliver(*terms, False)
                else:
                    _deliver(*terms, True)
                j, inside = j + lanes, inside + lanes
            if inside == b.shape[2]:
                panel, inside = panel + 1, 0
    release_unit()


@routine()
def listed_square_product(
    c: Annotated[Dense, "any", "panel"], places: Annotated[Dense, np.int64, "m"],
    bias: Annotated[Dense, "panel_or_0"], a: Annotated[Dense, "size"],
    starts: Annotated[Dense, np.int64, "m"], steps: Annotated[Dense, np.int64, "k"],
    b: Annotated[Dense, "k", "panel"], lanewise: bool,
) -> None:  # fmt: skip
    """As `listed_product`, but never `lanewise`, and `a` can be read STEP pairs past any place.

    The unit needs a matrix, so `a` is gathered. That is quick where the steps rise one by one.
    """
    lanes = lanes_of(b)
    sums = shaped(on_stack(c, _SQUARE), SIDE, 2 * lanes)
    room = shaped(on_stack(a, _GATHERED), SIDE, _PITCH)
    b_end = shaped(on_stack(b, _SQUARE), STEP, 2 * lanes)
    room_for_runs = on_stack(steps, LISTED_DEPTH)
    for block in range(max(parts(len(steps), LISTED_DEPTH), 1)):
        inner = slice(block * LISTED_DEPTH, (block + 1) * LISTED_DEPTH)
        own, right = steps[inner], b[inner]
        whole = len(own) - len(own) % STEP
        runs, b_end[:] = _runs(room_for_runs, own), 0
        for down in range(parts(len(starts), SIDE)):
            rows = slice(down * SIDE, (down + 1) * SIDE)
            strip = room[: len(starts[rows])]
            if down == 0 or len(strip) < SIDE:
                claim_unit(len(strip))
            _gather(strip, a, starts[rows], own, runs)
            if whole < len(own):
                spaced(strip[:, len(own) :], (len(strip), STEP), (_PITCH, 1))[:] = 0
            for across in range(parts(b.shape[1], 2 * lanes)):
                columns = right[:, 2 * across * lanes :][:, : 2 * lanes]
                multiply_square(sums, strip, strip[:, whole:], columns, b_end)
                for i in range(len(strip)):
                    row = c[places[rows][i]]
                    so_far = bias if len(bias) and block == 0 else row
                    for v in range(quotient(columns.shape[1], lanes)):
                        j = (2 * across + v) * lanes
                        total = sums[i, v * lanes :][:lanes]
                        add(total, so_far[j:], False)
                        store(row[j:], total, False)
    release_unit()


def _runs(room: Array, steps: Array) -> Array:
    """Where each run begins, of up to STEP steps that rise one by one."""
    count = 0
    for k in range(len(steps)):
        if k == 0 or steps[k] != steps[k - 1] + 1 or k - room[count - 1] == STEP:
            room[count] = k
            count += 1
    return room[:count]


def _gather(strip: Array, a: Array, starts: Array, steps: Array, runs: Array) -> None:
    """strip[i, k] = a[starts[i] + steps[k]]. What a short run brings along, the next overwrites."""
    for run in range(len(runs)):
        k = runs[run]
        source = a[steps[k] :]
        for i in range(len(strip)):
            move(strip[i, k:], source[starts[i] :], STEP)

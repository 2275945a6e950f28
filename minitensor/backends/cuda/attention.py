"""Attention in tiles, with an online softmax: no more than one tile of scores is ever held.

The result and the three gradients have one form. A block owns a tile of lines, which are queries or
keys, and goes through the others a tile at a time:

    scores = own @ others.mT
    slopes = grad @ value.mT, or its transpose    only for the gradients of the query and the key
    weights = a function of each score and slope
    total += weights @ values

So each result is written by one thread, with no atomics. Every product takes one slab in a step,
which serves any head size. A result wider than a tile has a block for each tile of its columns.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda import contraction, tile
from minitensor.backends.cuda.contraction import Contraction, loop
from minitensor.backends.cuda.tile import EDGE
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda import program as parts
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import (
    BLOCK,
    OWN,
    STEPS,
    Program,
    Work,
    copy_sixteen_bytes,
    divided,
    from_words,
    mutable,
    registers,
    steps_of,
    within,
)
from minitensor.machinery.instructions import Pointer, fused_muladd, pointer, quotient
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives

# A view is a matrix as a product reads it. In the parameters, each has these fields.
ADDRESS, LINE_STEP, TERM_STEP, LINES, TERMS, _FIELDS = range(6)
# The views: the two factors of the scores, the two of the slopes, the values and the mask.
SCORES, SLOPES, VALUES, MASK, _VIEWS = 0, 2, 4, 5, 6

# The parameters. TOPS and SHARES are the op's by-products, and DELTAS is shaped like them.
OUT, TOPS, SHARES, DELTAS, COUNTER, THRESHOLD, BOOST, SCALE, CAUSAL = range(OWN, OWN + 9)
OWNS_KEYS, QUERIES, KEYS, SCORED, SLOPED, VIEWS = range(OWN + 9, OWN + 15)
BATCH = VIEWS + _VIEWS * _FIELDS
OWNED, WIDTH = VIEWS + SCORES * _FIELDS + LINES, VIEWS + VALUES * _FIELDS + LINES

# Shared memory holds the slabs, the weights, each thread's largest scores and its sums of weights,
# and the item's facts: its views, which matrix it is in, and its first line and column.
_WEIGHTS, _TALLY_BYTES = tile.SHARED_BYTES, BLOCK * 16
_FACTS = 2 * tile.SHARED_BYTES + 2 * _TALLY_BYTES
MATRIX, TOP, LEFT, _FACT_WORDS = range(_VIEWS * _FIELDS, _VIEWS * _FIELDS + 4)

_SMALL = np.int32(0)


def _pair(p: Pointer, line: int, other: int) -> tuple[int, int]:
    """The query and the key."""
    return (other, line) if p[OWNS_KEYS] else (line, other)


def _dropout(p: Pointer, row: int, key: int, zero: Any) -> Any:
    """What dropout multiplies a weight by. `row` counts queries through the whole batch."""
    if p[THRESHOLD] == 0:
        return 1.0
    keeps = survives(row * p[KEYS] + key, np.uint64(p[COUNTER]), p[THRESHOLD])
    return from_words(p[BOOST], 0, zero) if keeps else zero


def _score(p: Pointer, facts: Pointer, query: int, key: int, product: Any) -> Any:
    if query >= p[QUERIES] or key >= p[KEYS] or (p[CAUSAL] and key > query):
        return -math.inf
    mask, added = MASK * _FIELDS, 0.0
    if p[VIEWS + mask + ADDRESS]:
        at = query * p[VIEWS + mask + LINE_STEP] + key * p[VIEWS + mask + TERM_STEP]
        added = pointer(facts[mask + ADDRESS], product)[at]
    # Fused by name, so that the gradients find the very same score however large the mask is.
    return fused_muladd(product, from_words(p[SCALE], 0, product), added)


def _gradient_weight(p: Pointer, row: int, key: int, score: Any, slope: Any, zero: Any) -> Any:
    """The score's gradient, from the slope; or, for the values' gradient, the result's weight."""
    if score == -math.inf:
        return zero
    weight = math.exp(score - pointer(p[TOPS], zero)[row]) * pointer(p[SHARES], zero)[row]
    share = _dropout(p, row, key, zero)
    if p[SLOPED] == p[SCORED]:
        return weight * share
    return weight * (slope * share - pointer(p[DELTAS], zero)[row]) * from_words(p[SCALE], 0, zero)


def _stage(p: Pointer, turn: int, top: int, span: int) -> tuple[int, int]:
    """The first of the other lines at a turn, and which of their slabs is due, or -1 for none.

    Up to SCORED the slabs are the scores', and up to SLOPED the slopes'. That turn is for the
    weights, and the values' slabs follow.
    """
    period = p[SLOPED] + 1 + span
    lap = divided(max(turn, 0), period, _SMALL)
    first = lap * span * EDGE
    hidden = p[CAUSAL] and (first < top if p[OWNS_KEYS] else first > top)
    return first, -1 if hidden or not 0 <= turn < p[STEPS] - 3 else turn - lap * period


@functools.cache
def _program(dtype: DType, rank: int, forward: bool) -> Program:
    held: Any = dtype._numpy.type
    span, side, pitch, slab, multiply = tile.tile_of(held)
    zero, one, lowest, size = held(0), held(1), held(-math.inf), dtype.itemsize
    cells = span * span
    zeros = (zero,) * cells
    # What a thread keeps: scores, totals, and slopes, or else each row's largest score and sum.
    totals, slopes, tops, sums = cells, 2 * cells, 2 * cells, 2 * cells + span
    # In shared memory, counted in values.
    weights, maxima, tallies = (n // size for n in (_WEIGHTS, 2 * _WEIGHTS, _FACTS - _TALLY_BYTES))

    def note(p: Pointer, item: int, facts: Pointer) -> None:
        across = quotient(max(p[WIDTH], 1) + side - 1, side)
        down, band = quotient(p[OWNED] + side - 1, side), quotient(item, across)
        matrix = quotient(band, down)
        facts[MATRIX], facts[LEFT] = matrix, (item - band * across) * side
        facts[TOP] = (band - matrix * down) * side
        for field in range(_VIEWS * _FIELDS):
            facts[field] = p[VIEWS + field]
        for view in range(_VIEWS):
            facts[view * _FIELDS] += size * parts.offset(p, BATCH, rank, view, matrix)

    def fetch(to: Pointer, facts: Pointer, view: int, line: int, term: int, thread: int) -> int:
        """Read the thread's share of a slab, and return where in the slab it belongs."""
        at = view * _FIELDS
        line_step, term_step = facts[at + LINE_STEP], facts[at + TERM_STEP]
        own_term, own_line = tile.seat(thread, abs(line_step) < abs(term_step))
        line, term = line + own_line, term + own_term
        source, start = pointer(facts[at + ADDRESS], zero), line * line_step + term * term_step
        left = facts[at + LINES] - line if term < facts[at + TERMS] else 0
        for e in range(span):
            to[e] = source[start + e * EDGE * line_step] if e * EDGE < left else zero
        return own_term * pitch + own_line * span

    def score(
        p: Pointer, kept: Pointer, memory: Pointer, facts: Pointer, thread: int, first: int
    ) -> None:
        """Turn products into scores, and tell the row's other threads the largest."""
        line, other = facts[TOP] + (thread >> 4), first + (thread & 15)
        for r in range(span):
            best = lowest
            for c in range(span):
                query, key = _pair(p, line + r * EDGE, other + c * EDGE)
                x = _score(p, facts, query, key, kept[r * span + c])
                kept[r * span + c], best = x, x if x > best else best
            if forward:
                memory[maxima + r * BLOCK + thread] = best

    def soften(p: Pointer, kept: Pointer, memory: Pointer, thread: int, row: int, key: int) -> None:
        """Turn scores into weights, relative to each row's largest so far."""
        seen = registers(zero)
        for r in range(span):
            top = kept[tops + r]
            for k in range(0, EDGE, span):
                copy_sixteen_bytes(seen, 0, memory, maxima + r * BLOCK + (thread & ~15) + k)
                for e in range(span):
                    top = seen[e] if seen[e] > top else top
            base = zero if top == lowest else top
            shrink = math.exp(kept[tops + r] - base)
            kept[tops + r], total = top, kept[sums + r] * shrink
            for c in range(span):
                weight = math.exp(kept[r * span + c] - base)
                total += weight
                kept[r * span + c] = weight * _dropout(p, row + r * EDGE, key + c * EDGE, zero)
                kept[totals + r * span + c] *= shrink
            kept[sums + r] = memory[tallies + r * BLOCK + thread] = total

    def weigh(
        p: Pointer, kept: Pointer, memory: Pointer, facts: Pointer, thread: int, first: int
    ) -> None:
        """Put the weights in shared memory, as slabs, and start the scores afresh."""
        line, other, column = facts[TOP] + (thread >> 4), first + (thread & 15), registers(zero)
        if forward:
            soften(p, kept, memory, thread, facts[MATRIX] * p[QUERIES] + line, other)
        for c in range(span):
            for r in range(span):
                cell = r * span + c
                column[r], kept[cell] = kept[cell], zero
                if not forward:
                    query, key = _pair(p, line + r * EDGE, other + c * EDGE)
                    row = facts[MATRIX] * p[QUERIES] + query
                    column[r] = _gradient_weight(p, row, key, column[r], kept[slopes + cell], zero)
                    kept[slopes + cell] = zero
            place = ((thread & 15) + c * EDGE) * pitch + (thread >> 4) * span
            copy_sixteen_bytes(memory, weights + place, column, 0)

    def accumulate(
        p: Pointer, kept: Pointer, memory: Pointer, thread: int, due: int, buffer: int
    ) -> None:
        found, of_values = mutable(zeros, zero), due > p[SLOPED]
        left = weights + (due - p[SLOPED] - 1) * slab if of_values else buffer * slab
        multiply(found, memory, left, (2 + buffer) * slab, thread)
        # A loop for each target, since a register cannot be chosen by a number.
        if of_values:
            for cell in range(cells):
                kept[totals + cell] += found[cell]
        elif forward or due < p[SCORED]:
            for cell in range(cells):
                kept[cell] += found[cell]
        else:
            for cell in range(cells):
                kept[slopes + cell] += found[cell]

    def finish(p: Pointer, kept: Pointer, memory: Pointer, facts: Pointer, thread: int) -> None:
        out = pointer(p[OUT], zero)
        for r in range(span):
            line, share = facts[TOP] + (thread >> 4) + r * EDGE, one
            row = facts[MATRIX] * p[OWNED] + line
            if forward:
                total = zero
                for k in range(EDGE):
                    total += memory[tallies + r * BLOCK + (thread & ~15) + k]
                share = zero if total == zero else one / total
                if line < p[OWNED] and facts[LEFT] + (thread & 15) == 0:
                    pointer(p[TOPS], zero)[row] = zero if total == zero else kept[tops + r]
                    pointer(p[SHARES], zero)[row] = share
            for c in range(span):
                column = facts[LEFT] + (thread & 15) + c * EDGE
                if line < p[OWNED] and column < p[WIDTH]:
                    out[row * p[WIDTH] + column] = kept[totals + r * span + c] * share

    def step(p: Pointer, thread: int, item: int, number: int, shared: int, kept: Pointer) -> None:
        """Step n fetches the slabs of turn n - 1, and uses those of turn n - 2."""
        memory, facts = pointer(shared, zero), within(shared, _FACTS, np.int64(0))
        if number == 0:
            for cell in range(3 * cells):
                kept[cell] = lowest if forward and tops <= cell < sums else zero
            if thread == 0:
                note(p, item, facts)
            return
        if number == p[STEPS] - 1:
            finish(p, kept, memory, facts, thread)
            return

        top, buffer, a, b = facts[TOP], number & 1, registers(zero), registers(zero)
        first, due = _stage(p, number - 1, top, span)
        a_place = b_place = -1
        if due > p[SLOPED]:
            term = first + (due - p[SLOPED] - 1) * EDGE
            b_place = fetch(b, facts, VALUES, facts[LEFT], term, thread)
        elif 0 <= due < p[SLOPED]:
            view, term = (SCORES, due) if due < p[SCORED] else (SLOPES, due - p[SCORED])
            a_place = fetch(a, facts, view, top, term * EDGE, thread)
            b_place = fetch(b, facts, view + 1, first, term * EDGE, thread)

        first, due = _stage(p, number - 2, top, span)
        if due == p[SLOPED]:
            weigh(p, kept, memory, facts, thread, first)
        elif due >= 0:
            accumulate(p, kept, memory, thread, due, 1 - buffer)
        if due == p[SCORED] - 1:
            score(p, kept, memory, facts, thread, first)

        if a_place >= 0:
            copy_sixteen_bytes(memory, buffer * slab + a_place, a, 0)
        if b_place >= 0:
            copy_sixteen_bytes(memory, (2 + buffer) * slab + b_place, b, 0)

    name = "attention" if forward else "attention_grad"
    parameters = BATCH - OWN + rank * (1 + _VIEWS)
    return Program(name, step, parameters, _FACTS + 8 * _FACT_WORDS, zeros * 3)


class View(NamedTuple):
    """One of the call's operands as a stack of (lines, terms), with its steps in elements."""

    operand: int | None
    shape: Sequence[int] = (0, 0)
    steps: Sequence[int] = (0, 0)

    def flipped(self) -> View:
        *batch, line_step, term_step = self.steps
        return View(self.operand, self.shape[::-1], [*batch, term_step, line_step])


def _view(call: Call, index: int, shape: Sequence[int] = ()) -> View:
    x = call.operands[index]
    whole = *call.results[0].shape[:-2], *(shape or x.shape[-2:])
    return View(index, whole[-2:], [n // x.dtype.itemsize for n in x.broadcast_strides(whole)])


def _launcher(call: Call, scores: Sequence[View], slopes: Sequence[View], values: View) -> Run:
    """`launch(operands, out, tops, shares, deltas)`, with the last four as addresses."""
    op, batch = cast("Attending", call.op), call.results[0].shape[:-2]
    held: Any = call.dtype._numpy.type
    forward, (span, side, *_) = isinstance(op, Attention), tile.tile_of(held)
    (owned, features), others, width = scores[0].shape, scores[1].shape[0], values.shape[1]
    # The by-products are wanted even if the result has no columns.
    items = math.prod(batch) * -(-owned // side) * max(-(-width // side), forward)
    if items == 0:
        return nothing
    scored = max(1, -(-features // EDGE))
    sloped = scored + (max(1, -(-slopes[0].shape[1] // EDGE)) if slopes else 0)
    turns = max(1, -(-others // side)) * (sloped + 1 + span)
    lengths = [x.shape[-2] for x in call.operands[:2]]
    mask = _view(call, 3, lengths) if op.masked else View(None)
    views = [*scores, *(slopes or [View(None)] * 2), values.flipped(), mask]
    walks = [x.steps[:-2] or [0] * len(batch) for x in views]
    loops = layout.merged(layout.loops_over(batch, *walks))
    loops = [layout.Loop(1, (0,) * _VIEWS)] * (4 - len(loops)) + loops  # one kernel serves most
    program = _program(call.dtype, len(loops), forward)
    launch = runtime.driver_for(call).launcher(program, Work(items, turns + 3, True))
    fixed = [op.threshold(), *(parts.as_word(x, held) for x in (op.boost(), op.scale)), op.causal]
    fixed += [scores[0].operand == 1, *lengths, scored, sloped]
    table = parts.table(loops)

    def run(operands: Sequence[Any], *addresses: int) -> None:
        counter = operands[3 + op.masked].view(np.int64).item() if op.dropout else 0
        own = [*addresses, counter, *fixed]
        for x in views:
            address = 0 if x.operand is None else operands[x.operand].address
            own += [address, *x.steps[-2:], *x.shape]
        launch(own + table)

    return run


@cuda_kernel(Attention, dtypes.WIDE_REAL)
def attention(call: Call) -> Run:
    query, key, value = (_view(call, i) for i in range(3))
    launch = _launcher(call, (query, key), (), value)
    return lambda *arrays: launch(arrays, *(x.address for x in arrays[-3:]), 0)


@cuda_kernel(AttentionGrad, dtypes.WIDE_REAL)
def attention_grad(call: Call) -> Run:
    last = len(call.operands) - 1
    query, key, value, out, grad = (_view(call, i) for i in (0, 1, 2, last - 1, last))
    launches = [
        _launcher(call, (query, key), (grad, value), key),
        _launcher(call, (key, query), (value, grad), query),
        _launcher(call, (key, query), (), grad),
    ]
    # Each query's delta is the product of its result and that result's gradient.
    rows = call.operands[last - 2]
    each = zip(rows.shape, out.steps, grad.steps, steps_of(rows), strict=False)
    terms = loop(out.shape[1], out.steps[-1], grad.steps[-1])
    product = Contraction([loop(*x) for x in each], [], [], [terms])
    find_deltas = contraction.directly(call, product) if rows.size else nothing
    allocate = runtime.allocator(rows)

    def run(*arrays: Any) -> None:
        (tops, shares, out, grad), deltas = arrays[-7:-3], allocate()
        find_deltas(out, grad, deltas)
        for launch, result in zip(launches, arrays[-3:], strict=True):
            launch(arrays, result.address, tops.address, shares.address, deltas.address)

    return run

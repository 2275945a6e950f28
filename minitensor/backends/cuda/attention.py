"""Attention in tiles, with an online softmax: no more than one tile of scores is ever held.

The result and the three gradients have one form. A block owns a tile of lines, which are queries or
keys, and goes through the others a tile at a time:

    scores = own @ others.mT
    slopes = grad @ value.mT, or its transpose    only for the gradients of the query and the key
    weights = a function of each score and slope
    total += weights @ values

So each result is written by one thread, with no atomics. A result wider than a tile has a block for
each tile of its columns. What a hidden key or value holds does not matter, even if it is NaN: a
mask of -inf wins over any score, and a weight of zero takes nothing from its value.

This serves every dtype, mask and head size. `flash.py` takes the usual half-precision calls.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.backends.cuda import packs, teams
from minitensor.backends.cuda.packs import width
from minitensor.backends.cuda.teams import LOWEST, ONE, ZERO, States, Team, merge_team, seat
from minitensor.backends.cuda.tile import EDGE, Slabs, add_product, lies_down, span_of
from minitensor.backends.layout import batched, sliced, transposed
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import WARP, read_or_zero, registers, shuffle
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Region, Shared, Strided
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives
from minitensor.scalar_math import Scalar, muladd

Own: TypeAlias = Annotated[Strided, "*batch", "lines", "features"]
Others: TypeAlias = Annotated[Strided, "*batch", "count", "features"]
Values: TypeAlias = Annotated[Strided, "*batch", "width", "count"]  # transposed
Mask: TypeAlias = Annotated[Strided, "*batch", "queries", "keys"]
Out: TypeAlias = Annotated[Dense, "matrices", "lines", "width"]
PerQuery: TypeAlias = Annotated[Dense, "matrices", "queries"]
# Each query's two by-products, its delta (its result times that result's gradient), and a spare.
Statistics: TypeAlias = Annotated[Dense, "matrices", "queries", 4]
# If there are any, another kernel has run, and only the queries that it marked are done again.
Spoiled: TypeAlias = Annotated[Dense, "marked", "queries"]
# As a factor, each of its cells is fetched by the thread that wrote it. So it needs no barrier.
Weights: TypeAlias = Annotated[Shared, "side", "side"]


class Rules(NamedTuple):
    scale: Scalar
    causal: bool
    masked: bool
    threshold: int  # of dropout, or 0
    boost: Scalar


def _any(marks: Array, thread: int) -> bool:
    """Whether any is set. Each warp finds that out for itself."""
    found = 0
    for i in range(thread % WARP, len(marks), WARP):
        found |= marks[i]
    for level in range(5):
        found |= shuffle(found, thread ^ (1 << level))
    return found != 0


def _score(load: Any, product: Scalar, mask: Array, query: int, key: int, rules: Rules) -> Scalar:
    if query >= mask.shape[0] or key >= mask.shape[1] or (rules.causal and key > query):
        return -math.inf
    added = load(mask[query, key]) if rules.masked else 0.0
    # Fused by name, so that the gradients find the very same score however large the mask is.
    return added if added == -math.inf else muladd(product, rules.scale, added)


def _dropout(position: int, counter: tuple[Scalar], rules: Rules) -> Scalar:
    """What dropout multiplies a weight by, from its position among all the batch's scores."""
    keeps = rules.threshold == 0 or survives(position, counter[0], rules.threshold)
    return rules.boost if keeps else ZERO


def _across_row(merge: Callable[..., Scalar], value: Scalar, thread: int) -> Scalar:
    """The merge of the values of the 16 threads that share a row. They are half of a warp."""
    for level in range(4):
        value = merge(value, shuffle(value, thread ^ (1 << level)))
    return value


def _larger(a: Scalar, b: Scalar) -> Scalar:
    return b if b > a else a


@functools.cache
def _kernels(dtype: DType, mask_dtype: DType) -> tuple[Callable[..., None], ...]:
    (load, store), load_mask = codec(dtype), codec(mask_dtype).load

    def read(x: Array, index: tuple[int, int]) -> Scalar:
        return load(read_or_zero(x, index))

    def add_matmul(
        sums: Array, read_a: Any, a: Array, b: Array, thread: int, slabs: Array, sparing: bool
    ) -> None:
        """Add the thread's cells of a @ b.T."""
        first, second = (read_a, a, lies_down(a)), (read, b, lies_down(b))
        add_product(sums, first, second, range(a.shape[1]), thread, slabs, sparing)

    def attend(
        block: int, thread: int, query: Own, key: Others, values: Values, mask: Mask, out: Out,
        tops: PerQuery, shares: PerQuery, spoiled: Spoiled, rules: Rules, counter: tuple[Scalar],
        tiles: tuple[int, ...], slabs: Slabs, weights: Weights, batch: tuple[int, ...],
    ) -> None:  # fmt: skip
        span, side, queries, keys = slabs.shape[-1], len(weights), mask.shape[-2], mask.shape[-1]
        matrix, top, left = unravel(block, tiles)
        at, top, left = unravel(matrix, batch), top * side, left * side
        y, x = thread >> 4, thread & 15
        if len(spoiled) and not _any(spoiled[matrix, top : top + side], thread):
            return
        totals = registers(tops, span, span)
        largest, sums = registers(tops, span), registers(tops, span)
        largest[:] = LOWEST
        for first in range(0, min(keys, top + side) if rules.causal else keys, side):
            scores = registers(tops, span, span)
            add_matmul(scores, read, query[at][top:], key[at][first:], thread, slabs, False)
            for r in range(span):
                row, best = top + y + r * EDGE, largest[r]
                for c in range(span):
                    column = first + x + c * EDGE
                    scores[r, c] = _score(load_mask, scores[r, c], mask[at], row, column, rules)
                    best = _larger(best, scores[r, c])
                # Weights are relative to the row's largest score so far. Those before it shrink.
                best = _across_row(_larger, best, thread)
                base = ZERO if best == LOWEST else best
                shrink = math.exp(largest[r] - base)
                largest[r], sums[r] = best, sums[r] * shrink
                for c in range(span):
                    weight, column = math.exp(scores[r, c] - base), x + c * EDGE
                    sums[r] += weight
                    position = (matrix * queries + row) * keys + first + column
                    weights[y + r * EDGE, column] = weight * _dropout(position, counter, rules)
                    totals[r, c] = totals[r, c] * shrink if shrink else ZERO
            seen = weights[:, : keys - first]
            add_matmul(totals, read_or_zero, seen, values[at][left:, first:], thread, slabs, True)
        for r in range(span):
            row, total = top + y + r * EDGE, _across_row(operator.add, sums[r], thread)
            share = ONE / total if total else ZERO
            if row < queries and left + x == 0:
                tops[matrix, row], shares[matrix, row] = largest[r] if total else ZERO, share
            for c in range(span):
                if row < queries and left + x + c * EDGE < out.shape[2]:
                    out[matrix, row, left + x + c * EDGE] = store(totals[r, c] * share)

    def gradient(
        block: int, thread: int, own: Own, others: Others, values: Values, mask: Mask,
        own_sloping: Annotated[Strided, "*batch", "lines", "terms"],
        others_sloping: Annotated[Strided, "*batch", "count", "terms"], out: Out,
        statistics: Statistics, owns_keys: bool, of_values: bool, rules: Rules,
        counter: tuple[Scalar], tiles: tuple[int, ...], slabs: Slabs, weights: Weights,
        batch: tuple[int, ...],
    ) -> None:  # fmt: skip
        """The weights are the scores' gradients; or, for the values' gradient, the result's own."""
        span, side, count = slabs.shape[-1], len(weights), others.shape[-2]
        matrix, top, left = unravel(block, tiles)
        at, top, left = unravel(matrix, batch), top * side, left * side
        y, x = thread >> 4, thread & 15
        start = top if rules.causal and owns_keys else 0
        end = min(count, top + side) if rules.causal and not owns_keys else count
        totals = registers(statistics, span, span)
        for first in range(start, end, side):
            scores, slopes = registers(statistics, span, span), registers(statistics, span, span)
            add_matmul(scores, read, own[at][top:], others[at][first:], thread, slabs, False)
            sloping = own_sloping[at][top:], others_sloping[at][first:]
            add_matmul(slopes, read, sloping[0], sloping[1], thread, slabs, False)
            for r in range(span):
                for c in range(span):
                    line, other, weight = top + y + r * EDGE, first + x + c * EDGE, ZERO
                    query, key = (other, line) if owns_keys else (line, other)
                    score = _score(load_mask, scores[r, c], mask[at], query, key, rules)
                    if score != LOWEST:
                        known = statistics[matrix, query]
                        weight = math.exp(score - known[0]) * known[1]
                        position = (matrix * mask.shape[-2] + query) * mask.shape[-1] + key
                        kept = _dropout(position, counter, rules)
                        slope = (slopes[r, c] * kept if kept else ZERO) - known[2]
                        weight *= kept if of_values or not weight else slope * rules.scale
                    weights[y + r * EDGE, x + c * EDGE] = weight
            seen = weights[:, : count - first]
            add_matmul(totals, read_or_zero, seen, values[at][left:, first:], thread, slabs, True)
        for r in range(span):
            for c in range(span):
                line, column = top + y + r * EDGE, left + x + c * EDGE
                if line < out.shape[1] and column < out.shape[2]:
                    out[matrix, line, column] = store(totals[r, c])

    return attend, gradient


@functools.cache
def _gatherer(dtype: DType) -> Callable[..., None]:
    load = codec(dtype).load

    def gather_statistics(
        block: int, thread: int, out: Annotated[Strided, "*rows", "width"],
        grad: Annotated[Strided, "*rows", "width"], tops: Annotated[Dense, "count"],
        shares: Annotated[Dense, "count"], statistics: Annotated[Dense, "count", 4], team: Team,
        states: States, rows: tuple[int, ...],
    ) -> None:  # fmt: skip
        row, _, lane, mine = seat(block, thread, team)
        at, n, delta, excess = unravel(row, rows), width(out), ZERO, ZERO
        outs, grads = registers(out, n), registers(grad, n)
        for number in mine:
            packs.read(outs, out[at], number * n)
            packs.read(grads, grad[at], number * n)
            for k in range(n):
                if number * n + k < out.shape[-1]:
                    term = load(outs[k]) * load(grads[k])
                    delta, excess = teams.add_carefully(delta, excess, term)
        delta = merge_team(operator.add, delta, thread, team, states)
        if lane == 0:
            known = statistics[row]
            known[0], known[1], known[2], known[3] = tops[row], shares[row], delta, ZERO

    return gather_statistics


def _matrices(job: Job, *more: Region) -> list[Region]:
    """The query, key, value, mask and more, over one batch. Four axes let one kernel serve most."""
    op, (query, key, value, mask, *_) = cast("Attending", job.call.op), job.arrays
    lengths = query.shape[-2], key.shape[-2]
    mask = mask.broadcast_to((*mask.shape[:-2], *lengths)) if op.masked else job.zeros(lengths, key)
    return batched(job.call.results[0].shape[:-2], 4, query, key, value, mask, *more)


def rules_of(job: Job) -> tuple[Rules, Any]:
    """What the kernels take as `rules` and `counter`."""
    op, real = cast("Attending", job.call.op), dtypes.compute_dtype(job.call.dtype)._numpy.type
    with np.errstate(over="ignore"):
        rules = Rules(
            real(op.scale), bool(op.causal), bool(op.masked), op.threshold(), real(op.boost())
        )
    return rules, job.arrays[3 + op.masked] if op.dropout else (np.uint64(0),)


def _launch(job: Job, backward: bool, out: Region, *given: Any, **named: Any) -> Job:
    (rules, counter), dtype = rules_of(job), job.call.dtype
    kernel = _kernels(dtype, job.call.operands[3].dtype if rules.masked else dtype)[backward]
    real, (*batch, lines, columns) = type(rules.scale), out.shape
    span, side = span_of(real), span_of(real) * EDGE
    # The by-products are wanted even if the result has no columns.
    tiles = math.prod(batch), parts(lines, side), max(parts(columns, side), int(not backward))
    named |= {"matrices": tiles[0], "span": span, "side": side}
    return job.launch(kernel, math.prod(tiles), *given, rules, counter, tiles, real, real, **named)


def attend(job: Job, spoiled: Region | None = None) -> Job:
    """Add the launch for all the queries, or for those that are marked."""
    (query, key, value, mask), results = _matrices(job), job.arrays[-3:]
    marked, queries = math.prod(results[0].shape[:-2]) if spoiled else 0, query.shape[-2]
    given = query, key, transposed(value), mask, *results, spoiled or job.zeros((0,), np.uint8)
    return _launch(job, False, results[0], *given, marked=marked, queries=queries)


def statistics_of(job: Job) -> Region:
    """Add the launch that gathers a gradient's Statistics."""
    tops, shares, out, grad = job.arrays[-7:-3]
    statistics, (out, grad) = (
        job.scratch((tops.size, 4), tops),
        batched(out.shape[:-2], 4, out, grad),
    )
    team = teams.team_for(job, tops.size, packs.packs_of(out).per_line)
    given = out, grad, tops, shares, statistics, team, tops
    job.launch(_gatherer(job.call.dtype), team.blocks, *given, count=tops.size)
    return statistics


@cuda_kernel(Attention, dtypes.REAL)
def attention(call: Call) -> Run:
    return attend(Job(call))


@cuda_kernel(AttentionGrad, dtypes.REAL)
def attention_grad(call: Call) -> Run:
    job = Job(call)
    statistics, (grad, query_grad, key_grad, value_grad) = statistics_of(job), job.arrays[-4:]
    query, key, value, mask, grad = _matrices(job, grad)
    for result, own, others, values, sloping in [
        (query_grad, query, key, key, [grad, value]),
        (key_grad, key, query, query, [value, grad]),
        (value_grad, key, query, grad, [sliced(x, -1, range(0)) for x in (value, grad)]),
    ]:
        given = own, others, transposed(values), mask, *sloping, result, statistics
        _launch(job, True, result, *given, own is key, result is value_grad)
    return job

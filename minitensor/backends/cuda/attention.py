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
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

import numpy as np

from minitensor.backends.cuda.teams import LOWEST, ONE, ZERO
from minitensor.backends.cuda.tile import EDGE, Slabs, add_product, lies_down, span_of
from minitensor.backends.layout import batched, sliced, transposed
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import read_or_zero, registers, shuffle
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Region, Shared, Strided
from minitensor.ops.arithmetic import Multiply
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives
from minitensor.ops.reductions import Sum
from minitensor.scalar_math import Scalar, muladd

Own: TypeAlias = Annotated[Strided, "*batch", "lines", "features"]
Others: TypeAlias = Annotated[Strided, "*batch", "count", "features"]
Values: TypeAlias = Annotated[Strided, "*batch", "width", "count"]  # transposed
Mask: TypeAlias = Annotated[Strided, "*batch", "queries", "keys"]
Out: TypeAlias = Annotated[Dense, "matrices", "lines", "width"]
PerQuery: TypeAlias = Annotated[Dense, "matrices", "queries"]
# As a factor, each of its cells is fetched by the thread that wrote it. So it needs no barrier.
Weights: TypeAlias = Annotated[Shared, "side", "side"]


class Rules(NamedTuple):
    scale: Scalar
    causal: bool
    masked: bool
    threshold: int  # of dropout, or 0
    boost: Scalar


def _add_matmul(sums: Array, a: Array, b: Array, thread: int, slabs: Array, sparing: bool) -> None:
    """Add the thread's cells of a @ b.T."""
    first, second = (read_or_zero, a, lies_down(a)), (read_or_zero, b, lies_down(b))
    add_product(sums, first, second, range(a.shape[1]), thread, slabs, sparing)


def _score(product: Scalar, mask: Array, query: int, key: int, rules: Rules) -> Scalar:
    if query >= mask.shape[0] or key >= mask.shape[1] or (rules.causal and key > query):
        return -math.inf
    added = mask[query, key] if rules.masked else 0.0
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


def _attend(
    block: int, thread: int, query: Own, key: Others, values: Values, mask: Mask, out: Out,
    tops: PerQuery, shares: PerQuery, rules: Rules, counter: tuple[Scalar], tiles: tuple[int, ...],
    batch: tuple[int, ...], slabs: Slabs, weights: Weights,
) -> None:  # fmt: skip
    span, side, queries, keys = slabs.shape[-1], len(weights), mask.shape[-2], mask.shape[-1]
    matrix, top, left = unravel(block, tiles)
    at, top, left, y, x = unravel(matrix, batch), top * side, left * side, thread >> 4, thread & 15
    totals, largest, sums = registers(out, span, span), registers(out, span), registers(out, span)
    largest[:] = LOWEST
    for first in range(0, min(keys, top + side) if rules.causal else keys, side):
        scores = registers(out, span, span)
        _add_matmul(scores, query[at][top:], key[at][first:], thread, slabs, False)
        for r in range(span):
            row, best = top + y + r * EDGE, largest[r]
            for c in range(span):
                scores[r, c] = _score(scores[r, c], mask[at], row, first + x + c * EDGE, rules)
                best = _larger(best, scores[r, c])
            # Weights are relative to the row's largest score so far. Those before it shrink.
            best = _across_row(_larger, best, thread)
            base = ZERO if best == LOWEST else best
            shrink = math.exp(largest[r] - base)
            largest[r], sums[r] = best, sums[r] * shrink
            for c in range(span):
                weight, column = math.exp(scores[r, c] - base), x + c * EDGE
                sums[r] += weight
                kept = _dropout((matrix * queries + row) * keys + first + column, counter, rules)
                weights[y + r * EDGE, column] = weight * kept
                totals[r, c] = totals[r, c] * shrink if shrink else ZERO
        seen = weights[:, : keys - first]
        _add_matmul(totals, seen, values[at][left:, first:], thread, slabs, True)
    for r in range(span):
        row, total = top + y + r * EDGE, _across_row(operator.add, sums[r], thread)
        share = ONE / total if total else ZERO
        if row < queries and left + x == 0:
            tops[matrix, row], shares[matrix, row] = largest[r] if total else ZERO, share
        for c in range(span):
            if row < queries and left + x + c * EDGE < out.shape[2]:
                out[matrix, row, left + x + c * EDGE] = totals[r, c] * share


def _gradient(
    block: int, thread: int, own: Own, others: Others, values: Values, mask: Mask,
    own_sloping: Annotated[Strided, "*batch", "lines", "terms"],
    others_sloping: Annotated[Strided, "*batch", "count", "terms"], out: Out, tops: PerQuery,
    shares: PerQuery, deltas: PerQuery, owns_keys: bool, of_values: bool, rules: Rules,
    counter: tuple[Scalar], tiles: tuple[int, ...], batch: tuple[int, ...], slabs: Slabs,
    weights: Weights,
) -> None:  # fmt: skip
    """The weights are the scores' gradients; or, for the values' gradient, the result's own."""
    span, side, count = slabs.shape[-1], len(weights), others.shape[-2]
    matrix, top, left = unravel(block, tiles)
    at, top, left, y, x = unravel(matrix, batch), top * side, left * side, thread >> 4, thread & 15
    start = top if rules.causal and owns_keys else 0
    end = min(count, top + side) if rules.causal and not owns_keys else count
    totals = registers(out, span, span)
    for first in range(start, end, side):
        scores, slopes = registers(out, span, span), registers(out, span, span)
        _add_matmul(scores, own[at][top:], others[at][first:], thread, slabs, False)
        _add_matmul(slopes, own_sloping[at][top:], others_sloping[at][first:], thread, slabs, False)
        for r in range(span):
            for c in range(span):
                line, other, weight = top + y + r * EDGE, first + x + c * EDGE, ZERO
                query, key = (other, line) if owns_keys else (line, other)
                score = _score(scores[r, c], mask[at], query, key, rules)
                if score != LOWEST:
                    weight = math.exp(score - tops[matrix, query]) * shares[matrix, query]
                    position = (matrix * tops.shape[1] + query) * mask.shape[-1] + key
                    kept = _dropout(position, counter, rules)
                    slope = (slopes[r, c] * kept if kept else ZERO) - deltas[matrix, query]
                    weight *= kept if of_values or not weight else slope * rules.scale
                weights[y + r * EDGE, x + c * EDGE] = weight
        seen = weights[:, : count - first]
        _add_matmul(totals, seen, values[at][left:, first:], thread, slabs, True)
    for r in range(span):
        for c in range(span):
            line, column = top + y + r * EDGE, left + x + c * EDGE
            if line < out.shape[1] and column < out.shape[2]:
                out[matrix, line, column] = totals[r, c]


def _matrices(job: Job, *more: Region) -> list[Region]:
    """The query, key, value, mask and more, over one batch. Four axes let one kernel serve most."""
    op, (query, key, value, mask, *_) = cast("Attending", job.call.op), job.arrays
    lengths = query.shape[-2], key.shape[-2]
    mask = mask.broadcast_to((*mask.shape[:-2], *lengths)) if op.masked else job.zeros(lengths, key)
    return batched(job.call.results[0].shape[:-2], 4, query, key, value, mask, *more)


def _launch(job: Job, kernel: Callable[..., None], out: Region, *given: Any) -> Job:
    op, span = cast("Attending", job.call.op), span_of(out.element)
    with np.errstate(over="ignore"):
        scale, boost = out.element(op.scale), out.element(op.boost())
    rules = Rules(scale, bool(op.causal), bool(op.masked), op.threshold(), boost)
    counter = job.arrays[3 + op.masked] if op.dropout else (np.uint64(0),)
    (*batch, lines, width), side = out.shape, span * EDGE
    # The by-products are wanted even if the result has no columns.
    tiles = math.prod(batch), parts(lines, side), max(parts(width, side), int(kernel is _attend))
    sizes = {"matrices": tiles[0], "span": span, "side": side}
    return job.launch(kernel, math.prod(tiles), *given, rules, counter, tiles, **sizes)


@cuda_kernel(Attention, dtypes.WIDE_REAL)
def attention(call: Call) -> Run:
    job = Job(call)
    (query, key, value, mask), results = _matrices(job), job.arrays[-3:]
    return _launch(job, _attend, results[0], query, key, transposed(value), mask, *results)


@cuda_kernel(AttentionGrad, dtypes.WIDE_REAL)
def attention_grad(call: Call) -> Run:
    job = Job(call)
    tops, shares, out, grad, query_grad, key_grad, value_grad = job.arrays[-7:]
    # Each query's delta is the product of its result and that result's gradient.
    products, deltas = job.scratch(out.shape, out), job.scratch(tops.shape, tops)
    job.apply(Multiply(), out, grad, out=products)
    job.apply(Sum((len(tops.shape),), False), products, out=deltas)
    query, key, value, mask, grad = _matrices(job, grad)
    for result, own, others, values, sloping in [
        (query_grad, query, key, key, [grad, value]),
        (key_grad, key, query, query, [value, grad]),
        (value_grad, key, query, grad, [sliced(x, -1, range(0)) for x in (value, grad)]),
    ]:
        given = own, others, transposed(values), mask, *sloping, result, tops, shares, deltas
        _launch(job, _gradient, result, *given, own is key, result is value_grad)
    return job

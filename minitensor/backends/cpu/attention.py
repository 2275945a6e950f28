"""Attention, a block of queries against a block of keys at a time, with a running softmax.

The scores are held transposed, a key to a row. So the softmax runs down the columns, in whole
vectors, and the keys and values are multiplied where they lie; only the queries are packed.

A hidden key or value may hold NaN, as an unfilled cache does, and 0 * NaN is NaN. So where anything
can be hidden, each kernel runs a second time, `careful`, on just the items whose result has a NaN.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.products import in_panels, product, widest_tile
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of
from minitensor.machinery.intrinsics import independent, interleave, parts, spaced, unravel
from minitensor.machinery.signatures import Dense, Region, Scratch, Strided, regions
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives
from minitensor.scalar_math import Scalar, by_type
from minitensor.scalar_math.primitives import float_like, larger
from minitensor.scalar_math.reals import decay

KEYS: int = 96  # in a block

Queries = Annotated[Strided, "*batch", "queries", "depth"]
Keys = Annotated[Strided, "*batch", "keys", "depth"]
Values = Annotated[Strided, "*batch", "keys", "width"]
Mask = Annotated[Strided, "*batch", "queries", "keys"]
Counter = Annotated[Dense, "one_or_0"]  # of the random stream, if there is dropout
PerQuery = Annotated[Dense, "heads", "queries"]
Results = Annotated[Dense, "heads", "queries", "width"]
Block = Annotated[Scratch, KEYS, "block"]
ByDepth = Annotated[Scratch, "depth", "block"]
ByWidth = Annotated[Scratch, "width", "block"]


class Options(NamedTuple):
    scale: float
    causal: bool
    masked: bool
    threshold: int  # of dropout, or 0
    boost: float
    careful: bool = False


def attend(
    item: int, query: Queries, key: Keys, value: Values, mask: Mask, counter: Counter, out: Results,
    tops: PerQuery, shares: PerQuery, options: Options, batch: tuple[int, ...],
    state: Annotated[Scratch, 5, "block"], room_for_queries: ByDepth, room_for_sums: ByWidth,
    room_for_scores: Block, block: int, queries: int, keys: int,
) -> None:  # fmt: skip
    head, number = unravel(item, (len(out), parts(queries, block)))
    where, rows = unravel(head, batch), slice(number * block, (number + 1) * block)
    result = out[head, rows]
    if options.careful and not has_nan(result):
        return
    packed = transposed(room_for_queries, query[where][rows], options.scale)
    count, columns = len(result), packed.shape[1]
    sums, scores = narrowed(room_for_sums, columns), narrowed(room_for_scores, columns)
    top, total, shift, factor, part = state[0], state[1], state[2], state[3], state[4]
    sums[:], top[:columns], total[:columns] = 0, -math.inf, 0

    end = min(keys, rows.start + count) if options.causal else keys
    for turn in range(parts(end, KEYS)):
        seen = slice(turn * KEYS, min((turn + 1) * KEYS, end))
        weights = score(scores, packed, key[where], mask[where], rows, seen, options)
        for j in range(columns):
            factor[j] = top[j]
        for i in range(len(weights)):
            for j in range(columns):
                top[j] = larger(top[j], weights[i, j])
        for j in range(columns):  # what was summed so far shrinks, to suit the new largest score
            shift[j] = 0 if top[j] == -math.inf else top[j]
            factor[j], part[j] = _weight(factor[j] - shift[j]), 0
        for i in range(len(weights)):
            exponentiate(weights[i], shift, part)
        for j in range(columns):
            total[j] = total[j] * factor[j] + part[j]
        if options.threshold:
            position = (head * queries + rows.start) * keys + seen.start
            drop(weights, counter, position, keys, options.threshold, options.boost)
        rescale(sums[: len(sums) if turn else 0], factor)
        add_weighted(sums, value[where][seen].T, weights, options.careful)

    for j in range(count):
        factor[j] = 1 / total[j] if total[j] else 0
        tops[head, rows.start + j] = shift[j] if total[j] else 0
        shares[head, rows.start + j] = factor[j]
    rescale(sums[:, :count], factor)
    copy(result, sums[:, :count].T)


def attend_back(
    head: int, query: Queries, key: Keys, value: Values, mask: Mask, counter: Counter,
    tops: PerQuery, shares: PerQuery, out: Results,
    grad: Annotated[Strided, "*batch", "queries", "width"],
    of_query: Annotated[Dense, "heads", "queries", "depth"],
    of_key: Annotated[Dense, "heads", "keys", "depth"],
    of_value: Annotated[Dense, "heads", "keys", "width"], options: Options, batch: tuple[int, ...],
    state: Annotated[Scratch, 3, "block"], room_for_queries: ByDepth, room_for_sums: ByDepth,
    room_for_grads: ByWidth, room_for_results: ByWidth, room_for_weights: Block,
    room_for_slopes: Block, plain_queries: Annotated[Scratch, "block", "padded_depth"],
    plain_grads: Annotated[Scratch, "block", "padded_width"],
    key_sums: Annotated[Scratch, "keys", "padded_depth"],
    value_sums: Annotated[Scratch, "keys", "padded_width"], block: int,
) -> None:  # fmt: skip
    """An item is a whole head, since every block of queries adds to the keys' gradients."""
    if options.careful and not has_nan(of_query[head]):
        return
    (queries, depth), (keys, width) = query.shape[-2:], value.shape[-2:]
    where = unravel(head, batch)
    top, share, mean = state[0], state[1], state[2]
    key_sums[:], value_sums[:], plain_queries[:], plain_grads[:] = 0, 0, 0, 0
    for number in range(parts(queries, block)):
        rows = slice(number * block, min((number + 1) * block, queries))
        packed = transposed(room_for_queries, query[where][rows], options.scale)
        grads = transposed(room_for_grads, grad[where][rows], 1.0)
        results = transposed(room_for_results, out[head, rows], 1.0)
        count, columns = rows.stop - rows.start, packed.shape[1]
        copy(plain_queries[:count, :depth], packed[:, :count].T)
        copy(plain_grads[:count, :width], grad[where][rows])
        sums, scores = narrowed(room_for_sums, columns), narrowed(room_for_weights, columns)
        sums[:], state[:] = 0, 0
        for j in range(count):
            top[j], share[j] = tops[head, rows.start + j], shares[head, rows.start + j]
        for i in range(width):
            for j in range(columns):
                mean[j] += results[i, j] * grads[i, j]

        end = min(keys, rows.stop) if options.causal else keys
        for turn in range(parts(end, KEYS)):
            seen = slice(turn * KEYS, min((turn + 1) * KEYS, end))
            position = (head * queries + rows.start) * keys + seen.start
            weights = score(scores, packed, key[where], mask[where], rows, seen, options)
            slopes = narrowed(room_for_slopes, columns)[: len(weights)]
            product(slopes, slopes[:0], value[where][seen], in_panels(grads))
            if options.threshold:
                drop(slopes, counter, position, keys, options.threshold, options.boost)
            for i in range(len(weights)):
                weigh(weights[i], slopes[i], top, share, mean)
            if options.threshold:
                drop(weights, counter, position, keys, options.threshold, options.boost)
            add_weighted(value_sums[seen], weights[:, :count], plain_grads[:count], False)
            add_weighted(key_sums[seen], slopes[:, :count], plain_queries[:count], False)
            add_weighted(sums, key[where][seen].T, slopes, options.careful)
        scale(sums, options.scale)
        copy(of_query[head, rows], sums[:, :count].T)
    copy(of_key[head], key_sums[:, :depth])
    copy(of_value[head], value_sums[:, :width])


def score(
    room: Array, packed: Array, key: Array, mask: Array, rows: slice, seen: slice, options: Options
) -> Array:
    """scores[i, j] is that of the i-th key `seen`, for the j-th query of the `rows`."""
    added = mask[rows, seen].T
    scores, count = room[: len(added)], added.shape[1]
    if options.masked:
        scores[:, count:] = 0
        copy(scores[:, :count], added)
    product(scores, scores[: len(scores) if options.masked else 0], key[seen], in_panels(packed))
    for i in range(len(scores) if options.masked and options.careful else 0):
        for j in range(count):
            scores[i, j] = -math.inf if added[i, j] == -math.inf else scores[i, j]
    for i in range(max(rows.start + 1 - seen.start, 0), len(scores) if options.causal else 0):
        scores[i, : seen.start + i - rows.start] = -math.inf
    return scores


def add_weighted(sums: Array, a: Array, weights: Array, careful: bool) -> None:
    """sums += a @ weights. If `careful`, a weight of 0 takes nothing from `a`, not even a NaN."""
    if not careful:
        product(sums, sums, a, in_panels(weights))
        return
    for i in range(len(sums)):
        for k in range(len(weights)):
            x = a[i, k]
            for j in range(sums.shape[1]):
                sums[i, j] += x * weights[k, j] if weights[k, j] else weights[k, j]


def _above(x: Scalar, least: Scalar) -> Scalar:
    power = decay(float_like(x, least) if x < least else x)
    return 0.0 if x < least else power


# exp(x), but 0 where that would be next to nothing: subnormal numbers are very slow to multiply.
_weight = by_type(float32=lambda x: _above(x, -70.0), float64=lambda x: _above(x, -600.0))


def exponentiate(scores: Array, shift: Array, total: Array) -> None:
    independent()
    interleave()
    for j in range(len(scores)):
        weight = _weight(scores[j] - shift[j])
        scores[j] = weight
        total[j] += weight


def weigh(scores: Array, slopes: Array, top: Array, share: Array, mean: Array) -> None:
    """Turn scores into weights, and the weights' gradients into the scores'."""
    independent()
    interleave()
    for j in range(len(scores)):
        weight = _weight(scores[j] - top[j]) * share[j]
        slope = weight * (slopes[j] - mean[j])
        scores[j], slopes[j] = weight, weight if weight == 0 else slope


@routine()
def drop(
    weights: Annotated[Dense, "seen", "columns"], counter: Annotated[Dense, np.uint64, "one"],
    position: int, keys: int, threshold: int, boost: float,
) -> None:  # fmt: skip
    """Dropout. `position` is that of the first weight among all the scores, in row-major order."""
    for i in range(len(weights)):
        kept, stream = float_like(weights[i, 0], boost), counter[0]
        for j in range(weights.shape[1]):
            is_kept = survives(position + i + j * keys, stream, threshold)
            weights[i, j] *= kept if is_kept else float_like(kept, 0)


def narrowed(room: Array, columns: int) -> Array:
    """The same memory with shorter rows."""
    return spaced(room, (len(room), columns), (columns, 1))


def transposed(room: Array, x: Array, factor: float) -> Array:
    """factor * x.T, with zeros to make each row whole vectors."""
    packed = narrowed(room, parts(len(x), lanes_of(x)) * lanes_of(x))
    packed[:, len(x) :] = 0
    copy(packed[:, : len(x)], x.T)
    scale(packed[: 0 if factor == 1 else len(packed)], factor)
    return packed


def scale(x: Array, factor: float) -> None:
    """For a dense matrix."""
    values = spaced(x, (x.size,), (1,))
    for i in range(len(values)):
        values[i] *= float_like(values[i], factor)


def rescale(x: Array, factors: Array) -> None:
    for i in range(len(x)):
        for j in range(x.shape[1]):
            x[i, j] *= factors[j]


def has_nan(x: Array) -> bool:
    """For a dense matrix."""
    values, count = spaced(x, (x.size,), (1,)), 0
    for i in range(len(values)):
        count += values[i] != values[i]
    return count > 0


@numba_kernel(Attention, dtypes.WIDE_REAL)
@numba_kernel(AttentionGrad, dtypes.WIDE_REAL)
def attention(call: Call) -> Run:
    op, (query, key, value, *rest) = cast("Attending", call.op), regions(call)
    batch, is_grad = op.batch(call.operands), isinstance(op, AttentionGrad)
    heads, (queries, depth), (keys, width) = math.prod(batch), query.shape[-2:], value.shape[-2:]
    mask = (rest.pop(0) if op.masked else query.view(())).broadcast_to((*batch, queries, keys))
    counter = rest.pop(0).view([1]) if op.dropout else Region(0, (0,), (1,), np.uint64)
    # The result's gradient, if there is one, may have any strides too.
    strided = layout.batched(batch, 4, query, key, value, mask, *rest[3:4])
    arrays = [*strided[:4], counter, *rest[:3], *strided[4:], *rest[4:]]

    lanes = host().vector_bytes // call.dtype.itemsize
    # A causal block does the work above its diagonal in vain, so there it is kept small.
    block = max(widest_tile() * lanes, 32 if op.causal and queries <= 256 else 64)
    sizes = {"heads": heads, "queries": queries, "block": block}
    sizes["padded_depth"], sizes["padded_width"] = (parts(n, lanes) * lanes for n in (depth, width))
    kernel, items = (attend_back, heads) if is_grad else (attend, heads * parts(queries, block))
    work = heads * max(queries, 8) * keys * (depth + width + 16) // 8
    options = Options(float(op.scale), bool(op.causal), op.masked, op.threshold(), op.boost())
    passes = [options, options._replace(careful=True)][: 1 + (op.causal or op.masked)]
    return job(call, *[Launch(kernel, items, work, *arrays, x, **sizes) for x in passes])

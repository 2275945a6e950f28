"""Attention, a block of queries against a block of keys at a time, with a running softmax.

The scores are held transposed, a key to a row. So the softmax runs down the columns, in whole
vectors, and the keys and values are multiplied where they lie; only the queries are packed. In
half precision each block is packed as it is needed, and the scores and sums are float32.

A hidden key or value may hold NaN, as an unfilled cache does, and 0 * NaN is NaN. So where anything
can be hidden, each kernel runs a second time, `careful`, on just the items whose result has a NaN.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.packing import (
    as_factor,
    as_left_factor,
    factor_type,
    packed,
    typed_regions,
)
from minitensor.backends.cpu.products import in_panels, product, widest_tile
from minitensor.backends.cpu.thin import MAX_RUN, add_dots, add_rows
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.pairs import terms_in
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of, value_at
from minitensor.machinery.intrinsics import independent, interleave, parts, spaced, unravel
from minitensor.machinery.signatures import Dense, Region, Scratch, Strided, size_of, workspace
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives
from minitensor.scalar_math import Scalar, by_type
from minitensor.scalar_math.primitives import float_like, muladd, regrouped_sum
from minitensor.scalar_math.reals import decay

KEYS: int = 96  # in a block
FEW: int = 2  # queries, that are better taken one by one
_ROOMS = (
    "left",
    "right",
    "room_for_queries",
    "room_for_grads",
    "room_for_plain_queries",
    "room_for_plain_grads",
)

Queries = Annotated[Strided, "*batch", "queries", "depth"]
Keys = Annotated[Strided, "*batch", "keys", "depth"]
Values = Annotated[Strided, "*batch", "keys", "width"]
Mask = Annotated[Strided, "*batch", "queries", "keys"]
Counter = Annotated[Dense, "one_or_0"]  # of the random stream, if there is dropout
PerQuery = Annotated[Dense, "heads", "queries"]
Results = Annotated[Dense, "heads", "queries", "width"]
Block = Annotated[Scratch, KEYS, "block"]
Room = Annotated[Scratch, "room"]  # for any block of a factor


class Options(NamedTuple):
    scale: float
    causal: bool
    masked: bool
    threshold: int  # of dropout, or 0
    boost: float
    careful: bool = False


def attend(
    item: int, tops: PerQuery, shares: PerQuery, query: Queries, key: Keys, value: Values,
    mask: Mask, counter: Counter, out: Results, options: Options, batch: tuple[int, ...],
    state: Annotated[Scratch, 5, "block"], room_for_sums: Annotated[Scratch, "width", "block"],
    room_for_scores: Block, spare: Block, room_for_queries: Room, left: Room, right: Room,
    block: int, queries: int, keys: int,
) -> None:  # fmt: skip
    head, number = unravel(item, (len(out), parts(queries, block)))
    where, rows = unravel(head, batch), slice(number * block, (number + 1) * block)
    result = out[head, rows]
    if options.careful and not has_nan(result):
        return
    asking = transposed(room_for_queries, query[where][rows])
    count, columns = len(result), asking.shape[1]
    sums, scores = narrowed(room_for_sums, columns), narrowed(room_for_scores, columns)
    top, total, shift, factor, part = state[0], state[1], state[2], state[3], state[4]
    sums[:], top[:columns], total[:columns] = 0, -math.inf, 0

    end = min(keys, rows.start + count) if options.causal else keys
    for turn in range(parts(end, KEYS)):
        seen = slice(turn * KEYS, min((turn + 1) * KEYS, end))
        weights = scores[: seen.stop - seen.start]
        product(weights, weights[:0], as_left_factor(left, key[where][seen]), in_panels(asking))
        added, lead = mask[where][rows, seen].T, seen.start - rows.start
        adjust(weights, added, spare, lead, options.scale, options.causal, options.masked)
        for j in range(columns):
            factor[j] = top[j]
        raise_tops(top, weights)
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
        add_weighted(sums, value[where][seen].T, weights, left, right, options.careful)

    for j in range(count):
        factor[j] = 1 / total[j] if total[j] else 0
        tops[head, rows.start + j] = shift[j] if total[j] else 0
        shares[head, rows.start + j] = factor[j]
    rescale(sums, factor)
    copy(result, sums[:, :count].T)


def attend_alone(
    item: int, tops: PerQuery, shares: PerQuery, query: Queries, key: Keys, value: Values,
    mask: Mask, counter: Counter, out: Results, options: Options, batch: tuple[int, ...],
    asking: Annotated[Scratch, "depth"], dots: Annotated[Scratch, np.float64, MAX_RUN + 3],
    room_for_scores: Annotated[Scratch, MAX_RUN], sums: Annotated[Scratch, "width"],
    totals: Annotated[Scratch, np.float64, "width"], queries: int, keys: int,
) -> None:  # fmt: skip
    """For too few queries to fill a register, as when a model writes a token.

    An item is one query. It takes a run of the keys that it sees at a time, and reads no others.
    """
    head, row = unravel(item, (len(out), queries))
    where = unravel(head, batch)
    added, end = mask[where][row], min(keys, row + 1) if options.causal else keys
    copy(asking[None], query[where][row, None])
    top, total, start, totals[:] = float_like(tops[0, 0], -math.inf), np.float64(0), 0, 0
    while start < end:
        stop = start if options.masked else min(start + MAX_RUN, end)
        while stop < min(start + MAX_RUN, end) and value_at(added, stop) != -math.inf:
            stop += 1
        if stop == start:
            start += 1
            continue
        scores, before, dots[: stop - start] = room_for_scores[: stop - start], top, 0
        add_dots(dots, asking, key[where][start:stop])
        for i in range(len(scores)):
            own = value_at(added, start + i) if options.masked else float_like(top, 0)
            scores[i] = muladd(float_like(top, dots[i]), float_like(top, options.scale), own)
            top = _higher(top, scores[i])
        shift, part = float_like(top, 0) if top == -math.inf else top, float_like(top, 0)
        for i in range(len(scores)):
            scores[i] = _weight(scores[i] - shift)
            part = regrouped_sum(part, scores[i])
        factor = _weight(before - shift)
        total = total * factor + part
        for j in range(len(totals)):
            totals[j] *= factor
        add_rows(totals, sums, scores, value[where][start:stop])
        start = stop
    tops[head, row], shares[head, row] = top if total else 0, 1 / total if total else 0
    for j in range(len(sums)):
        sums[j] = totals[j] * shares[head, row]
    copy(out[head, row, None], sums[None])


def attend_back(
    head: int, tops: PerQuery, shares: PerQuery, query: Queries, key: Keys, value: Values,
    mask: Mask, counter: Counter, out: Results,
    grad: Annotated[Strided, "*batch", "queries", "width"],
    of_query: Annotated[Dense, "heads", "queries", "depth"],
    of_key: Annotated[Dense, "heads", "keys", "depth"],
    of_value: Annotated[Dense, "heads", "keys", "width"], options: Options, batch: tuple[int, ...],
    state: Annotated[Scratch, 3, "block"], room_for_sums: Annotated[Scratch, "depth", "block"],
    room_for_weights: Block, room_for_slopes: Block, room_for_queries: Room, room_for_grads: Room,
    room_for_plain_queries: Room, room_for_plain_grads: Room, left: Room, right: Room,
    key_sums: Annotated[Scratch, "keys", "padded_depth"],
    value_sums: Annotated[Scratch, "keys", "padded_width"], block: int,
) -> None:  # fmt: skip
    """An item is a whole head, since every block of queries adds to the keys' gradients."""
    if options.careful and not has_nan(of_query[head]):
        return
    (queries, depth), (keys, width) = query.shape[-2:], value.shape[-2:]
    where = unravel(head, batch)
    top, share, mean = state[0], state[1], state[2]
    key_sums[:], value_sums[:] = 0, 0
    for number in range(parts(queries, block)):
        rows = slice(number * block, min((number + 1) * block, queries))
        own, slope = query[where][rows], grad[where][rows]
        asking, grads = transposed(room_for_queries, own), transposed(room_for_grads, slope)
        plain_queries = in_panels(transposed(room_for_plain_queries, own.T))
        plain_grads = in_panels(transposed(room_for_plain_grads, slope.T))
        count, columns = len(own), asking.shape[1]
        sums, scores = narrowed(room_for_sums, columns), narrowed(room_for_weights, columns)
        sums[:], state[:] = 0, 0
        for j in range(count):
            top[j], share[j] = tops[head, rows.start + j], shares[head, rows.start + j]
            result, total = out[head, rows.start + j], mean[j]
            for i in range(width):
                total = regrouped_sum(total, value_at(result, i) * value_at(slope[j], i))
            mean[j] = total

        end = min(keys, rows.stop) if options.causal else keys
        for turn in range(parts(end, KEYS)):
            seen = slice(turn * KEYS, min((turn + 1) * KEYS, end))
            position = (head * queries + rows.start) * keys + seen.start
            weights = scores[: seen.stop - seen.start]
            slopes = narrowed(room_for_slopes, columns)[: len(weights)]
            product(weights, weights[:0], as_left_factor(left, key[where][seen]), in_panels(asking))
            added, lead = mask[where][rows, seen].T, seen.start - rows.start
            adjust(weights, added, slopes, lead, options.scale, options.causal, options.masked)
            product(slopes, slopes[:0], as_left_factor(left, value[where][seen]), in_panels(grads))
            if options.threshold:
                drop(slopes, counter, position, keys, options.threshold, options.boost)
            for i in range(len(weights)):
                weigh(weights[i], slopes[i], top, share, mean, options.scale)
            if options.threshold:
                drop(weights, counter, position, keys, options.threshold, options.boost)
            to_values, to_keys = value_sums[seen], key_sums[seen]
            product(to_values, to_values, as_left_factor(left, weights[:, :count]), plain_grads)
            product(to_keys, to_keys, as_left_factor(left, slopes[:, :count]), plain_queries)
            add_weighted(sums, key[where][seen].T, slopes, left, right, options.careful)
        copy(of_query[head, rows], sums[:, :count].T)
    copy(of_key[head], key_sums[:, :depth])
    copy(of_value[head], value_sums[:, :width])


@routine()
def adjust(
    scores: Annotated[Dense, "seen", "columns"], mask: Annotated[Strided, "seen", "count"],
    spare: Annotated[Dense, "rows", "room"], lead: int, scale: float, causal: bool, masked: bool,
) -> None:  # fmt: skip
    """Scale and mask a block of scores. Its first key lies `lead` places after its first query."""
    values, factor = spaced(scores, (scores.size,), (1,)), float_like(spare[0, 0], scale)
    if masked:
        added, wide = (
            spaced(spare, (scores.size,), (1,)),
            narrowed(spare[: len(scores)], scores.shape[1]),
        )
        added[:] = 0
        copy(wide[:, : mask.shape[1]], mask)
        for i in range(len(values)):
            score = muladd(values[i], factor, added[i])
            values[i] = float_like(score, -math.inf) if added[i] == -math.inf else score
    else:
        for i in range(len(values)):
            values[i] *= factor
    for i in range(max(1 - lead, 0), len(scores) if causal else 0):
        scores[i, : lead + i] = -math.inf


def raise_tops(top: Array, scores: Array) -> None:
    """A NaN is passed over: its weight will be NaN anyway."""
    independent()
    for turn in range(parts(len(scores), 4)):  # four rows for each trip of the tops through memory
        four = scores[4 * turn :][:4]
        a, b, c, d = four[0], four[len(four) // 3], four[len(four) // 2], four[len(four) - 1]
        for j in range(len(a)):
            top[j] = _higher(_higher(_higher(_higher(top[j], a[j]), b[j]), c[j]), d[j])


def _higher(best: Scalar, x: Scalar) -> Scalar:
    return x if x > best else best


def add_weighted(
    sums: Array, a: Array, weights: Array, left: Array, right: Array, careful: bool
) -> None:
    """sums += a @ weights. If `careful`, a weight of 0 takes nothing from `a`, not even a NaN."""
    if careful:
        add_carefully(sums, a, weights)
    else:
        product(sums, sums, as_left_factor(left, a), in_panels(as_factor(right, weights.T).T))


@routine()
def add_carefully(
    sums: Annotated[Dense, "m", "n"], a: Annotated[Strided, "m", "k"],
    weights: Annotated[Dense, "k", "n"],
) -> None:  # fmt: skip
    independent()
    for i in range(len(sums)):
        for k in range(len(weights)):
            x = value_at(a[i], k)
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


def weigh(
    scores: Array, slopes: Array, top: Array, share: Array, mean: Array, scale: float
) -> None:
    """Turn scores into weights, and the weights' gradients into those of the unscaled scores."""
    independent()
    interleave()
    for j in range(len(scores)):
        weight = _weight(scores[j] - top[j]) * share[j]
        slope = weight * ((slopes[j] - mean[j]) * float_like(weight, scale))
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


def transposed(room: Array, x: Array) -> Array:
    """x.T as a right factor, with zeros to make each row whole vectors."""
    columns = parts(len(x), lanes_of(room)) * lanes_of(room)
    whole = spaced(room, (parts(x.shape[1], terms_in(room)), columns), (columns, 1))
    _fill(whole, x)
    return whole


@routine()
def _fill(
    whole: Annotated[Dense, "words", "columns"], x: Annotated[Strided, "count", "terms"]
) -> None:
    if len(x) < whole.shape[1]:
        spaced(whole, (whole.size,), (1,))[:] = 0
    packed(whole.T, x)


@routine()
def rescale(x: Annotated[Dense, "rows", "columns"], factors: Annotated[Dense, "room"]) -> None:
    independent()
    for i in range(len(x)):
        for j in range(x.shape[1]):
            x[i, j] *= factors[j]


def has_nan(x: Array) -> bool:
    """For a dense matrix."""
    values, count = spaced(x, (x.size,), (1,)), 0
    for i in range(len(values)):
        count += value_at(values, i) != value_at(values, i)
    return count > 0


@numba_kernel(Attention, dtypes.REAL)
@numba_kernel(AttentionGrad, dtypes.REAL)
def attention(call: Call) -> Run:
    op, (query, key, value, *rest) = cast("Attending", call.op), typed_regions(call)
    batch, is_grad = op.batch(call.operands), isinstance(op, AttentionGrad)
    heads, (queries, depth), (keys, width) = math.prod(batch), query.shape[-2:], value.shape[-2:]
    mask = (rest.pop(0) if op.masked else query.view(())).broadcast_to((*batch, queries, keys))
    counter = rest.pop(0).view([1]) if op.dropout else Region(0, (0,), (1,), np.uint64)
    tops, shares, out, *grads = rest if is_grad else [*rest[1:], rest[0]]
    # The result's gradient, if there is one, may have any strides too.
    strided = layout.batched(batch, 4, query, key, value, mask, *grads[:1])
    arrays = [tops, shares, *strided[:4], counter, out, *strided[4:], *grads[1:]]
    options = Options(float(op.scale), bool(op.causal), op.masked, op.threshold(), op.boost())
    sizes: dict[str, Any] = {"heads": heads, "queries": queries}

    element, _ = factor_type(call.dtype)
    lanes = host().vector_bytes // size_of(element)
    is_dense = key.steps[-1] == value.steps[-1] == 1 and depth > 0
    alone = queries <= FEW and is_dense and not op.dropout
    if alone and not is_grad:
        work = heads * queries * keys * (depth + width + 16) // 2
        return job(call, Launch(attend_alone, heads * queries, work, *arrays, options, **sizes))
    # A causal block does the work above its diagonal in vain, so there it is kept small.
    block = max(widest_tile() * lanes, 32 if op.causal and queries <= 256 else 64)
    padded_depth, padded_width = (parts(n, lanes) * lanes for n in (depth, width))
    sizes |= {"block": block, "padded_depth": padded_depth, "padded_width": padded_width}
    sizes["room"] = max(KEYS, block) * max(padded_depth, padded_width, block)
    sizes |= dict.fromkeys(_ROOMS, element)
    blocks, work = (
        heads * parts(queries, block),
        heads * max(queries, 8) * keys * (depth + width + 16) // 8,
    )
    launches = []
    if alone:  # its scores were rounded otherwise, and large ones would not match the gradient's
        arrays[0] = workspace(call, tops.shape, tops)
        arrays[1] = workspace(call, tops.shape, tops, after=arrays[0])
        again = workspace(call, out.shape, out, after=arrays[1])
        launches.append(Launch(attend, blocks, work, *arrays[:7], again, options, **sizes))
    kernel, items = (attend_back, heads) if is_grad else (attend, blocks)
    passes = [options, options._replace(careful=True)][: 1 + (op.causal or op.masked)]
    return job(call, *launches, *[Launch(kernel, items, work, *arrays, x, **sizes) for x in passes])

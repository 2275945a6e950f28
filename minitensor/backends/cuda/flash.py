"""Flash attention on tensor cores, after Dao's FlashAttention-2 (2023), for float16 and bfloat16.

Its three kernels have one form. Each warp keeps some rows in registers (see `fragments.py`): of the
queries, or for the keys' and values' gradients of the keys. The block goes through the others a
tile at a time, and fetches the next into shared memory while it multiplies the present one. So a
turn needs one barrier, the scores never leave the registers, and no result needs an atomic.

A tensor core cannot pass over a weight of zero, so a value of NaN would spoil the queries just
before it, which a causal mask should shield. The plain kernel does any such rows again.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

import numpy as np

from minitensor.backends.cuda import attention as plain
from minitensor.backends.cuda import fragments
from minitensor.backends.cuda.attention import PerQuery, Rules, Spoiled, Statistics
from minitensor.backends.cuda.fragments import (
    CHUNK,
    THREADS,
    WARPS,
    across_row,
    add_dot_products,
    add_product,
    column_of,
    fragment,
    row_of,
)
from minitensor.backends.cuda.teams import LOWEST, ONE, ZERO
from minitensor.backends.layout import batched
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run
from minitensor.core.spec import Array
from minitensor.machinery.cuda import runtime, tensor_cores
from minitensor.machinery.cuda.intrinsics import holds, read_or_zero, registers, syncthreads
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.cuda.tensor_cores import begin_copy, exp2, finish_copies
from minitensor.machinery.cuda.trials import Sample, tried_kernel
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Region, Shared, Strided
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives
from minitensor.ops.casting import Cast
from minitensor.scalar_math import Scalar, muladd

# All of these hold pairs of half-precision numbers.
Queries: TypeAlias = Annotated[Strided, "*batch", "queries", "pairs"]
Keys: TypeAlias = Annotated[Strided, "*batch", "keys", "pairs"]
LikeQueries: TypeAlias = Annotated[Dense, "matrices", "queries", "pairs"]
LikeKeys: TypeAlias = Annotated[Dense, "matrices", "keys", "pairs"]
# By turn and operand. Each row has a spare chunk, which puts the next row in other banks.
Tiles: TypeAlias = Annotated[Shared, 2, 2, "tile", "pitch"]

LOG2_E = np.float32(math.log2(math.e))


class Tiling(NamedTuple):
    own: int  # rows in a warp's registers: 16 or 32. With more, each read of a tile serves more.
    tile: int  # rows in shared memory: 32 or 64


# For each kernel, by the largest head: about the most that fits in a thread's 255 registers.
TILINGS: dict[str, dict[int, Tiling]] = {
    "attend": {64: Tiling(32, 64), 128: Tiling(16, 32)},
    "query_grad": {64: Tiling(32, 32), 128: Tiling(16, 32)},
    "key_grads": {64: Tiling(16, 64), 128: Tiling(16, 32)},
}
LARGEST_HEAD: int = 128


def _begin_fetch(tiles: Array, a: Array, b: Array, first: int, end: int, thread: int) -> None:
    """Start to copy the tiles of two matrices from row `first` on, unless that is the end."""
    if first < end:
        fragments.begin_fetch(tiles[0], a, first, thread)
        fragments.begin_fetch(tiles[1], b, first, thread)


def _begin_statistics(known: Array, statistics: Array, first: int, thread: int) -> None:
    """Likewise for a tile's queries. Each has one chunk, and a thread."""
    if first < len(statistics) and thread < len(known):
        inside = holds(statistics, (first + thread, 0))
        begin_copy(known[thread], statistics[first + thread if inside else 0], 16 if inside else 0)


def _hide_keys(scores: Array, top: int, first: int, end: int, causal: bool, lane: int) -> None:
    """In the scores of the queries from `top` and the keys from `first`, hide those not seen."""
    last = first + 4 * scores.shape[1] - 1
    if last >= end or (causal and last > top):  # few tiles lie on an edge
        for r in range(scores.shape[0]):
            seen = min(top + row_of(r, lane) + 1, end) if causal else end
            room = np.int32(seen - first - column_of(0, lane))
            for c in range(scores.shape[1]):
                scores[r, c] = scores[r, c] if np.int32(column_of(c, 0)) < room else LOWEST


def _hide_queries(scores: Array, top: int, first: int, lane: int) -> None:
    """In the scores of the keys from `top` and the queries from `first`, hide those too early."""
    for r in range(scores.shape[0]):
        early = np.int32(top + row_of(r, lane) - first - column_of(0, lane))
        for c in range(scores.shape[1]):
            scores[r, c] = LOWEST if np.int32(column_of(c, 0)) < early else scores[r, c]


def _weight(product: Scalar, top: Scalar, share: Scalar, rules: Rules) -> Scalar:
    """The softmax again. The score is rounded as its row's top was, so that they cancel exactly."""
    return exp2((muladd(product, rules.scale, ZERO) - top) * LOG2_E) * share


@functools.cache
def _forward(dtype: DType, head: int, drops: bool, tiling: Tiling) -> Callable[..., None]:
    mma, pair = tensor_cores.multiplier(dtype), tensor_cores.pairer(dtype)
    (own, tile), rows = tiling, tiling.own // 8

    def attend(
        block: int, thread: int, query: Queries, key: Keys, value: Keys, out: LikeQueries,
        tops: PerQuery, shares: PerQuery, spoiled: Spoiled, rules: Rules, counter: tuple[Scalar],
        batch: tuple[int, ...], tiles: Tiles,
    ) -> None:  # fmt: skip
        queries, keys, lane = query.shape[-2], key.shape[-2], thread & 31
        matrix, number = unravel(block, (0, parts(queries, WARPS * own)))
        start = (parts(queries, WARPS * own) - 1 - number) * WARPS * own  # the longest rows first
        at, top, steep = unravel(matrix, batch), start + (thread >> 5) * own, rules.scale * LOG2_E
        end = min(keys, queries, start + WARPS * own) if rules.causal else keys
        k, v = key[at][:end], value[at][:end]
        _begin_fetch(tiles[0], k, v, 0, end, thread)
        q, totals = fragment(query, rows, head // 8), fragment(tops, rows, head // 4)
        largest, sums = registers(tops, rows), registers(tops, rows)
        fragments.load(q, query[at], top, lane)
        largest[:] = LOWEST
        for turn in range(parts(end, tile)):
            first = turn * tile
            finish_copies()
            syncthreads()  # all of this tile has come, and nobody still reads the one before
            _begin_fetch(tiles[~turn & 1], k, v, first + tile, end, thread)
            if top >= queries or (rules.causal and first >= top + own):
                continue
            scores, weights = fragment(tops, rows, tile // 4), fragment(query, rows, tile // 8)
            add_dot_products(mma, scores, q, tiles[turn & 1, 0], lane)
            _hide_keys(scores, top, first, end, rules.causal, lane)
            for r in range(rows):
                # Weights are relative to the row's largest score so far. Those before it shrink.
                best, position = largest[r], (matrix * queries + top + row_of(r, lane)) * keys
                for c in range(tile // 4):
                    best = max(best, scores[r, c])
                best = across_row(max, best, lane)
                base = ZERO if best == LOWEST else best
                shrink = exp2((largest[r] - base) * steep)
                largest[r], sums[r] = best, sums[r] * shrink
                for c in range(head // 4):
                    totals[r, c] *= shrink
                for c in range(tile // 4):
                    scores[r, c] = exp2((scores[r, c] - base) * steep)
                    sums[r] += scores[r, c]
                    place = position + first + column_of(c, lane)
                    if drops and not survives(place, counter[0], rules.threshold):
                        scores[r, c] = ZERO
            fragments.narrow(pair, weights, scores)
            add_product(mma, totals, weights, tiles[turn & 1, 1], lane)
        for r in range(rows):
            row, total = top + row_of(r, lane), across_row(operator.add, sums[r], lane)
            share, check = ONE / total if total else ZERO, ZERO
            for c in range(head // 4):
                totals[r, c] *= share
                check += totals[r, c] * ZERO
            check = across_row(operator.add, check, lane)
            if row < queries and lane & 3 == 0:
                tops[matrix, row] = muladd(largest[r], rules.scale, ZERO) if total else ZERO
                shares[matrix, row], spoiled[matrix, row] = share, check != check
        fragments.store(pair, out[matrix], top, totals, rules.boost, lane)

    return attend


@functools.cache
def _backward_to_queries(dtype: DType, head: int, drops: bool, tiling: Tiling) -> Any:
    mma, pair = tensor_cores.multiplier(dtype), tensor_cores.pairer(dtype)
    (own, tile), rows = tiling, tiling.own // 8

    def query_grad(
        block: int, thread: int, query: Queries, key: Keys, value: Keys, grad: Queries,
        statistics: Statistics, out: LikeQueries, rules: Rules, counter: tuple[Scalar],
        batch: tuple[int, ...], tiles: Tiles,
    ) -> None:  # fmt: skip
        """A score's gradient is its weight times (grad @ value.T - delta). These times the keys."""
        queries, keys, lane = query.shape[-2], key.shape[-2], thread & 31
        matrix, number = unravel(block, (0, parts(queries, WARPS * own)))
        start = (parts(queries, WARPS * own) - 1 - number) * WARPS * own
        at, top = unravel(matrix, batch), start + (thread >> 5) * own
        end = min(keys, queries, start + WARPS * own) if rules.causal else keys
        k, v = key[at][:end], value[at][:end]
        _begin_fetch(tiles[0], k, v, 0, end, thread)
        q, g = fragment(query, rows, head // 8), fragment(query, rows, head // 8)
        totals, known = fragment(statistics, rows, head // 4), registers(statistics, rows, 3)
        fragments.load(q, query[at], top, lane)
        fragments.load(g, grad[at], top, lane)
        for r in range(rows):
            for i in range(3):
                known[r, i] = read_or_zero(statistics[matrix], (top + row_of(r, lane), i))
        for turn in range(parts(end, tile)):
            first = turn * tile
            finish_copies()
            syncthreads()
            _begin_fetch(tiles[~turn & 1], k, v, first + tile, end, thread)
            if top >= queries or (rules.causal and first >= top + own):
                continue
            scores, slopes = fragment(known, rows, tile // 4), fragment(known, rows, tile // 4)
            add_dot_products(mma, scores, q, tiles[turn & 1, 0], lane)
            add_dot_products(mma, slopes, g, tiles[turn & 1, 1], lane)
            _hide_keys(scores, top, first, end, rules.causal, lane)
            for r in range(rows):
                position = (matrix * queries + top + row_of(r, lane)) * keys + first
                for c in range(tile // 4):
                    slope = slopes[r, c]
                    if drops:
                        kept = survives(position + column_of(c, lane), counter[0], rules.threshold)
                        slope = slope * rules.boost if kept else ZERO
                    weight = _weight(scores[r, c], known[r, 0], known[r, 1], rules)
                    slopes[r, c] = weight * (slope - known[r, 2])
            pairs = fragment(query, rows, tile // 8)
            fragments.narrow(pair, pairs, slopes)
            add_product(mma, totals, pairs, tiles[turn & 1, 0], lane)
        fragments.store(pair, out[matrix], top, totals, rules.scale, lane)

    return query_grad


@functools.cache
def _backward_to_keys(
    dtype: DType, head: int, drops: bool, tiling: Tiling, for_keys: bool, for_values: bool
) -> Any:
    mma, pair = tensor_cores.multiplier(dtype), tensor_cores.pairer(dtype)
    (own, tile), rows = tiling, tiling.own // 8

    def key_grads(
        block: int, thread: int, query: Queries, key: Keys, value: Keys, grad: Queries,
        statistics: Statistics, key_out: LikeKeys, value_out: LikeKeys, rules: Rules,
        counter: tuple[Scalar], batch: tuple[int, ...], tiles: Tiles,
        known: Annotated[Shared, 2, "tile", 4, np.float32],
    ) -> None:  # fmt: skip
        """The same scores, transposed: a row is a key. Queries past the end come as zeros."""
        queries, keys, lane = query.shape[-2], key.shape[-2], thread & 31
        matrix, number = unravel(block, (0, parts(keys, WARPS * own)))
        at, top = unravel(matrix, batch), number * WARPS * own + (thread >> 5) * own
        start, seen = (number * WARPS * own, min(keys, queries)) if rules.causal else (0, keys)
        _begin_fetch(tiles[0], query[at], grad[at], start, queries, thread)
        _begin_statistics(known[0], statistics[matrix], start, thread)
        k, v = fragment(key, rows, head // 8), fragment(key, rows, head // 8)
        of_keys, of_values = fragment(known, rows, head // 4), fragment(known, rows, head // 4)
        fragments.load(k, key[at][:seen], top, lane)
        fragments.load(v, value[at][:seen], top, lane)
        for turn in range(parts(max(queries - start, 0), tile)):
            following = start + (turn + 1) * tile
            finish_copies()
            syncthreads()
            _begin_fetch(tiles[~turn & 1], query[at], grad[at], following, queries, thread)
            _begin_statistics(known[~turn & 1], statistics[matrix], following, thread)
            first, q, g = following - tile, tiles[turn & 1, 0], tiles[turn & 1, 1]
            scores, slopes = fragment(known, rows, tile // 4), fragment(known, rows, tile // 4)
            add_dot_products(mma, scores, k, q, lane)
            if for_keys:
                add_dot_products(mma, slopes, v, g, lane)
            if rules.causal and first < top + own:
                _hide_queries(scores, top, first, lane)
            mine = known[turn & 1, column_of(0, lane) :]
            for c in range(tile // 4):
                its = mine[column_of(c, 0)]
                position = (matrix * queries + first + column_of(c, lane)) * keys + top
                for r in range(rows):
                    weight, slope = _weight(scores[r, c], its[0], its[1], rules), slopes[r, c]
                    scores[r, c] = weight
                    if drops:
                        kept = survives(position + row_of(r, lane), counter[0], rules.threshold)
                        scores[r, c] = weight if kept else ZERO
                        slope = slope * rules.boost if kept else ZERO
                    slopes[r, c] = weight * (slope - its[2])
            pairs = fragment(key, rows, tile // 8)
            if for_values:
                fragments.narrow(pair, pairs, scores)
                add_product(mma, of_values, pairs, g, lane)
            if for_keys:
                fragments.narrow(pair, pairs, slopes)
                add_product(mma, of_keys, pairs, q, lane)
        if for_values:
            fragments.store(pair, value_out[matrix], top, of_values, rules.boost, lane)
        if for_keys:
            fragments.store(pair, key_out[matrix], top, of_keys, rules.scale, lane)

    return key_grads


def _suits(call: Call) -> bool:
    op, (query, key, value, *_) = cast("Attending", call.op), call.operands
    head, driver = query.shape[-1], runtime.driver_of(call.results[0].device)
    fits = head == value.shape[-1] <= LARGEST_HEAD and head % 8 == 0
    is_usual = not op.masked and 2**-100 < op.scale < 2**100 and call.results[0].size * key.size > 0
    return fits and is_usual and driver.capability >= tensor_cores.LEAST_CAPABILITY


def _sample(call: Call) -> Sample:
    """More than one tile, in the very kernels that the call would use."""
    op, head = cast("Attending", call.op), call.operands[0].shape[-1]
    queries, keys, counter = (70, head), (67, head), [()] * bool(op.dropout)
    more = [(70,), (70,), queries, queries] if isinstance(op, AttentionGrad) else []
    small = type(op)(0.125, op.causal, False, 0.25 if op.dropout else 0.0)
    return Sample(small, (queries, keys, keys, *counter, *more))


def _as_pairs(x: Region) -> Region:
    steps = [step // 2 for step in x.steps[:-1]]
    return x._replace(element=np.int32).view((*x.shape[:-1], x.shape[-1] // 2), (*steps, 1))


def _in_chunks(job: Job, aligned: bool, *arrays: Region) -> list[Region]:
    """The arrays as pairs, over one batch. One whose rows are not whole chunks is copied first."""
    laid = []
    for x in arrays:
        uneven = any(n > 1 and step % 8 for n, step in zip(x.shape[:-1], x.steps, strict=False))
        if uneven or x.steps[-1] != 1 or not aligned:
            copy = job.scratch(x.shape, job.call.dtype)
            job.apply(Cast(job.call.dtype), x, out=copy)
            x = copy
        laid.append(_as_pairs(x))
    return batched(job.call.results[0].shape[:-2], 4, *laid)


def _launch(job: Job, name: str, make: Any, lines: int, *given: Region, **options: bool) -> None:
    op, head = cast("Attending", job.call.op), parts(job.arrays[0].shape[-1], 32) * 32
    tiling = next(x for most, x in TILINGS[name].items() if head <= most)
    if op.dropout:  # whose hashes need registers, and take longer than the products anyway
        tiling = Tiling(16, 32)
    kernel = make(job.call.dtype, head, bool(op.dropout), tiling, **options)
    matrices = math.prod(given[0].shape[:-2])
    grid = matrices * parts(lines, WARPS * tiling.own), THREADS
    sizes = {"matrices": matrices, "tile": tiling.tile, "pitch": head // 2 + CHUNK}
    job.launch(kernel, grid, *given, *plain.rules_of(job), **sizes, marked=matrices)


def _by_alignment(call: Call, build: Callable[[Job, bool], Job]) -> Run:
    """Only a call can tell whether a view begins at a multiple of sixteen bytes."""
    job = functools.cache(lambda aligned: build(Job(call), aligned))
    job(True)
    chunked = [0, 1, 2, *[len(call.operands) - 1] * isinstance(call.op, AttentionGrad)]
    return lambda *given: job(all([given[k].is_aligned(8) for k in chunked]))(*given)


@tried_kernel(Attention, dtypes.HALF, _suits, _sample)
def flash_attention(call: Call) -> Run:
    def build(job: Job, aligned: bool) -> Job:
        operands, (out, tops, shares) = _in_chunks(job, aligned, *job.arrays[:3]), job.arrays[-3:]
        spoiled = job.scratch(tops.shape, np.uint8)
        given = *operands, _as_pairs(out), tops, shares, spoiled
        _launch(job, "attend", _forward, out.shape[-2], *given)
        return plain.attend(job, spoiled) if cast("Attending", call.op).causal else job

    return _by_alignment(call, build)


@tried_kernel(AttentionGrad, dtypes.HALF, _suits, _sample)
def flash_attention_grad(call: Call) -> Run:
    def build(job: Job, aligned: bool) -> Job:
        grad, of_queries, *of_keys = job.arrays[-4], *map(_as_pairs, job.arrays[-3:])
        given = *_in_chunks(job, aligned, *job.arrays[:3], grad), plain.statistics_of(job)
        _launch(job, "query_grad", _backward_to_queries, of_queries.shape[-2], *given, of_queries)
        # Registers hold both of the other gradients, unless the heads are of the largest.
        together, keys = call.operands[0].shape[-1] <= 96, call.operands[1].shape[-2]
        for first, second in [(True, True)] if together else [(True, False), (False, True)]:
            wanted = {"for_keys": first, "for_values": second}
            _launch(job, "key_grads", _backward_to_keys, keys, *given, *of_keys, **wanted)
        return job

    return _by_alignment(call, build)

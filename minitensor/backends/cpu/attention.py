"""Attention, a block of queries against a block of keys at a time.

The scores are held transposed, a key to a row. So the softmax runs down the columns, in whole
vectors, and the keys and values are multiplied where they lie; only the queries are packed.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import clear, copier
from minitensor.backends.cpu.products import multiplier, tiling
from minitensor.backends.layout import Table, offset, parts
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.core.spec import Spec
from minitensor.machinery.cpu import pool
from minitensor.machinery.cpu.native import Routine
from minitensor.machinery.instructions import Pointer, inside, pointer, words
from minitensor.machinery.intrinsics import independent, interleave, quotient
from minitensor.ops.attention import Attending, Attention, AttentionGrad, survives
from minitensor.scalar_math import Scalar, by_type
from minitensor.scalar_math.primitives import float64_from_bits, float_like, larger
from minitensor.scalar_math.reals import decay

KEYS: int = 96  # in a block
QUERY, KEY, VALUE, MASK, GRAD = range(5)  # the operands that may have any strides


class Parameters(NamedTuple):
    items: int
    per_chunk: int
    block: int  # queries
    queries: int
    keys: int
    depth: int  # of the queries and keys
    width: int  # of the values
    scale: float
    causal: int
    masked: int
    threshold: int  # of dropout, or 0
    boost: float
    rest: int  # the first buffer after the query, key, value, mask and counter
    # For each strided operand: its buffer, its two steps, and its way through the batch.
    entry_bytes: int
    entries: Table


_COUNTER = np.uint64(0)
_read = layout.reader(Parameters)


def _job(call: Call, kernel: Callable[..., int], grad: Spec | None) -> Run:
    op, (query, key, value) = cast("Attending", call.op), call.operands[:3]
    batch, size = op.batch(call.operands), call.dtype.itemsize
    (queries, depth), (keys, width) = query.shape[-2:], value.shape[-2:]
    rest = 3 + op.masked + bool(op.dropout)
    strided = [query, key, value, call.operands[3] if op.masked else query, grad or query]
    steps = [x.broadcast_strides((*batch, 0, 0)) for x in strided]
    loops = layout.merged(layout.loops_over(batch, *steps))
    entries = [
        [buffer, *steps[i][-2:], *layout.table(loops, i)]
        for i, buffer in enumerate((0, 1, 2, 3, rest + 3))
    ]
    # A causal block does the work above its diagonal in vain, so there it is kept small.
    block = max(tiling(size).panel, 32 if op.causal and queries <= 256 else 64)
    items = math.prod(batch) * (1 if grad else parts(queries, block))
    if items == 0:
        return nothing
    work = math.prod(batch) * max(queries, 8) * keys * (depth + width + 16) // 8
    chunks, per_chunk = pool.split(items, work)
    p = Parameters(
        items, per_chunk, block, queries, keys, depth, width, op.scale, op.causal, op.masked,
        op.threshold(), op.boost(), rest, 8 * len(entries[0]), entries,
    )  # fmt: skip
    room = depth + width + 2 * tiling(size).lanes
    scratch = size * (block * (3 * room + 3 * KEYS + 8) + (keys * room if grad else 0))
    return pool.in_turn([pool.Phase(kernel, chunks, layout.flattened(p), scratch)], work)


@numba_kernel(Attention, dtypes.WIDE_REAL)
def attention(call: Call) -> Run:
    return _job(call, _forward_kernel(call.dtype), None)


@numba_kernel(AttentionGrad, dtypes.WIDE_REAL)
def attention_grad(call: Call) -> Run:
    return _job(call, _backward_kernel(call.dtype), call.operands[-1])


def _matrix(buffers: int, parameters: int, operand: int, head: int) -> tuple[int, int, int]:
    """The address and the two steps of one head's query, key, value, mask or gradient."""
    p = _read(parameters)
    entry = parameters + p.entries + operand * p.entry_bytes
    return (
        words(buffers)[words(entry)[0]] + offset(entry + 24, head),
        words(entry)[1],
        words(entry)[2],
    )


def _above(x: Scalar, least: Scalar) -> Scalar:
    power = decay(least if x < least else x)
    return 0.0 if x < least else power


# exp(x), but 0 where that would be next to nothing: subnormal numbers are very slow to multiply.
_weight = by_type(float32=lambda x: _above(x, -70.0), float64=lambda x: _above(x, -600.0))


def _exponentiate(line: Pointer, shift: Pointer, total: Pointer, columns: int) -> None:
    independent()
    interleave()
    for j in range(columns):
        weight = _weight(line[j] - shift[j])
        line[j] = weight
        total[j] += weight


def _weigh(
    line: Pointer, slopes: Pointer, top: Pointer, share: Pointer, mean: Pointer, columns: int
) -> None:
    """Turn scores into weights, and the weights' gradients into the scores'."""
    independent()
    interleave()
    for j in range(columns):
        weight = _weight(line[j] - top[j]) * share[j]
        line[j], slopes[j] = weight, weight * (slopes[j] - mean[j])


@functools.cache
def _routines(dtype: DType) -> tuple[Routine, Routine, Routine]:
    size, zero = dtype.itemsize, dtype._numpy.type(0)
    copy, multiply, (_, lanes, panel) = copier(size), multiplier(size), tiling(size)

    def product(
        c: int,
        adds: int,
        a: int,
        a_row: int,
        a_column: int,
        b: int,
        rows: int,
        columns: int,
        depth: int,
    ) -> None:
        """c = a @ b, or c += a @ b, where the rows of `b` and `c` are padded to whole vectors."""
        columns = (columns + lanes - 1) & -lanes
        pitch = columns * size
        if depth:
            multiply(
                c,
                pitch,
                c if adds else 0,
                pitch,
                a,
                a_row,
                a_column,
                b,
                pitch,
                panel * size,
                rows,
                columns,
                depth,
            )
        elif not adds:
            clear(c, rows * pitch)

    multiply_padded = Routine(product)

    def score(
        scores: int,
        buffers: int,
        parameters: int,
        head: int,
        packed: int,
        query: int,
        queries: int,
        key: int,
        keys: int,
    ) -> None:
        p, columns = _read(parameters), (queries + lanes - 1) & -lanes
        if p.masked:
            mask, row, column = _matrix(buffers, parameters, MASK, head)
            copy(
                scores,
                columns * size,
                size,
                mask + query * row + key * column,
                column,
                row,
                keys,
                queries,
            )
        k, row, column = _matrix(buffers, parameters, KEY, head)
        multiply_padded(
            scores, p.masked, k + key * row, row, column, packed, keys, columns, p.depth
        )
        for i in range(max(query + 1 - key, 0), keys if p.causal else 0):
            line = pointer(scores + i * columns * size, zero)
            for j in range(min(key + i - query, columns)):
                line[j] = -math.inf

    def drop(
        weights: int,
        buffers: int,
        parameters: int,
        head: int,
        query: int,
        queries: int,
        key: int,
        keys: int,
    ) -> None:
        p, columns = _read(parameters), (queries + lanes - 1) & -lanes
        counter = inside(buffers, p.rest - 1, 0, _COUNTER)[0]
        boost = float_like(zero, float64_from_bits(p.boost))
        for i in range(keys):
            line = pointer(weights + i * columns * size, zero)
            position = (head * p.queries + query) * p.keys + key + i
            for j in range(columns):
                line[j] *= boost if survives(position + j * p.keys, counter, p.threshold) else zero

    return multiply_padded, Routine(score), Routine(drop)


@functools.cache
def _forward_kernel(dtype: DType) -> Callable[..., int]:
    size, zero, lanes = dtype.itemsize, dtype._numpy.type(0), tiling(dtype.itemsize).lanes
    copy, (product, score, drop) = copier(size), _routines(dtype)

    def rescale(address: int, rows: int, columns: int, factors: Scalar) -> None:
        for i in range(rows):
            line = pointer(address + i * columns * size, zero)
            for j in range(columns):
                line[j] *= factors[j]

    def attend(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        blocks = parts(p.queries, p.block)
        unit = p.block * size
        scale = float_like(zero, float64_from_bits(p.scale))
        top = pointer(scratch, zero)
        total = pointer(scratch + unit, zero)
        shift = pointer(scratch + 2 * unit, zero)
        factor, part = pointer(scratch + 3 * unit, zero), pointer(scratch + 4 * unit, zero)
        packed = scratch + 5 * unit
        out = packed + p.depth * unit
        scores = out + p.width * unit
        clear(scores, KEYS * unit)
        for item in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            head = quotient(item, blocks)
            query = (item - head * blocks) * p.block
            queries = min(p.block, p.queries - query)
            columns = (queries + lanes - 1) & -lanes
            pitch, (q, row, column) = columns * size, _matrix(buffers, parameters, QUERY, head)
            clear(scratch, scores - scratch)
            copy(packed, pitch, size, q + query * row, column, row, p.depth, queries)
            for i in range(p.depth * columns):
                pointer(packed, zero)[i] *= scale
            for j in range(columns):
                top[j] = shift[j] = -math.inf
            v, row, column = _matrix(buffers, parameters, VALUE, head)
            key, end = 0, min(p.keys, query + queries) if p.causal else p.keys
            while key < end:
                keys = min(KEYS, end - key)
                score(scores, buffers, parameters, head, packed, query, queries, key, keys)
                for j in range(columns):
                    factor[j] = top[j]
                for i in range(keys):
                    line = pointer(scores + i * pitch, zero)
                    for j in range(columns):
                        top[j] = larger(top[j], line[j])
                for j in range(columns):
                    shift[j] = zero if top[j] == -math.inf else top[j]
                    factor[j], part[j] = _weight(factor[j] - shift[j]), zero
                for i in range(keys):
                    _exponentiate(pointer(scores + i * pitch, zero), shift, part, columns)
                for j in range(columns):
                    total[j] = total[j] * factor[j] + part[j]
                if p.threshold:
                    drop(scores, buffers, parameters, head, query, queries, key, keys)
                rescale(out, p.width if key else 0, columns, factor)
                product(out, 1, v + key * row, column, row, scores, p.width, columns, keys)
                key += keys
            first = head * p.queries + query
            for j in range(queries):
                factor[j] = 1 / total[j] if total[j] else zero
                inside(buffers, p.rest + 1, first, zero)[j] = shift[j] if total[j] else zero
                inside(buffers, p.rest + 2, first, zero)[j] = factor[j]
            rescale(out, p.width, columns, factor)
            target = words(buffers)[p.rest] + first * p.width * size
            copy(target, p.width * size, size, out, size, pitch, queries, p.width)
        return 0

    return attend


@functools.cache
def _backward_kernel(dtype: DType) -> Callable[..., int]:
    """An item is a whole head, since every block of queries adds to the keys' gradients."""
    size, zero, lanes = dtype.itemsize, dtype._numpy.type(0), tiling(dtype.itemsize).lanes
    copy, (product, score, drop) = copier(size), _routines(dtype)

    def attend_back(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        unit, scale = p.block * size, float_like(zero, float64_from_bits(p.scale))
        depth, width = (p.depth + lanes - 1) & -lanes, (p.width + lanes - 1) & -lanes
        top = pointer(scratch, zero)
        share = pointer(scratch + unit, zero)
        mean = pointer(scratch + 2 * unit, zero)
        # A block's queries and incoming gradients, each transposed and plain.
        packed = scratch + 3 * unit
        plain = packed + depth * unit
        packed_grad = plain + depth * unit
        plain_grad = packed_grad + width * unit
        of_query = plain_grad + width * unit
        weights = of_query + max(depth, width) * unit
        slopes = weights + KEYS * unit
        of_keys = slopes + KEYS * unit
        of_values = of_keys + p.keys * depth * size
        for head in range(chunk * p.per_chunk, min((chunk + 1) * p.per_chunk, p.items)):
            clear(weights, of_values + p.keys * width * size - weights)
            k, k_row, k_column = _matrix(buffers, parameters, KEY, head)
            v, v_row, v_column = _matrix(buffers, parameters, VALUE, head)
            query = 0
            while query < p.queries:
                queries, first = min(p.block, p.queries - query), head * p.queries + query
                columns = (queries + lanes - 1) & -lanes
                pitch, (q, row, column) = columns * size, _matrix(buffers, parameters, QUERY, head)
                clear(scratch, weights - scratch)
                copy(packed, pitch, size, q + query * row, column, row, p.depth, queries)
                for i in range(p.depth * columns):
                    pointer(packed, zero)[i] *= scale
                copy(plain, depth * size, size, packed, size, pitch, queries, p.depth)
                grad, row, column = _matrix(buffers, parameters, GRAD, head)
                copy(
                    plain_grad,
                    width * size,
                    size,
                    grad + query * row,
                    row,
                    column,
                    queries,
                    p.width,
                )
                copy(packed_grad, pitch, size, plain_grad, size, width * size, p.width, queries)
                out = words(buffers)[p.rest + 2] + first * p.width * size
                copy(of_query, pitch, size, out, size, p.width * size, p.width, queries)
                for i in range(p.width):
                    line = pointer(of_query + i * pitch, zero)
                    other = pointer(packed_grad + i * pitch, zero)
                    for j in range(columns):
                        mean[j] += line[j] * other[j]
                clear(of_query, weights - of_query)
                copy(scratch, 0, size, words(buffers)[p.rest] + first * size, 0, size, 1, queries)
                copy(
                    scratch + unit,
                    0,
                    size,
                    words(buffers)[p.rest + 1] + first * size,
                    0,
                    size,
                    1,
                    queries,
                )
                key, end = 0, min(p.keys, query + queries) if p.causal else p.keys
                while key < end:
                    keys = min(KEYS, end - key)
                    score(weights, buffers, parameters, head, packed, query, queries, key, keys)
                    product(
                        slopes,
                        0,
                        v + key * v_row,
                        v_row,
                        v_column,
                        packed_grad,
                        keys,
                        columns,
                        p.width,
                    )
                    if p.threshold:
                        drop(slopes, buffers, parameters, head, query, queries, key, keys)
                    for i in range(keys):
                        line = pointer(weights + i * pitch, zero)
                        other = pointer(slopes + i * pitch, zero)
                        _weigh(line, other, top, share, mean, columns)
                    if p.threshold:
                        drop(weights, buffers, parameters, head, query, queries, key, keys)
                    product(
                        of_values + key * width * size,
                        1,
                        weights,
                        pitch,
                        size,
                        plain_grad,
                        keys,
                        width,
                        queries,
                    )
                    product(
                        of_keys + key * depth * size,
                        1,
                        slopes,
                        pitch,
                        size,
                        plain,
                        keys,
                        depth,
                        queries,
                    )
                    product(
                        of_query,
                        1,
                        k + key * k_row,
                        k_column,
                        k_row,
                        slopes,
                        p.depth,
                        columns,
                        keys,
                    )
                    key += keys
                for i in range(p.depth * columns):
                    pointer(of_query, zero)[i] *= scale
                target = words(buffers)[p.rest + 4] + first * p.depth * size
                copy(target, p.depth * size, size, of_query, size, pitch, queries, p.depth)
                query += queries
            target = words(buffers)[p.rest + 5] + head * p.keys * p.depth * size
            copy(target, p.depth * size, size, of_keys, depth * size, size, p.keys, p.depth)
            target = words(buffers)[p.rest + 6] + head * p.keys * p.width * size
            copy(target, p.width * size, size, of_values, width * size, size, p.keys, p.width)
        return 0

    return attend_back

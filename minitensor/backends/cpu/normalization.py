"""Norms. An item is a whole set, which stays in the cache from its sums to its result."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import clear
from minitensor.backends.cpu.summing import summing
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import Pointer, add_in_any_order, inside, pointer
from minitensor.machinery.intrinsics import quotient
from minitensor.ops.normalization import ChannelNorm, ChannelNormGrad, LayerNorm, LayerNormGrad
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float64_from_bits, float_like, muladd

BLOCK: int = 1024  # elements that are summed in their own dtype, across many lanes
COLUMNS: int = 128
PART_ROWS: int = 64  # rows whose shares of the weight's gradient are summed in their own dtype


class Parameters(NamedTuple):
    """A set is `runs` runs of `length` elements. Set s has the runs s * set_step + i * run_step."""

    sets: int
    per_chunk: int
    length: int
    eps: float
    option: int  # whether a layer norm is centred, or a channel norm's statistics are given
    runs: int = 1
    set_step: int = 1
    run_step: int = 0
    channels: int = 0


_NONE, _LEAST = (np.float64(0),) * 3, np.float64(1e-25)
_read = layout.reader(Parameters)


def _block_moments(
    x: Pointer, start: int, end: int, centred: int, zero: Scalar
) -> tuple[Scalar, Scalar]:
    """The mean and the sum of squared deviations, by sums in the precision of `zero`."""
    total = rest = squares = zero
    for i in range(start, end):
        total = add_in_any_order(total, x[i])
    share = np.float64(1) / (end - start) if centred else np.float64(0)
    rough = float_like(zero, total * share)
    for i in range(start, end):
        deviation = x[i] - rough
        rest = add_in_any_order(rest, deviation)
        squares = add_in_any_order(squares, deviation * deviation)
    missed = rest * share  # what rounding took from the mean
    return rough + missed, squares - rest * missed


def _moments(so_far: Scalar, x: Pointer, length: int, centred: int, zero: Scalar) -> Scalar:
    """(count, mean, sum of squared deviations), with a run added, by Chan's rule for each block."""
    (count, mean, squares), start = so_far, 0
    while start < length:
        end = min(start + BLOCK, length)
        own_mean, own_squares = _block_moments(x, start, end, centred, zero)
        if not _LEAST < own_squares < math.inf:  # float32 may not have held them
            own_mean, own_squares = _block_moments(x, start, end, centred, np.float64(0))
        if count:
            gap, share = own_mean - mean, (end - start) / (count + end - start)
            own_mean = mean + gap * share
            own_squares = squares + own_squares + gap * gap * count * share
        count, mean, squares, start = count + end - start, own_mean, own_squares, end
    return count, mean, squares


def _projections(
    grad: Pointer,
    weight: Pointer,
    weighs: bool,
    x: Pointer,
    length: int,
    mean: Scalar,
    scale: Scalar,
) -> tuple[Scalar, Scalar]:
    """The sums of g and of g times the standardised x, where g is `grad`, perhaps weighed."""
    along, across, start = np.float64(0), np.float64(0), 0
    while start < length:
        plain = weighted = float_like(mean, 0)
        for i in range(start, min(start + BLOCK, length)):
            g = grad[i] * weight[i] if weighs else grad[i]
            plain = add_in_any_order(plain, g)
            weighted = add_in_any_order(weighted, g * ((x[i] - mean) * scale))
        along, across, start = along + plain, across + weighted, start + BLOCK
    return along, across


def _layer_norm(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    p, weight, bias = _read(parameters), inside(buffers, 1, 0, zero), inside(buffers, 2, 0, zero)
    share, eps = np.float64(1) / p.length, float64_from_bits(p.eps)
    for row in range(first, end):
        x, out = inside(buffers, 0, row * p.length, zero), inside(buffers, 3, row * p.length, zero)
        _, exact, squares = _moments(_NONE, x, p.length, p.option, zero)
        mean = float_like(zero, exact)
        scale = float_like(zero, 1 / math.sqrt(squares * share + eps))
        for i in range(p.length):
            out[i] = muladd((x[i] - mean) * scale, weight[i], bias[i])
        inside(buffers, 4, row, zero)[0], inside(buffers, 5, row, zero)[0] = mean, scale


def _layer_norm_grad(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    """Here an item is PART_ROWS rows, and `runs` is the number of all rows."""
    p, weight = _read(parameters), inside(buffers, 2, 0, zero)
    n = p.length
    for part in range(first, end):
        of_weight = inside(buffers, 8, 2 * part * n, zero)
        of_bias = inside(buffers, 8, (2 * part + 1) * n, zero)
        for i in range(2 * n):
            of_weight[i] = zero
        for row in range(part * PART_ROWS, min((part + 1) * PART_ROWS, p.runs)):
            grad = inside(buffers, 0, row * n, zero)
            x = inside(buffers, 1, row * n, zero)
            out = inside(buffers, 5, row * n, zero)
            mean, scale = inside(buffers, 3, row, zero)[0], inside(buffers, 4, row, zero)[0]
            along, across = _projections(grad, weight, True, x, n, mean, scale)
            shift = float_like(zero, along / n if p.option else 0)
            slope = float_like(zero, across / n)
            for i in range(n):
                g, standard = grad[i], (x[i] - mean) * scale
                out[i] = (g * weight[i] - shift - standard * slope) * scale
                of_weight[i] += g * standard
                of_bias[i] += g


def _channel_norm(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    p = _read(parameters)
    n, results = p.length, 5 if p.option else 3
    for s in range(first, end):
        exact = variance = np.float64(0)
        if p.option:
            exact = exact + inside(buffers, 3, s, zero)[0]
            variance = variance + inside(buffers, 4, s, zero)[0]
        else:
            moments = _NONE
            for i in range(p.runs):
                x = inside(buffers, 0, (s * p.set_step + i * p.run_step) * n, zero)
                moments = _moments(moments, x, n, 1, zero)
            exact, variance = moments[1], moments[2] / moments[0]
        mean, scale = float_like(zero, exact), 1 / math.sqrt(variance + float64_from_bits(p.eps))
        for i in range(p.runs):
            run = s * p.set_step + i * p.run_step
            x, out = inside(buffers, 0, run * n, zero), inside(buffers, results, run * n, zero)
            channel = run - quotient(run, p.channels) * p.channels
            factor = float_like(zero, scale * inside(buffers, 1, channel, zero)[0])
            bias = inside(buffers, 2, channel, zero)[0]
            for j in range(n):
                out[j] = muladd(x[j] - mean, factor, bias)
            pool.finished(buffers, parameters, run * n, n, scratch)
        inside(buffers, results + 1, s, zero)[0] = mean
        inside(buffers, results + 2, s, zero)[0] = scale
        inside(buffers, results + 3, s, zero)[0] = variance


def _channel_norm_grad(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    p, weight = _read(parameters), inside(buffers, 2, 0, zero)
    n = p.length
    for s in range(first, end):
        mean, scale = inside(buffers, 3, s, zero)[0], inside(buffers, 4, s, zero)[0]
        along = across = np.float64(0)
        for i in range(p.runs):
            run = s * p.set_step + i * p.run_step
            grad, x = inside(buffers, 0, run * n, zero), inside(buffers, 1, run * n, zero)
            of_bias, of_weight = _projections(grad, weight, False, x, n, mean, scale)
            sample = quotient(run, p.channels)
            parts = inside(buffers, 8, run + sample * p.channels, zero)
            parts[0], parts[p.channels] = of_weight, of_bias
            along += of_bias * weight[run - sample * p.channels]
            across += of_weight * weight[run - sample * p.channels]
        shift = float_like(zero, along * scale / (p.runs * n))
        slope = float_like(zero, across * scale / (p.runs * n))
        for i in range(p.runs):
            run = s * p.set_step + i * p.run_step
            grad = inside(buffers, 0, run * n, zero)
            x = inside(buffers, 1, run * n, zero)
            out = inside(buffers, 5, run * n, zero)
            factor = scale * weight[run - quotient(run, p.channels) * p.channels]
            for j in range(n):
                out[j] = grad[j] * factor - (
                    zero if p.option else shift + (x[j] - mean) * scale * slope
                )


# With one value for each sample and channel, the loops run across the channels. An item is COLUMNS
# of them, and `runs` is the batch.


def _column_norm(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    p, wide = _read(parameters), np.float64(0)
    results = 5 if p.option else 3
    totals = pointer(scratch, wide)
    squares = pointer(scratch + 8 * COLUMNS, wide)
    for item in range(first, end):
        left, n = item * COLUMNS, min(COLUMNS, p.channels - item * COLUMNS)
        clear(scratch, 16 * COLUMNS)
        for row in range(0 if p.option else p.runs):
            x = inside(buffers, 0, row * p.channels + left, zero)
            for j in range(n):
                totals[j] += x[j]
        for j in range(n):
            totals[j] /= p.runs
        for row in range(0 if p.option else p.runs):
            x = inside(buffers, 0, row * p.channels + left, zero)
            for j in range(n):
                squares[j] += (x[j] - totals[j]) * (x[j] - totals[j])
        mean = inside(buffers, results + 1, left, zero)
        scale = inside(buffers, results + 2, left, zero)
        for j in range(n):
            variance = inside(buffers, 4, left, zero)[j] if p.option else squares[j] / p.runs
            mean[j] = inside(buffers, 3, left, zero)[j] if p.option else totals[j]
            scale[j] = 1 / math.sqrt(variance + float64_from_bits(p.eps))
            inside(buffers, results + 3, left, zero)[j] = variance
        weight, bias = inside(buffers, 1, left, zero), inside(buffers, 2, left, zero)
        for row in range(p.runs):
            start = row * p.channels + left
            x, out = inside(buffers, 0, start, zero), inside(buffers, results, start, zero)
            for j in range(n):
                out[j] = muladd((x[j] - mean[j]) * scale[j], weight[j], bias[j])
            pool.finished(buffers, parameters, start, n, scratch)


def _column_norm_grad(
    buffers: int, parameters: int, first: int, end: int, scratch: int, zero: Scalar
) -> None:
    p, wide = _read(parameters), np.float64(0)
    along, across = pointer(scratch, wide), pointer(scratch + 8 * COLUMNS, wide)
    share = float_like(zero, np.float64(1) / p.runs)
    for item in range(first, end):
        left, n = item * COLUMNS, min(COLUMNS, p.channels - item * COLUMNS)
        weight = inside(buffers, 2, left, zero)
        mean = inside(buffers, 3, left, zero)
        scale = inside(buffers, 4, left, zero)
        of_weight, of_bias = inside(buffers, 6, left, zero), inside(buffers, 7, left, zero)
        clear(scratch, 16 * COLUMNS)
        for row in range(p.runs):
            grad = inside(buffers, 0, row * p.channels + left, zero)
            x = inside(buffers, 1, row * p.channels + left, zero)
            for j in range(n):
                along[j] += grad[j]
                across[j] += grad[j] * ((x[j] - mean[j]) * scale[j])
        for j in range(n):
            of_weight[j], of_bias[j] = across[j], along[j]
        for row in range(p.runs):
            start = row * p.channels + left
            grad = inside(buffers, 0, start, zero)
            x = inside(buffers, 1, start, zero)
            out = inside(buffers, 5, start, zero)
            for j in range(n):
                taken = (of_bias[j] + (x[j] - mean[j]) * scale[j] * of_weight[j]) * share
                out[j] = (grad[j] - (zero if p.option else taken)) * scale[j] * weight[j]


@functools.cache
def _kernel(do_sets: Callable[..., None], dtype: DType) -> Callable[..., int]:
    zero = dtype._numpy.type(0)

    def normalise(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
        p = _read(parameters)
        do_sets(
            buffers,
            parameters,
            chunk * p.per_chunk,
            min((chunk + 1) * p.per_chunk, p.sets),
            scratch,
            zero,
        )
        return 0

    return normalise


def _phase(call: Call, do_sets: Callable[..., None], p: Parameters) -> pool.Phase:
    chunks, per_chunk = pool.split(max(p.sets, 1), 3 * call.results[0].size)
    parameters = layout.flattened(p._replace(per_chunk=per_chunk))
    return pool.Phase(
        _kernel(do_sets, call.dtype),
        chunks,
        parameters,
        0,
        do_sets in (_channel_norm, _column_norm),
    )


def _with_weights(call: Call, phase: pool.Phase, parts: int) -> Run:
    """The phase, then the sums of the parts that it leaves of the weight's and bias's gradients."""
    n = call.results[1].size
    sums = [summing(call.dtype, parts, n, 8, i * n, 2 * n, 6 + i) for i in (0, 1)]
    return pool.in_turn([phase, *sums], call.results[0].size, 2 * parts * n * call.dtype.itemsize)


def _channel_sets(call: Call, eps: float, given: bool) -> Parameters:
    (batch, channels, *rest), groups = call.results[0].shape, cast("ChannelNorm", call.op).groups
    if groups:
        runs = channels // groups
        return Parameters(batch * groups, 0, math.prod(rest), eps, given, runs, runs, 1, channels)
    return Parameters(channels, 0, math.prod(rest), eps, given, batch, 1, channels, channels)


def _by_columns(call: Call, do_columns: Callable[..., None], p: Parameters) -> Run | None:
    if p.length != 1 or cast("ChannelNorm", call.op).groups:
        return None
    phase = _phase(call, do_columns, p._replace(sets=layout.parts(p.channels, COLUMNS)))
    return pool.in_turn([phase], call.results[0].size)


@numba_kernel(LayerNorm, dtypes.WIDE_REAL)
def layer_norm(call: Call) -> Run:
    op, (x, weight, _) = cast("LayerNorm", call.op), call.operands
    p = Parameters(call.results[1].size, 0, weight.size, op.eps, op.centred)
    return pool.in_turn([_phase(call, _layer_norm, p)], x.size)


@numba_kernel(LayerNormGrad, dtypes.WIDE_REAL)
def layer_norm_grad(call: Call) -> Run:
    op, (_, _, weight, mean, _) = cast("LayerNormGrad", call.op), call.operands
    p = Parameters(layout.parts(mean.size, PART_ROWS), 0, weight.size, 0.0, op.centred, mean.size)
    return _with_weights(call, _phase(call, _layer_norm_grad, p), p.sets)


@numba_kernel(ChannelNorm, dtypes.WIDE_REAL)
def channel_norm(call: Call) -> Run:
    p = _channel_sets(call, cast("ChannelNorm", call.op).eps, len(call.operands) == 5)
    return _by_columns(call, _column_norm, p) or pool.in_turn(
        [_phase(call, _channel_norm, p)], call.results[0].size
    )


@numba_kernel(ChannelNormGrad, dtypes.WIDE_REAL)
def channel_norm_grad(call: Call) -> Run:
    p = _channel_sets(call, 0.0, cast("ChannelNormGrad", call.op).given)
    return _by_columns(call, _column_norm_grad, p) or _with_weights(
        call, _phase(call, _channel_norm_grad, p), call.results[0].shape[0]
    )

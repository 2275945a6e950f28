"""Batch norm of small planes, where starting a loop for each would be most of the work.

An item is a few neighbouring channels, which make one dense row in each sample. Each column of
those rows has sums and factors of its own, so every loop runs along a whole row.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, cast

import numpy as np

from minitensor.backends.cpu.channel_norm import Given, PerSet
from minitensor.backends.cpu.fetching import fetch
from minitensor.backends.layout import even_part, odd_lines
from minitensor.core import dtypes, threads
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.intrinsics import independent, parts
from minitensor.machinery.signatures import Dense, Epilogue, Scratch, regions
from minitensor.ops.normalization import ChannelNorm, ChannelNormGrad
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float_like, muladd, regrouped_sum

WIDEST: int = 1024  # columns in an item
ROWS: int = 4  # for each trip of the sums and factors through memory; the last may be repeated

Rows = Annotated[Dense, "samples", "columns"]
Sums = Annotated[Scratch, np.float64, 4, "pitch"]
Factors = Annotated[Scratch, 5, "pitch"]


def normalise_columns(
    item: int, x: Rows, weight: PerSet, bias: PerSet, given_means: Given, given_variances: Given,
    out: Rows, means: PerSet, scales: PerSet, variances: PerSet, epilogue: Epilogue, eps: float,
    count: int, n: int, sums: Sums, factors: Factors,
) -> None:  # fmt: skip
    """The moments are taken in float64, about each channel's first value.

    Digits cancel if that is an outlier. Float32 can spare them; float64 goes again, from the mean.
    """
    independent()
    columns, first = slice(item * count * n, (item + 1) * count * n), item * count
    x, out = x[:, columns], out[:, columns]
    channels = min(count, len(means) - first)
    plain, squares, origins, spreads = sums[0], sums[1], sums[2], sums[3]
    for c in range(channels):
        origins[c * n : (c + 1) * n] = x[0, c * n] if math.isfinite(x[0, c * n]) else 0
    for _ in range(0 if len(given_means) else 2 if x.itemsize == 8 else 1):
        _moments(sums, x)
        for c in range(channels):
            own, s = slice(c * n, (c + 1) * n), first + c
            gap = _total(plain[own]) / (len(x) * n)
            spreads[c] = _total(squares[own]) / (len(x) * n) - gap * gap
            means[s] = centre = origins[c * n] + gap
            origins[own] = centre if math.isfinite(centre) else 0

    for c in range(channels):
        s, variance = first + c, spreads[c]
        if len(given_means):
            means[s], variance = given_means[s], np.float64(given_variances[s])
        scale = 1 / math.sqrt(variance + eps)
        scales[s], variances[s] = scale, variance
        for j in range(c * n, (c + 1) * n):
            factors[0, j], factors[1, j], factors[2, j] = means[s], scale * weight[s], bias[s]
    for i in range(len(x)):
        _fetch(out, i + 1)
        for j in range(x.shape[1]):
            out[i, j] = muladd(x[i, j] - factors[0, j], factors[1, j], factors[2, j])
        finish(epilogue, out[i])


def _moments(sums: Array, x: Array) -> None:
    """For each column, the sums of its gaps from `sums[2]` and of their squares."""
    independent()
    sums[:2] = 0
    for i in range(0, len(x), ROWS):
        for j in range(x.shape[1]):
            total, square = sums[0, j], sums[1, j]
            for k in range(ROWS):
                gap = x[min(i + k, len(x) - 1), j] - sums[2, j]
                gap = gap if i + k < len(x) else 0.0
                total, square = total + gap, muladd(gap, gap, square)
            sums[0, j], sums[1, j] = total, square


def columns_grad(
    item: int, grad: Rows, x: Rows, weight: PerSet, means: PerSet, scales: PerSet, out: Rows,
    of_weight: PerSet, of_bias: PerSet, given: bool, count: int, n: int, sums: Sums,
    factors: Factors,
) -> None:  # fmt: skip
    independent()
    columns, first = slice(item * count * n, (item + 1) * count * n), item * count
    grad, x, out = grad[:, columns], x[:, columns], out[:, columns]
    channels, plain, weighted = min(count, len(means) - first), sums[0], sums[1]
    mean, scale, factor, shift, slope = factors[0], factors[1], factors[2], factors[3], factors[4]
    sums[:2] = 0
    for c in range(channels):
        for j in range(c * n, (c + 1) * n):
            mean[j], scale[j] = means[first + c], scales[first + c]
    for i in range(0, len(x), ROWS):
        for j in range(x.shape[1]):
            along = across = float_like(mean[j], 0)
            for k in range(ROWS):
                row = i + k
                g, value = grad[min(row, len(x) - 1), j], x[min(row, len(x) - 1), j]
                g = g if row < len(x) else float_like(g, 0)
                along, across = along + g, muladd(g, (value - mean[j]) * scale[j], across)
            plain[j], weighted[j] = plain[j] + along, weighted[j] + across

    for c in range(channels):
        own, s = slice(c * n, (c + 1) * n), first + c
        of_bias[s], of_weight[s] = totals = _total(plain[own]), _total(weighted[own])
        share = np.float64(scales[s]) * weight[s] / (len(x) * n)
        for j in range(c * n, (c + 1) * n):
            factor[j] = scales[s] * weight[s]
            shift[j], slope[j] = totals[0] * share, totals[1] * share
    for i in range(0, len(x), ROWS):
        for j in range(x.shape[1]):
            centre, unit, gain, level, tilt = mean[j], scale[j], factor[j], shift[j], slope[j]
            for k in range(ROWS):
                row = min(i + k, len(x) - 1)
                taken = 0.0 if given else muladd((x[row, j] - centre) * unit, tilt, level)
                out[row, j] = muladd(grad[row, j], gain, -taken)


def _total(x: Array) -> Scalar:
    total = np.float64(0)
    for j in range(len(x)):
        total = regrouped_sum(total, x[j])
    return total


def _fetch(x: Array, i: int) -> None:
    if i < len(x):
        fetch(x[i], x.shape[1])


def _suits(call: Call) -> bool:
    out, groups = call.results[0], cast("ChannelNorm", call.op).groups
    return not groups and out.size > 0 and math.prod(out.shape[2:]) <= WIDEST


def _launch(kernel: Any, call: Call, *given: Any) -> Run:
    (samples, channels, *rest), size = call.results[0].shape, call.results[0].size
    n, workers = math.prod(rest), threads.get_num_threads()
    count = even_part(channels, min(WIDEST // n, max(parts(channels, 2 * workers), parts(32, n))))
    sizes = {"samples": samples, "columns": channels * n, "count": count, "n": n}
    sizes["pitch"] = odd_lines(count * n)
    return job(call, Launch(kernel, parts(channels, count), 3 * size, *given, **sizes))


@numba_kernel(ChannelNorm, dtypes.WIDE_REAL, _suits)
def column_norm(call: Call) -> Run:
    x, weight, bias, *given, out, means, scales, variances = regions(call)
    arrays = x, weight, bias, *(given or [x.view([0])] * 2), out, means, scales, variances, out
    return _launch(normalise_columns, call, *arrays, cast("ChannelNorm", call.op).eps)


@numba_kernel(ChannelNormGrad, dtypes.WIDE_REAL, _suits)
def column_norm_grad(call: Call) -> Run:
    return _launch(columns_grad, call, *regions(call), cast("ChannelNormGrad", call.op).given)

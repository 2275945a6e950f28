"""Batch norm and group norm: layer norm's arithmetic, with a weight and a bias for each channel.

An item is a set, the values that share a mean. A set is some runs of n values, each run one
channel of one sample. In batch norm a set is a channel, in all the `outer` samples. In group norm
`outer` is 1, and a set is a few neighbouring channels of one sample.
`column_norm.py` has batch norm for short runs.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.fetching import fetch
from minitensor.backends.cpu.normalization import projections, with_moments_of
from minitensor.backends.cpu.summing import summing
from minitensor.backends.moments import NO_MOMENTS
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.epilogue import finish
from minitensor.machinery.signatures import Dense, Epilogue, regions, workspace
from minitensor.ops.normalization import ChannelNorm, ChannelNormGrad
from minitensor.scalar_math.primitives import float_like, muladd

Sets = Annotated[Dense, "outer", "sets", "runs", "n"]
PerRun = Annotated[Dense, "outer", "sets", "runs"]
PerSet = Annotated[Dense, "sets"]
PerChannel = Annotated[Dense, "channels"]
Given = Annotated[Dense, "sets_or_0"]  # statistics to use in place of the sets' own


def normalise_set(
    s: int, x: Sets, weight: PerChannel, bias: PerChannel, given_means: Given,
    given_variances: Given, out: Sets, means: PerSet, scales: PerSet, variances: PerSet,
    epilogue: Epilogue, eps: float,
) -> None:  # fmt: skip
    outer, _, runs, n = x.shape
    if len(given_means):
        exact_mean, variance = np.float64(given_means[s]), np.float64(given_variances[s])
    else:
        moments = NO_MOMENTS
        for i in range(outer):
            for run in range(runs):
                _fetch(x, i + 1, s, run)
                moments = with_moments_of(moments, x[i, s, run], True)
        exact_mean, variance = moments[1], moments[2] / moments[0]
    scale = 1 / math.sqrt(variance + eps)
    means[s], scales[s], variances[s] = exact_mean, scale, variance
    mean, channel = means[s], s * runs % len(weight)
    for i in range(outer):
        for run in range(runs):
            _fetch(out, i + 1, s, run)
            source, target = x[i, s, run], out[i, s, run]
            factor, shift = float_like(mean, scale * weight[channel + run]), bias[channel + run]
            for j in range(n):
                target[j] = muladd(source[j] - mean, factor, shift)
            finish(epilogue, target)


def set_grad(
    s: int, grad: Sets, x: Sets, weight: PerChannel, means: PerSet, scales: PerSet, out: Sets,
    of_weight: PerRun, of_bias: PerRun, given: bool,
) -> None:  # fmt: skip
    """A second kernel adds up each run's share of the weight's and the bias's gradient."""
    (outer, _, runs, n), mean, scale = x.shape, means[s], scales[s]
    along, across, channel = np.float64(0), np.float64(0), s * runs % len(weight)
    for i in range(outer):
        for run in range(runs):
            _fetch(grad, i + 1, s, run)
            _fetch(x, i + 1, s, run)
            plain, weighted = projections(grad[i, s, run], None, x[i, s, run], mean, scale)
            of_weight[i, s, run], of_bias[i, s, run] = weighted, plain
            along += plain * weight[channel + run]
            across += weighted * weight[channel + run]
    shift = float_like(mean, along * scale / (outer * runs * n))
    slope = float_like(mean, across * scale / (outer * runs * n))
    for i in range(outer):
        for run in range(runs):
            _fetch(out, i + 1, s, run)
            g, source, target = grad[i, s, run], x[i, s, run], out[i, s, run]
            factor = scale * weight[channel + run]
            for j in range(n):
                taken = shift + (source[j] - mean) * scale * slope
                target[j] = g[j] * factor if given else g[j] * factor - taken


def _fetch(x: Array, i: int, s: int, run: int) -> None:
    if i < len(x):
        fetch(x[i, s, run], x.shape[3])


def _axes(call: Call) -> dict[str, int]:
    (batch, channels, *rest), groups = call.results[0].shape, cast("ChannelNorm", call.op).groups
    axes = {"outer": batch, "sets": channels, "runs": 1, "n": math.prod(rest)}
    return (
        axes | {"outer": 1, "sets": batch * groups, "runs": channels // groups} if groups else axes
    )


@numba_kernel(ChannelNorm, dtypes.WIDE_REAL)
def channel_norm(call: Call) -> Run:
    x, weight, bias, *given, out, means, scales, variances = regions(call)
    arrays = x, weight, bias, *(given or [x.view([0])] * 2), out, means, scales, variances, out
    axes, eps = _axes(call), cast("ChannelNorm", call.op).eps
    return job(call, Launch(normalise_set, axes["sets"], 3 * x.size, *arrays, eps, **axes))


@numba_kernel(ChannelNormGrad, dtypes.WIDE_REAL)
def channel_norm_grad(call: Call) -> Run:
    (*arrays, of_weight, of_bias), axes = regions(call), _axes(call)
    given, work = cast("ChannelNormGrad", call.op).given, 3 * arrays[0].size
    weights = workspace(call, arrays[0].shape[:2], of_weight)
    biases = workspace(call, weights.shape, of_bias, after=weights)
    launch = Launch(set_grad, axes["sets"], work, *arrays, weights, biases, given, **axes)
    return job(call, launch, summing(weights, of_weight), summing(biases, of_bias))

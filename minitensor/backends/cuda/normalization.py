"""Norms. A team takes a set of elements, sums over it, and then writes its results.

Where sets are too few to fill the device, or very long, a team takes one segment of a set. A first
launch then leaves each segment's sums, and a second merges them and writes. There are no atomics.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from minitensor.backends.cuda import teams
from minitensor.backends.cuda.teams import ZERO, States, Team, merge_team, seat
from minitensor.backends.layout import permuted
from minitensor.backends.moments import NO_MOMENTS, merge_moments
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import BLOCK, WARP
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Dense, Region, Strided
from minitensor.ops.normalization import ChannelNorm, LayerNorm, NormGrad
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float_like

# Two axes choose a set, and two an element of it. Weights are broadcast to this shape.
Sets: TypeAlias = Annotated[Strided, "samples", "groups", "runs", "run"]
PerSet: TypeAlias = Annotated[Dense, "sets"]
Partial: TypeAlias = Annotated[Dense, "segments", "sets"]

# A launch sums and writes; or leaves the sums; or merges those and writes; or needs no sums.
WHOLE, LEAVE, MERGE, KNOWN = range(4)


def _standard(x: Scalar, mean: Scalar, scale: Scalar) -> Scalar:
    """(x - mean) * scale, by way of halves, whose difference cannot overflow."""
    return (0.5 * x - 0.5 * mean) * (2.0 * scale)


def _merge_set(
    merge: Callable[..., Scalar], sums: Scalar, block: int, thread: int, stage: int, team: Team,
    partial: Array, states: Array,
) -> Scalar:  # fmt: skip
    """A set's sums, from its threads' or its segments'; or a segment's, which are then left."""
    which, segment, lane, _ = seat(block, thread, team)
    for other in range(lane, team.segments if stage == MERGE else 0, team.size):
        sums = merge(sums, partial[other, which])
    sums = merge_team(merge, sums, thread, team, states)
    if stage == LEAVE and lane == 0:
        partial[segment, which] = sums
    return sums


def _normalise(
    block: int, thread: int, x: Sets, weight: Sets, bias: Sets, out: Sets, means: PerSet,
    scales: PerSet, variances: Annotated[Dense, "wanted"],
    given: tuple[Annotated[Dense, "known"], ...], eps: float, centred: bool, stage: int, team: Team,
    partial: Partial, states: States,
) -> None:  # fmt: skip
    """The moments are in float64, as other sums are, so that no float32 square overflows."""
    which, segment, lane, mine = seat(block, thread, team)
    samples, groups, runs, run = x.shape
    at, elements, moments = unravel(which, (samples, groups)), (runs, run), NO_MOMENTS
    if stage <= LEAVE and len(mine):
        mean = squares = np.float64(0)
        for i in mine if centred else range(0):
            mean += x[at][unravel(i, elements)]
        mean /= len(mine)
        for i in mine:
            gap = x[at][unravel(i, elements)] - mean
            squares += gap * gap
        moments = np.float64(len(mine)), mean, squares
    moments = _merge_set(merge_moments, moments, block, thread, stage, team, partial, states)
    if stage == LEAVE:
        return
    mean, variance = moments[1], moments[2] / moments[0]
    if stage == KNOWN:
        mean, variance = given[0][which], given[1][which]
    centre = float_like(means[which], mean)
    scale = float_like(centre, 1 / math.sqrt(variance + eps))
    if lane == 0 and segment == 0:
        means[which], scales[which] = centre, scale
        if len(variances):
            variances[which] = variance
    for i in mine:
        element = at + unravel(i, elements)
        out[element] = _standard(x[element], centre, scale) * weight[element] + bias[element]


def _gradient(
    block: int, thread: int, grad: Sets, x: Sets, weight: Sets, means: Sets, scales: Sets,
    out: Sets, weight_grad: Annotated[Dense, "weights"], bias_grad: Annotated[Dense, "weights"],
    of_weights: bool, centred: bool, stage: int, team: Team, partial: Partial, states: States,
) -> None:  # fmt: skip
    """The weights' gradients are the sums of g and g·x̂, over sets that share one weight.

    That of x is (g - mean(g) - x̂·mean(g·x̂)) * scale, where g is first multiplied by the weight.
    """
    which, segment, lane, mine = seat(block, thread, team)
    samples, groups, runs, run = x.shape
    at = unravel(which, (samples, groups))
    plain = along = plain_excess = along_excess = ZERO
    for i in mine if stage <= LEAVE else range(0):
        element = at + unravel(i, (runs, run))
        g = grad[element] if of_weights else grad[element] * weight[element]
        standard = _standard(x[element], means[element], scales[element])
        plain, plain_excess = teams.add_carefully(plain, plain_excess, g)
        along, along_excess = teams.add_carefully(along, along_excess, g * standard)
    sums = _merge_set(teams.add_pairs, (plain, along), block, thread, stage, team, partial, states)
    if of_weights and stage != LEAVE and lane == 0 and segment == 0:
        bias_grad[which], weight_grad[which] = sums
    if of_weights or stage == LEAVE or not len(mine):
        return
    mean, scale, count = means[at][0, 0], scales[at][0, 0], float_like(plain, team.length)
    if stage == KNOWN:  # the set has one weight, whose sums serve again
        sums = bias_grad[which] * weight[at][0, 0], weight_grad[which] * weight[at][0, 0]
    plain, along = sums[0] / count if centred else ZERO, sums[1] / count
    for i in mine:
        element = at + unravel(i, (runs, run))
        g = grad[element] * weight[element]
        if centred or stage != KNOWN:  # or else the statistics were given, and do not depend on x
            g = g - plain - _standard(x[element], mean, scale) * along
        out[element] = g * scale


def _shapes(call: Call, x: Region, weight: Region) -> tuple[Shape, Shape, Shape]:
    """Of x, a weight and a mean, over (samples, groups, a group's weights, what shares one)."""
    groups = getattr(call.op, "groups", None)
    if groups is None:
        shape = math.prod(x.shape[: len(x.shape) - len(weight.shape)]), 1, weight.size, 1
    else:
        each = weight.size // groups if groups else 1
        shape = x.shape[0], groups or weight.size, each, math.prod(x.shape[2:])
    return shape, (1, *shape[1:3], 1), (1 if groups == 0 else shape[0], shape[1], 1, 1)


def _launch(
    job: Job, kernel: Any, state: Any, arrays: Any, by_weight: bool, known: bool, *rest: Any
) -> Job:
    """Each array comes with its shape. A set is a sample's group, or all that shares a weight."""
    sets = [x.view(shape).broadcast_to(arrays[0][1]) for x, shape in arrays]
    sets = [permuted(x, 1, 2, 0, 3) for x in sets] if by_weight else sets
    samples, groups, runs, run = sets[0].shape
    count, length, in_runs = samples * groups, runs * run, sets[0].steps[2 + (run > 1)] == 1
    size = BLOCK if in_runs else BLOCK // WARP  # of a team, at most
    filling = BLOCK * job.driver.blocks // (4 * size * max(count, 1))
    segments = max(1, min(filling, length // (8 * size)), length // (1024 * size))
    team = teams.team_for(job, count, length, in_runs, segments)
    stages = [KNOWN] if known else [WHOLE] if segments == 1 else [LEAVE, MERGE]
    partial = job.scratch((segments * (LEAVE in stages), count), state)
    for stage in stages:
        job.launch(kernel, team.blocks, *sets, *rest, stage, team, partial, state)
    return job


@cuda_kernel(LayerNorm, dtypes.WIDE_REAL)
@cuda_kernel(ChannelNorm, dtypes.WIDE_REAL)
def norm(call: Call) -> Run:
    job, op = Job(call), cast("Any", call.op)
    x, weight, bias, *given = job.arrays[: len(call.operands)]
    out, means, scales, *variances = job.arrays[len(call.operands) :]
    (shape, weights, _), absent = _shapes(call, x, weight), job.zeros((0,), x)
    arrays = (x, shape), (weight, weights), (bias, weights), (out, shape)
    rest = means, scales, [*variances, absent][0], given or [absent] * 2, op.eps
    over_batch, centred = getattr(op, "groups", None) == 0, getattr(op, "centred", True)
    return _launch(job, _normalise, NO_MOMENTS, arrays, over_batch, bool(given), *rest, centred)


@cuda_kernel(NormGrad, dtypes.WIDE_REAL)
def norm_grad(call: Call) -> Run:
    job, op = Job(call), call.op
    _, x, weight, _, _, _, *grads = job.arrays  # first come those that the kernel takes as Sets
    (shape, weights, each), pair = _shapes(call, x, weight), (x.element(0), x.element(0))
    arrays = [*zip(job.arrays, (shape, shape, weights, each, each, shape), strict=False)]
    over_batch, grads = getattr(op, "groups", None) == 0, [g.view((g.size,)) for g in grads]
    centred = getattr(op, "centred", True) and not getattr(op, "given", False)
    _launch(job, _gradient, pair, arrays, True, False, *grads, True, centred)
    return _launch(job, _gradient, pair, arrays, over_batch, over_batch, *grads, False, centred)

"""Norms. A team takes a set of elements, sums over it, and then writes its results.

Where sets are too few to fill the device, a team takes one segment of a set. A first launch then
leaves each segment's sums, and a second merges them and writes. There are no atomics.
The input, the result and their gradients may be in half precision, beside float32 for the rest.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.backends.cuda import teams
from minitensor.backends.cuda.packs import Packs, first_of, packs_of, read, width, write
from minitensor.backends.cuda.teams import ZERO, States, Team, merge_team, seat
from minitensor.backends.layout import permuted, transposed
from minitensor.backends.moments import NO_MOMENTS, merge_moments
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import holds, registers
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


def _place(pack: int, at: tuple[int, ...], x: Array, packs: Packs) -> tuple[tuple[int, ...], int]:
    """The index of the run that holds one of a set's packs, and where in it that begins."""
    run, number = unravel(pack, (0, packs.per_line))
    line = at[0], at[1], run
    return line, first_of(number, x[line], x, packs)


def _moments(
    load: Any, x: Array, at: tuple[int, ...], mine: range, centred: bool, packs: Packs
) -> Scalar:
    """Of a thread's packs, in float64, so that no float32 square overflows.

    One pass will do, since the gaps from the thread's first value lose no digits to an offset.
    """
    count, values = 0, registers(x, width(x))
    origin = gaps = squares = np.float64(0)
    for pack in mine:
        line, first = _place(pack, at, x, packs)
        read(values, x[line], first)
        for k in range(len(values)):
            if holds(x[line], first + k):
                value = np.float64(load(values[k]))
                origin = value if centred and count == 0 else origin
                gap = value - origin
                count, gaps, squares = count + 1, gaps + gap, squares + gap * gap
    if count == 0 or not centred:
        return np.float64(count), origin, squares
    return np.float64(count), origin + gaps / count, squares - gaps * (gaps / count)


@functools.cache
def _forward(dtype: DType) -> Callable[..., None]:
    load, store = codec(dtype)

    def normalise(
        block: int, thread: int, x: Sets, weight: Sets, bias: Sets, out: Sets, means: PerSet,
        scales: PerSet, variances: Annotated[Dense, "wanted"],
        given: tuple[Annotated[Dense, "known"], ...], eps: float, centred: bool, stage: int,
        team: Team, packs: Packs, partial: Partial, states: States,
    ) -> None:  # fmt: skip
        which, segment, lane, mine = seat(block, thread, team)
        at = unravel(which, x.shape[:2])
        moments = _moments(load, x, at, mine, centred, packs) if stage <= LEAVE else NO_MOMENTS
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
        xs, ws, bs = registers(x, width(x)), registers(weight, width(x)), registers(bias, width(x))
        for pack in mine:
            line, first = _place(pack, at, x, packs)
            read(xs, x[line], first)
            read(ws, weight[line], first)
            read(bs, bias[line], first)
            for k in range(len(xs)):
                xs[k] = store(_standard(load(xs[k]), centre, scale) * ws[k] + bs[k])
            write(out[line], first, xs)

    return normalise


@functools.cache
def _backward(dtype: DType) -> Callable[..., None]:
    """The weights' gradients are the sums of g and g·x̂, over sets that share one weight.

    That of x is (g - mean(g) - x̂·mean(g·x̂)) * scale, where g is first multiplied by the weight.
    """
    load, store = codec(dtype)

    def gradient(
        block: int, thread: int, grad: Sets, x: Sets, weight: Sets, means: Sets, scales: Sets,
        out: Sets, weight_grad: Annotated[Dense, "weights"], bias_grad: Annotated[Dense, "weights"],
        of_weights: bool, centred: bool, stage: int, team: Team, packs: Packs, partial: Partial,
        states: States,
    ) -> None:  # fmt: skip
        which, segment, lane, mine = seat(block, thread, team)
        at, n = unravel(which, x.shape[:2]), width(x)
        gs, xs, ws = registers(x, n), registers(x, n), registers(weight, n)
        centres, factors = registers(means, n), registers(scales, n)
        plain = along = plain_excess = along_excess = ZERO
        for pack in mine if stage <= LEAVE else range(0):
            (line, first), plain_part, along_part = _place(pack, at, x, packs), ZERO, ZERO
            read(gs, grad[line], first)
            read(xs, x[line], first)
            read(ws, weight[line], first)
            read(centres, means[line], first)
            read(factors, scales[line], first)
            for k in range(n):
                if holds(x[line], first + k):
                    g = load(gs[k]) if of_weights else load(gs[k]) * ws[k]
                    plain_part += g
                    along_part += g * _standard(load(xs[k]), centres[k], factors[k])
            plain, plain_excess = teams.add_carefully(plain, plain_excess, plain_part)
            along, along_excess = teams.add_carefully(along, along_excess, along_part)
        sums = plain, along
        sums = _merge_set(teams.add_pairs, sums, block, thread, stage, team, partial, states)
        if of_weights and stage != LEAVE and lane == 0 and segment == 0:
            bias_grad[which], weight_grad[which] = sums
        if of_weights or stage == LEAVE or not len(mine):
            return
        mean, scale = means[at][0, 0], scales[at][0, 0]
        count = float_like(mean, x.shape[2] * x.shape[3])
        if stage == KNOWN:  # the set has one weight, whose sums serve again
            sums = bias_grad[which] * weight[at][0, 0], weight_grad[which] * weight[at][0, 0]
        plain, along = sums[0] / count if centred else ZERO, sums[1] / count
        for pack in mine:
            line, first = _place(pack, at, x, packs)
            read(gs, grad[line], first)
            read(xs, x[line], first)
            read(ws, weight[line], first)
            for k in range(n):
                g = load(gs[k]) * ws[k]
                if centred or stage != KNOWN:  # or else the statistics were given, and are fixed
                    g = g - plain - _standard(load(xs[k]), mean, scale) * along
                gs[k] = store(g * scale)
            write(out[line], first, gs)

    return gradient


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
    sets = [transposed(x) for x in sets] if sets[0].shape[3] == 1 else sets
    (samples, groups, runs, _), packs = sets[0].shape, packs_of(sets[0])
    count, length, in_runs = samples * groups, runs * packs.per_line, sets[0].steps[3] == 1
    segments = teams.segments_for(job, count, length, in_runs)
    team = teams.team_for(job, count, length, in_runs, segments)
    stages = [KNOWN] if known else [WHOLE] if segments == 1 else [LEAVE, MERGE]
    partial = job.scratch((segments * (LEAVE in stages), count), state)
    for stage in stages:
        job.launch(kernel, team.blocks, *sets, *rest, stage, team, packs, partial, state)
    return job


@cuda_kernel(LayerNorm, dtypes.WIDE_REAL)
@cuda_kernel(ChannelNorm, dtypes.WIDE_REAL)
def norm(call: Call) -> Run:
    job, op = Job(call), cast("Any", call.op)
    x, weight, bias, *given = job.arrays[: len(call.operands)]
    out, means, scales, *variances = job.arrays[len(call.operands) :]
    (shape, weights, _), absent = _shapes(call, x, weight), job.zeros((0,), weight)
    arrays = (x, shape), (weight, weights), (bias, weights), (out, shape)
    rest = means, scales, [*variances, absent][0], given or [absent] * 2, op.eps
    over_batch, centred = getattr(op, "groups", None) == 0, getattr(op, "centred", True)
    kernel = _forward(call.operands[0].dtype)
    return _launch(job, kernel, NO_MOMENTS, arrays, over_batch, bool(given), *rest, centred)


@cuda_kernel(NormGrad, dtypes.WIDE_REAL)
def norm_grad(call: Call) -> Run:
    job, op = Job(call), call.op
    _, x, weight, _, _, _, *grads = job.arrays  # first come those that the kernel takes as Sets
    (shape, weights, each), pair = _shapes(call, x, weight), (weight.element(0),) * 2
    arrays = [*zip(job.arrays, (shape, shape, weights, each, each, shape), strict=False)]
    over_batch, grads = getattr(op, "groups", None) == 0, [g.view((g.size,)) for g in grads]
    centred = getattr(op, "centred", True) and not getattr(op, "given", False)
    kernel = _backward(call.operands[1].dtype)
    _launch(job, kernel, pair, arrays, True, False, *grads, True, centred)
    return _launch(job, kernel, pair, arrays, over_batch, over_batch, *grads, False, centred)

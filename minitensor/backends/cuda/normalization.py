"""Norms. A team takes a set of elements, sums over it, and then writes its results.

Where sets are too few to fill the device, or very long, a team takes one segment of a set. A first
launch then leaves each segment's sums, and a second merges them and writes. There are no atomics.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from minitensor.backends.cuda import teams
from minitensor.backends.cuda.teams import MORE, TEAM
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Spec
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import Program, as_word, divided, from_words, index_type
from minitensor.machinery.instructions import Pointer, pointer
from minitensor.ops.normalization import ChannelNorm, LayerNorm, NormGrad
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float_like


class Sets(NamedTuple):
    """Where the sets lie. Each is made of runs of neighbouring elements.

    An element also has an entry in another list: its weight, or its statistics if the sets are the
    weights' own. That is (set // share % period) * set_entry + run * run_entry + place * entry.
    """

    number: int
    length: int
    run: int
    set_step: int
    run_step: int
    share: int = 1
    period: int = 1
    set_entry: int = 0
    run_entry: int = 0
    entry: int = 0


# The parameters: how the launch goes, a Sets, two options, and the arrays.
MODE, PARTIAL, SEGMENTS, SEGMENT = range(MORE, MORE + 4)
SETS, LENGTH, RUN, SET_STEP, RUN_STEP = range(MORE + 4, MORE + 9)
SHARE, PERIOD, SET_ENTRY, RUN_ENTRY, ENTRY = range(MORE + 9, MORE + 14)
CENTRED, EPS, X, WEIGHT, MEAN, SCALE, OUT = range(MORE + 14, MORE + 21)
BIAS, VARIANCE, GIVEN_MEAN, GIVEN_VARIANCE, END = range(MORE + 21, MORE + 26)
GRAD, WEIGHT_GRAD, BIAS_GRAD = BIAS, VARIANCE, GIVEN_MEAN  # in the gradients' kernels

# A launch sums and writes; or leaves the sums; or merges those and writes; or needs no sums.
WHOLE, LEAVE, MERGE, KNOWN = range(4)


def _sets(call: Call, x: Spec, weight: Spec) -> tuple[Sets, Sets]:
    """The sets that are normalised, and those that share one weight."""
    weights, groups = weight.size, getattr(call.op, "groups", None)
    if groups is None:
        rows = math.prod(x.shape[: x.ndim - weight.ndim])
        return (
            Sets(rows, weights, weights, weights, 0, entry=1),
            Sets(weights, rows, 1, 1, weights, run_entry=1),
        )
    batch, plane = x.shape[0], math.prod(x.shape[2:])
    channels = Sets(weights, batch * plane, plane, plane, weights * plane, 1, weights, 1)
    if not groups:
        return channels, channels
    each = weights // groups
    return (
        Sets(batch * groups, each * plane, plane, each * plane, plane, 1, groups, each, 1),
        channels._replace(share=each, run_entry=groups),
    )


def _first_entry(p: Pointer, which: int, example: Any) -> Any:
    shared = divided(which, p[SHARE], example)
    return (shared - divided(shared, p[PERIOD], example) * p[PERIOD]) * p[SET_ENTRY]


def _element(p: Pointer, which: int, position: int, example: Any) -> tuple[int, int]:
    """Where an element of a set lies, and its entry."""
    run = divided(position, p[RUN], example)
    place = position - run * p[RUN]
    entry = _first_entry(p, which, example) + run * p[RUN_ENTRY] + place * p[ENTRY]
    return which * p[SET_STEP] + run * p[RUN_STEP] + place, entry


def _over_sets(name: str, index: Any, start: Any, add_up: Any, merge: Any, write: Any) -> Program:
    """From `add_up(p, set, begin, end)` and `write(p, set, begin, end, sums)`, for one lane."""
    example = index(0)

    def share(p: Pointer, task: int, lane: int) -> tuple[int, int, int]:
        segment = divided(task, p[SETS], example)
        begin = segment * p[SEGMENT]
        return task - segment * p[SETS], begin + lane, min(begin + p[SEGMENT], p[LENGTH])

    def gather(p: Pointer, task: int, lane: int) -> Any:
        (which, begin, end), sums = share(p, task, lane), start
        if p[MODE] == MERGE:
            for segment in range(lane, p[SEGMENTS], p[TEAM]):
                sums = merge(sums, pointer(p[PARTIAL], start)[segment * p[SETS] + which])
        elif p[MODE] != KNOWN and begin < end:
            sums = add_up(p, which, begin, end)
        return sums

    def conclude(p: Pointer, task: int, lane: int, sums: Any) -> None:
        if p[MODE] != LEAVE:
            which, begin, end = share(p, task, lane)
            write(p, which, begin, end, sums)
        elif lane == 0:
            pointer(p[PARTIAL], start)[task] = sums

    return teams.teamwork(name, END - MORE, start, gather, merge, conclude)


def _merge_moments(a: Scalar, b: Scalar) -> Scalar:
    """Of (count, mean, sum of squares about the mean)."""
    if b[0] == 0.0:
        return a
    count, gap = a[0] + b[0], b[1] - a[1]
    shift = gap * (b[0] / count)
    return count, a[1] + shift, a[2] + b[2] + gap * (shift * a[0])


@functools.cache
def _norm(dtype: DType, index: Any) -> Program:
    """The moments are in float64, as other sums are, so that no float32 square overflows."""
    held: Any = dtype._numpy.type
    zero, example = held(0), index(0)

    def add_up(p: Pointer, which: int, begin: int, end: int) -> Any:
        x, positions = pointer(p[X], zero), range(begin, end, p[TEAM])
        count, mean, squares = float(len(positions)), 0.0, 0.0
        if p[CENTRED]:
            for position in positions:
                mean += x[index(_element(p, which, position, example)[0])]
            mean /= count
        for position in positions:
            gap = x[index(_element(p, which, position, example)[0])] - mean
            squares += gap * gap
        return count, mean, squares

    def write(p: Pointer, which: int, begin: int, end: int, sums: Any) -> None:
        mean, variance = held(sums[1]), sums[2] / sums[0]
        if p[MODE] == KNOWN:
            mean = pointer(p[GIVEN_MEAN], zero)[which]
            variance = pointer(p[GIVEN_VARIANCE], zero)[which]
        scale = held(1.0 / math.sqrt(variance + from_words(p[EPS], 0, 0.0)))
        if begin == 0:
            pointer(p[MEAN], zero)[which], pointer(p[SCALE], zero)[which] = mean, scale
            if p[VARIANCE]:
                pointer(p[VARIANCE], zero)[which] = variance
        x, weight, bias = pointer(p[X], zero), pointer(p[WEIGHT], zero), pointer(p[BIAS], zero)
        for position in range(begin, end, p[TEAM]):
            at, entry = _element(p, which, position, example)
            at, entry = index(at), index(entry)
            pointer(p[OUT], zero)[at] = (x[at] - mean) * scale * weight[entry] + bias[entry]

    return _over_sets("normalise", index, (0.0, 0.0, 0.0), add_up, _merge_moments, write)


@functools.cache
def _norm_grad(dtype: DType, index: Any, of_weights: bool) -> Program:
    """Both sum g and g·x̂. For the gradient of x, g is first multiplied by the weight."""
    zero, example = dtype._numpy.type(0), index(0)

    def terms(p: Pointer, which: int, position: int) -> Any:
        at, entry = _element(p, which, position, example)
        at, entry = index(at), index(entry)
        grad, own = pointer(p[GRAD], zero)[at], entry if of_weights else which
        centred = pointer(p[X], zero)[at] - pointer(p[MEAN], zero)[own]
        weighted = grad if of_weights else grad * pointer(p[WEIGHT], zero)[entry]
        return at, weighted, centred * pointer(p[SCALE], zero)[own]

    def add_up(p: Pointer, which: int, begin: int, end: int) -> Any:
        plain = along = plain_excess = along_excess = zero
        for position in range(begin, end, p[TEAM]):
            _, grad, standard = terms(p, which, position)
            plain, plain_excess = teams.add_carefully(plain, plain_excess, grad)
            along, along_excess = teams.add_carefully(along, along_excess, grad * standard)
        return plain, along

    def write_weights(p: Pointer, which: int, begin: int, end: int, sums: Any) -> None:
        if begin == 0:
            pointer(p[BIAS_GRAD], zero)[which], pointer(p[WEIGHT_GRAD], zero)[which] = sums

    def write_x(p: Pointer, which: int, begin: int, end: int, sums: Any) -> None:
        (plain, along), count = sums, float_like(zero, p[LENGTH])
        fixed = p[MODE] == KNOWN and not p[CENTRED]  # the statistics do not depend on x
        if p[MODE] == KNOWN and p[CENTRED]:  # the set has one weight, whose sums serve again
            weight = pointer(p[WEIGHT], zero)[which]
            plain = pointer(p[BIAS_GRAD], zero)[which] * weight
            along = pointer(p[WEIGHT_GRAD], zero)[which] * weight
        plain, along = plain / count if p[CENTRED] else zero, along / count
        scale = pointer(p[SCALE], zero)[which]
        for position in range(begin, end, p[TEAM]):
            at, grad, standard = terms(p, which, position)
            pointer(p[OUT], zero)[at] = (grad if fixed else grad - plain - standard * along) * scale

    name, write = ("norm_weight_grad", write_weights) if of_weights else ("norm_grad", write_x)
    return _over_sets(name, index, (zero, zero), add_up, teams.add_pairs, write)


def _launcher(
    call: Call, program: Program, sets: Sets, centred: bool, *, known: bool = False
) -> Callable[..., None]:
    """A function of the arrays, in the order of the parameters."""
    if sets.number == 0:
        return nothing
    driver, side_by_side = runtime.driver_for(call), sets.run > 1
    team = driver.threads if side_by_side else driver.threads // driver.warp  # at most
    filling = driver.threads * driver.blocks // (4 * team * sets.number)
    segments = max(1, min(filling, sets.length // (8 * team)), sets.length // (1024 * team))
    segment = -(-sets.length // segments)
    tasks = sets.number * segments
    launch = teams.launcher(driver, program, tasks, segment, side_by_side=side_by_side)
    modes = [KNOWN] if known else [WHOLE] if segments == 1 else [LEAVE, MERGE]
    allocate = runtime.scratch(call, tasks * teams.STATE_BYTES)
    eps = as_word(getattr(call.op, "eps", 0), np.float64)
    fixed = [segments, segment, *sets, centred, eps]

    def run(*arrays: Any) -> None:
        partial = allocate() if LEAVE in modes else None
        addresses = [0 if x is None else x.address for x in (partial, *arrays)]
        addresses += [0] * (END - X - len(arrays))
        for mode in modes:
            launch([mode, addresses[0], *fixed, *addresses[1:]])

    return run


@cuda_kernel(LayerNorm, dtypes.WIDE_REAL)
def layer_norm(call: Call) -> Run:
    x, weight, _ = call.operands
    program, centred = _norm(x.dtype, index_type(x.size)), cast("LayerNorm", call.op).centred
    launch = _launcher(call, program, _sets(call, x, weight)[0], centred)
    return lambda x, weight, bias, out, mean, scale: launch(x, weight, mean, scale, out, bias)


@cuda_kernel(ChannelNorm, dtypes.WIDE_REAL)
def channel_norm(call: Call) -> Run:
    x, weight, _, *given = call.operands
    program = _norm(x.dtype, index_type(x.size))
    launch = _launcher(call, program, _sets(call, x, weight)[0], True, known=bool(given))

    def run(x: Any, weight: Any, bias: Any, *rest: Any) -> None:
        *given, out, mean, scale, variance = rest
        launch(x, weight, mean, scale, out, bias, variance, *given)

    return run


@cuda_kernel(NormGrad, dtypes.WIDE_REAL)
def norm_grad(call: Call) -> Run:
    _, x, weight, *_ = call.operands
    (sets, by_weight), index = _sets(call, x, weight), index_type(x.size)
    centred = getattr(call.op, "centred", True) and not getattr(call.op, "given", False)
    launches = [
        _launcher(call, _norm_grad(x.dtype, index, True), by_weight, centred),
        _launcher(call, _norm_grad(x.dtype, index, False), sets, centred, known=sets is by_weight),
    ]

    def run(grad: Any, x: Any, weight: Any, mean: Any, scale: Any, out: Any, *rest: Any) -> None:
        for launch in launches:
            launch(x, weight, mean, scale, out, grad, *rest)

    return run

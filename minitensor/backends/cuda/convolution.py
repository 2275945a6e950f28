"""Convolution, as a matmul of the weight with the input's windows, which are read where they lie.

Both gradients are convolutions too, of other views of the arrays, so two kernels serve all three.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

from minitensor.backends.cuda import teams
from minitensor.backends.cuda.teams import ZERO, States, Team, merge_team, seat
from minitensor.backends.cuda.tile import EDGE, Slabs, add_product, span_of
from minitensor.backends.layout import permuted, sliced
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery.cuda.intrinsics import read_or_zero, registers
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Region, Strided
from minitensor.ops import convolution as ops
from minitensor.ops.casting import Cast
from minitensor.ops.reductions import Sum
from minitensor.scalar_math import Scalar

THIN: int = 4  # fewer channels than this in a group, as in a depthwise layer, leave a tile idle
SHORTEST_PART: int = 256  # terms in one part of a split sum
LONGEST_PART: int = 2**16

Input: TypeAlias = Annotated[Strided, "groups", "samples", "inputs", "height", "width"]
Weight: TypeAlias = Annotated[Strided, "groups", "outputs", "inputs", "tall", "wide"]
Bias: TypeAlias = Annotated[Strided, "groups", "outputs"]
# A long sum may be split. Each part of it then has its own results.
Output: TypeAlias = Annotated[Strided, "parts", "groups", "samples", "outputs", "down", "across"]


class Slide(NamedTuple):
    """Along one axis, output i meets tap t at input start + i * stride + t * dilation."""

    start: int
    stride: int
    dilation: int


def _met(slides: tuple[Slide, Slide], i: int, j: int, u: int, v: int) -> tuple[int, int]:
    rows, columns = slides
    row = rows.start + i * rows.stride + u * rows.dilation
    return row, columns.start + j * columns.stride + v * columns.dilation


def _weight_at(source: Any, index: tuple[int, int]) -> Scalar:
    weight, taps = source
    k, u, v = unravel(index[1], taps)
    return read_or_zero(weight, (index[0], k, u, v))


def _window_at(source: Any, index: tuple[int, int]) -> Scalar:
    x, left, places, taps, slides = source
    (sample, i, j), (k, u, v) = unravel(left + index[0], places), unravel(index[1], taps)
    row, column = _met(slides, i, j, u, v)
    return read_or_zero(x, (sample, k, row, column))


def _in_tiles(
    block: int, thread: int, x: Input, weight: Weight, bias: Bias, out: Output,
    slides: tuple[Slide, Slide], tiles: tuple[int, ...], share: int, lie_down: tuple[bool, bool],
    slabs: Slabs,
) -> None:  # fmt: skip
    """A block takes a tile. Its rows are output channels, and its columns places in the samples."""
    (_, _, samples, _, down, across), (_, _, inputs, tall, wide) = out.shape, weight.shape
    span, places, taps = slabs.shape[-1], (samples, down, across), (inputs, tall, wide)
    part, group, top, left = unravel(block, tiles)
    top, left, sums = top * span * EDGE, left * span * EDGE, registers(x, span, span)
    weights = _weight_at, (weight[group, top:], taps), lie_down[0]
    windows = _window_at, (x[group], left, places, taps, slides), lie_down[1]
    terms = range(part * share, min((part + 1) * share, inputs * tall * wide))
    add_product(sums, weights, windows, terms, thread, slabs, False)
    for c in range(span):
        sample, i, j = unravel(left + (thread & 15) + c * EDGE, places)
        for r in range(span):
            output = top + (thread >> 4) + r * EDGE
            if sample < samples and output < bias.shape[1]:
                out[part, group, sample, output, i, j] = sums[r, c] + bias[group, output]


def _directly(
    block: int, thread: int, x: Input, weight: Weight, bias: Bias, out: Output,
    slides: tuple[Slide, Slide], share: int, team: Team, states: States,
) -> None:  # fmt: skip
    """A team takes one result, and its threads share each row of the taps."""
    task, _, lane, _ = seat(block, thread, team)
    part, group, sample, output, i, j = unravel(task, out.shape)
    planes, taps = x[group, sample], weight[group, output]
    total = excess = ZERO
    for k in range(part * share, (part + 1) * share):
        for u in range(taps.shape[1]):
            line, v = ZERO, lane
            while v < taps.shape[2]:
                line += taps[k, u, v] * read_or_zero(planes[k], _met(slides, i, j, u, v))
                v += team.size
            total, excess = teams.add_carefully(total, excess, line)
    total = merge_team(operator.add, total, thread, team, states)
    if lane == 0:
        out[part, group, sample, output, i, j] = total + bias[group, output]


def _closest(lengths: tuple[int, ...], *steps: int) -> float:
    """How far apart neighbours lie along the last of some axes that is longer than 1."""
    return [math.inf, *[abs(s) for n, s in zip(lengths, steps, strict=True) if n > 1]][-1]


def _tiles(out: Region) -> tuple[int, ...]:
    (*stacked, samples, outputs, down, across), side = out.shape, EDGE * span_of(out.element)
    return *stacked, parts(outputs, side), parts(samples * down * across, side)


def _convolve(job: Job, x: Region, weight: Region, bias: Any, out: Region, *slides: Slide) -> None:
    out = out.broadcast_to((1, *out.shape)[-6:])  # one part, unless there are more
    (count, groups, samples, outputs, down, across), taps = out.shape, weight.shape[2:]
    bias = bias[0].view((groups, outputs)) if bias else job.zeros((groups, outputs), x)
    given, (rows, columns) = (x, weight, bias, out, slides), slides
    _, sample, channel, row, column = x.steps
    apart = _closest(taps, channel, row * rows.dilation, column * columns.dilation)
    if outputs < THIN:
        # Neighbouring threads take neighbouring results, unless the taps lie in long runs.
        team = teams.team_for(job, out.size, taps[2], in_runs=taps[2] >= EDGE and apart <= 4)
        job.launch(_directly, team.blocks, *given, taps[0] // count, team)
        return
    beside = _closest((samples, down, across), sample, row * rows.stride, column * columns.stride)
    lie_down = abs(weight.steps[1]) < _closest(taps, *weight.steps[2:]), beside <= apart
    tiles, share = _tiles(out), parts(math.prod(taps), count * EDGE) * EDGE
    job.launch(_in_tiles, math.prod(tiles), *given, tiles, share, lie_down, span=span_of(x.element))


def _grouped(x: Region, axis: int, groups: int) -> Region:
    """With the channels along an axis cut into groups, and an axis for those in front."""
    each = sliced(x, axis, range(x.shape[axis] // groups))
    return x.view((groups, *each.shape), (each.shape[axis] * x.steps[axis], *x.steps))


def _swapped(x: Region) -> Region:
    return permuted(x, 0, 2, 1, 3, 4)


@cuda_kernel(ops.Convolution, dtypes.WIDE_REAL)
def convolution(call: Call) -> Run:
    job, (stride, padding, dilation, groups) = Job(call), cast("ops.Windowed", call.op).geometry
    x, weight, *bias, y = job.arrays
    x, weight, y = _grouped(x, 1, groups), _grouped(weight, 0, groups), _grouped(y, 1, groups)
    _convolve(job, x, weight, bias, y, *map(Slide, [-n for n in padding], stride, dilation))
    return job


def _phases(length: int, taps: int, stride: int, padding: int, dilation: int) -> Iterator[Any]:
    """The inputs that are a stride apart, the taps that meet them all, and at which outputs."""
    gap = stride // math.gcd(stride, dilation)
    for start in range(min(stride, length)):
        meeting = (t for t in range(taps) if (start + padding - t * dilation) % stride == 0)
        first = next(meeting, taps)
        slide = Slide((start + padding - first * dilation) // stride, 1, -gap * dilation // stride)
        yield range(start, length, stride), range(first, taps, gap), slide


@cuda_kernel(ops.TransposedConvolution, dtypes.WIDE_REAL)
def transposed_convolution(call: Call) -> Run:
    """A plain convolution for each phase of the stride, so that no term is a known zero."""
    job, (stride, padding, dilation, groups) = Job(call), cast("ops.Windowed", call.op).geometry
    y, weight, *bias, x = job.arrays
    axes = map(_phases, x.shape[2:], weight.shape[2:], stride, padding, dilation)
    y, x = _grouped(y, 1, groups), _grouped(x, 1, groups)
    weight = _swapped(_grouped(weight, 0, groups))
    for (rows, tall, down), (columns, wide, across) in itertools.product(*axes):
        taps, out = sliced(sliced(weight, 3, tall), 4, wide), sliced(sliced(x, 3, rows), 4, columns)
        _convolve(job, y, taps, bias, out, down, across)
    return job


@cuda_kernel(ops.ConvolutionWeightGrad, dtypes.WIDE_REAL)
def convolution_weight_grad(call: Call) -> Run:
    """Samples and channels change places, as do stride and dilation, and y takes the weight's.

    There are few results and long sums. So the sums are split, and their parts added in order.
    """
    job, (stride, padding, dilation, groups) = Job(call), cast("ops.Windowed", call.op).geometry
    x, y, weight = job.arrays
    if weight.size == 0:
        return nothing
    x, y, out = (_swapped(_grouped(*each, groups)) for each in [(x, 1), (y, 1), (weight, 0)])
    terms, filling = math.prod(y.shape[2:]), job.driver.blocks // (8 * math.prod(_tiles(out)))
    count = max(1, min(filling, terms // SHORTEST_PART), terms // LONGEST_PART)
    count = max(1, y.shape[2]) if y.shape[1] < THIN else count  # one for each sample
    stack = job.scratch((count, *weight.shape), weight) if count > 1 else weight
    out = stack.view((count, *out.shape), (weight.size, *out.steps))
    _convolve(job, x, y, [], out, *map(Slide, [-n for n in padding], dilation, stride))
    return job.apply(Sum((0,), False), stack, out=weight) if count > 1 else job


@cuda_kernel(ops.Windowed, dtypes.HALF)
def widened_convolution(call: Call) -> Run:
    """Any of the three in float32, on copies."""
    job = Job(call)
    *operands, out = job.arrays
    if out.size == 0:
        return nothing
    # An empty array has no scratch memory, and so no dtype, of its own.
    *copies, result = (
        job.scratch((max(x.size, 1),), dtypes.float32).view(x.shape) for x in job.arrays
    )
    for x, copy in zip(operands, copies, strict=True):
        job.apply(Cast(dtypes.float32), x, out=copy)
    return job.apply(call.op, *copies, out=result).apply(Cast(call.dtype), result, out=out)

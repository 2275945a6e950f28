"""Convolution and its gradients, each described as a contraction of the arrays where they lie."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from minitensor.backends.cuda import contraction
from minitensor.backends.cuda.contraction import Contraction, count, loop
from minitensor.core import dtypes
from minitensor.core.plan import plan_for
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Spec, dense
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import steps_of
from minitensor.ops.convolution import (
    Convolution,
    ConvolutionWeightGrad,
    Geometry,
    TransposedConvolution,
    Windowed,
)
from minitensor.ops.reductions import Sum

THIN: int = 4  # fewer channels than this in a group, as in a depthwise layer, leave a tile idle
SHORTEST_PART: int = 256  # terms in one part of a split sum
LONGEST_PART: int = 2**16


def _geometry(call: Call) -> Geometry:
    return cast("Windowed", call.op).geometry


def _sliding(geometry: Geometry, x: Spec, weight: Spec, y: Spec) -> Contraction:
    """The convolution: a is the weight, b is x and c is y."""
    (down, across), (top, left), (tall, wide), groups = geometry
    outputs, inputs = weight.shape[0] // groups, weight.shape[1]
    (xn, xc, xh, xw), (wo, wc, wh, ww), (yn, yc, yh, yw) = map(steps_of, (x, weight, y))
    return Contraction(
        batch=[loop(groups, a=outputs * wo, b=inputs * xc, c=outputs * yc, bias=outputs)],
        rows=[loop(outputs, a=wo, c=yc, bias=1)],
        columns=[
            loop(y.shape[0], b=xn, c=yn),
            loop(y.shape[2], b=down * xh, c=yh, row=down),
            loop(y.shape[3], b=across * xw, c=yw, column=across),
        ],
        summed=[
            loop(inputs, a=wc, b=xc),
            loop(weight.shape[2], a=wh, b=tall * xh, row=tall),
            loop(weight.shape[3], a=ww, b=wide * xw, column=wide),
        ],
        plane=(x.shape[2], x.shape[3]),
        origin=loop(1, b=-top * xh - left * xw, row=-top, column=-left),
    )


def _launcher(call: Call, product: Contraction) -> Run:
    thin = count(product.rows) < THIN
    return (contraction.directly if thin else contraction.in_tiles)(call, product)


@cuda_kernel(Convolution, dtypes.WIDE_REAL)
def convolution(call: Call) -> Run:
    (x, weight, *_), (y,) = call.operands, call.results
    if y.size == 0:
        return nothing
    launch = _launcher(call, _sliding(_geometry(call), x, weight, y))
    return lambda x, weight, *rest: launch(weight, x, *rest)


class Phase(NamedTuple):
    """Along one axis, the inputs that are a stride apart. The same taps meet them all."""

    inputs: range
    taps: range
    output: int  # that the first tap takes the first input to
    slope: int  # from one tap's output to the next's


def _phases(length: int, taps: int, stride: int, padding: int, dilation: int) -> Iterator[Phase]:
    gap = stride // math.gcd(stride, dilation)
    for start in range(min(stride, length)):
        meeting = (t for t in range(taps) if (start + padding - t * dilation) % stride == 0)
        first = next(meeting, taps)
        output = (start + padding - first * dilation) // stride
        slope = -gap * dilation // stride
        yield Phase(range(start, length, stride), range(first, taps, gap), output, slope)


@cuda_kernel(TransposedConvolution, dtypes.WIDE_REAL)
def transposed_convolution(call: Call) -> Run:
    """A plain convolution for each phase of the stride, so that no term is a known zero."""
    (y, weight, *_), (x,), geometry = call.operands, call.results, _geometry(call)
    if x.size == 0:
        return nothing
    outputs, inputs = weight.shape[0] // geometry.groups, weight.shape[1]
    (xn, xc, xh, xw), (wo, wc, wh, ww), (yn, yc, yh, yw) = map(steps_of, (x, weight, y))

    def product(v: Phase, h: Phase) -> Contraction:
        return Contraction(
            batch=[loop(geometry.groups, outputs * wo, outputs * yc, inputs * xc, bias=inputs)],
            rows=[loop(inputs, a=wc, c=xc, bias=1)],
            columns=[
                loop(x.shape[0], b=yn, c=xn),
                loop(len(v.inputs), b=yh, c=v.inputs.step * xh, row=1),
                loop(len(h.inputs), b=yw, c=h.inputs.step * xw, column=1),
            ],
            summed=[
                loop(outputs, a=wo, b=yc),
                loop(len(v.taps), a=v.taps.step * wh, b=v.slope * yh, row=v.slope),
                loop(len(h.taps), a=h.taps.step * ww, b=h.slope * yw, column=h.slope),
            ],
            plane=(y.shape[2], y.shape[3]),
            origin=loop(
                1,
                a=v.taps.start * wh + h.taps.start * ww,
                b=v.output * yh + h.output * yw,
                c=v.inputs.start * xh + h.inputs.start * xw,
                row=v.output,
                column=h.output,
            ),
        )

    axes = map(_phases, x.shape[2:], weight.shape[2:], *geometry[:3])
    launches = [_launcher(call, product(v, h)) for v, h in itertools.product(*axes)]

    def run(y: Any, weight: Any, *rest: Any) -> None:
        for launch in launches:
            launch(weight, y, *rest)

    return run


@cuda_kernel(ConvolutionWeightGrad, dtypes.WIDE_REAL)
def convolution_weight_grad(call: Call) -> Run:
    """Few results and long sums. So the sums are split, and their parts added in a fixed order."""
    (x, y), (weight,) = call.operands, call.results
    if weight.size == 0:
        return nothing
    # The convolution's own loops, with the weight and y changing places.
    forward = _sliding(_geometry(call), x, weight, y)
    batch, rows, summed, columns = (
        [loop(length, c, b, a, 0, row, column) for length, (a, b, c, _, row, column) in nest]
        for nest in forward[:4]
    )
    product = Contraction(batch, rows, columns, summed, forward.plane, forward.origin)
    if count(rows) < THIN and y.size:
        parts, (a, b, *_) = summed[0]  # one for each sample
        batch = [loop(parts, a, b, weight.size), *batch]
        launch = contraction.directly(call, product._replace(batch=batch, summed=summed[1:]))
    else:
        tiles, terms = math.prod(contraction.tiles_in(product, call.dtype)), count(summed)
        filling = runtime.driver_for(call).blocks // (8 * tiles)
        parts = max(1, min(filling, terms // SHORTEST_PART), terms // LONGEST_PART)
        launch = contraction.in_tiles(call, product, parts)
    if parts == 1:
        return lambda x, y, out: launch(y, x, out)
    stack = dense((parts, *weight.shape), weight.dtype).on(weight.device)
    allocate, add_up = runtime.allocator(stack), plan_for(Sum((0,), False), [stack]).run

    def in_parts(x: Any, y: Any, out: Any) -> None:
        partial = allocate()
        launch(y, x, partial)
        add_up(partial, out)

    return in_parts

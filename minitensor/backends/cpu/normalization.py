"""Layer norm, and the sums that all norms take.

    out = (x - mean) * scale * weight + bias,  where scale = 1 / sqrt(variance + eps)

An item is a row, which stays in the cache from its sums to its result. RMS norm is the same, but
not `centred`: its mean is taken to be 0. Each row's mean and scale are kept for the gradient.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.summing import summing
from minitensor.backends.moments import NO_MOMENTS, Moments, merge_moments
from minitensor.core import dtypes
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import independent, parts
from minitensor.machinery.signatures import Dense, regions, workspace
from minitensor.ops.normalization import LayerNorm, LayerNormGrad
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import float_like, muladd, regrouped_sum

BLOCK: int = 1024  # elements that are summed in their own dtype, before the sum goes to float64
PART_ROWS: int = 64  # rows whose shares of the weight's gradient are summed in their own dtype
TINY: Scalar = np.float64(1e-25)  # a sum of squares below this may have underflowed in float32

Rows = Annotated[Dense, "rows", "n"]
PerRow = Annotated[Dense, "rows"]
PerColumn = Annotated[Dense, "n"]
PerPart = Annotated[Dense, "parts", "n"]


def layer_norm_row(
    row: int, x: Rows, weight: PerColumn, bias: PerColumn, out: Rows, means: PerRow, scales: PerRow,
    n: int, eps: float, centred: bool,
) -> None:  # fmt: skip
    _, exact_mean, squares = with_moments_of(NO_MOMENTS, x[row], centred)
    means[row], scales[row] = exact_mean, 1 / math.sqrt(squares * (np.float64(1) / n) + eps)
    mean, scale = means[row], scales[row]
    for i in range(n):
        out[row, i] = muladd((x[row, i] - mean) * scale, weight[i], bias[i])


def with_moments_of(so_far: Moments, x: Array, centred: bool) -> Moments:
    """(count, mean, sum of squared deviations), with a vector's values added a block at a time."""
    for number in range(parts(len(x), BLOCK)):
        block = x[number * BLOCK : (number + 1) * BLOCK]
        own = _moments(block, centred, float_like(x[0], 0))
        if not TINY < own[2] < math.inf:  # float32 may not have held them
            own = _moments(block, centred, np.float64(0))
        so_far = merge_moments(so_far, own)
    return so_far


def _moments(x: Array, centred: bool, zero: Scalar) -> Moments:
    """In two passes, by sums in the precision of `zero`."""
    total = rest = squares = zero
    for i in range(len(x)):
        total = regrouped_sum(total, x[i])
    share = np.float64(1) / len(x) if centred else np.float64(0)
    rough = float_like(zero, total * share)
    for i in range(len(x)):
        deviation = x[i] - rough
        rest = regrouped_sum(rest, deviation)
        squares = regrouped_sum(squares, deviation * deviation)
    missed = rest * share  # what rounding took from the mean
    return np.float64(len(x)), rough + missed, squares - rest * missed


def layer_norm_grad_rows(
    part: int, grad: Rows, x: Rows, weight: PerColumn, means: PerRow, scales: PerRow, out: Rows,
    of_weight: PerPart, of_bias: PerPart, n: int, centred: bool,
) -> None:  # fmt: skip
    """With g = grad * weight, and z the standardised x: (g - mean(g) - z * mean(g * z)) * scale.

    An item is PART_ROWS rows. A second kernel adds up their shares of the other two gradients.
    """
    independent()
    of_weight[part], of_bias[part] = 0, 0
    for row in range(part * PART_ROWS, min((part + 1) * PART_ROWS, len(x))):
        mean, scale = means[row], scales[row]
        along, across = projections(grad[row], weight, x[row], mean, scale)
        shift, slope = float_like(mean, along / n if centred else 0), float_like(mean, across / n)
        for i in range(n):
            g, z = grad[row, i], (x[row, i] - mean) * scale
            out[row, i] = (g * weight[i] - shift - z * slope) * scale
            of_weight[part, i] += g * z
            of_bias[part, i] += g


def projections(
    grad: Array, weight: Array | None, x: Array, mean: Scalar, scale: Scalar
) -> tuple[Scalar, Scalar]:
    """The sums of g and of g times the standardised x, where g is `grad`, perhaps weighed."""
    along = across = np.float64(0)
    for block in range(parts(len(x), BLOCK)):
        plain = weighted = float_like(mean, 0)
        for i in range(block * BLOCK, min((block + 1) * BLOCK, len(x))):
            g = grad[i] if weight is None else grad[i] * weight[i]
            plain = regrouped_sum(plain, g)
            weighted = regrouped_sum(weighted, g * ((x[i] - mean) * scale))
        along, across = along + plain, across + weighted
    return along, across


@numba_kernel(LayerNorm, dtypes.WIDE_REAL)
def layer_norm(call: Call) -> Run:
    op, rows, n = cast("LayerNorm", call.op), call.results[1].size, call.operands[1].size
    numbers = {"rows": rows, "n": n, "eps": op.eps, "centred": op.centred}
    return job(call, Launch(layer_norm_row, rows, 3 * rows * n, *regions(call), **numbers))


@numba_kernel(LayerNormGrad, dtypes.WIDE_REAL)
def layer_norm_grad(call: Call) -> Run:
    *arrays, of_weight, of_bias = regions(call)
    rows, n, centred = call.operands[3].size, of_weight.size, cast("LayerNormGrad", call.op).centred
    count = parts(rows, PART_ROWS)
    weights = workspace(call, [count, n], of_weight)
    biases = workspace(call, [count, n], of_bias, after=weights)
    arrays, numbers = [*arrays, weights, biases], {"rows": rows, "n": n, "centred": centred}
    launch = Launch(layer_norm_grad_rows, count, 3 * rows * n, *arrays, **numbers)
    return job(call, launch, summing(weights, of_weight), summing(biases, of_bias))

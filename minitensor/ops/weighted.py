"""Drawing indices in proportion to their weights."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.op import Elementwise, Op
from minitensor.core.shapes import as_int
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast
from minitensor.ops.random import Generator, rand
from minitensor.ops.sorting import Searchsorted
from minitensor.scalar_math import Scalar, reals

_FINITE = "multinomial: weights must be finite and not negative"
_ENOUGH = "multinomial: each row needs at least {} positive weights"


class CountWeights(Op):
    """How many of each row's weights are positive; or a ValueError, unless they are fit to use."""

    needed: int

    differentiable = False

    def infer(self, dtype: DType, weights: Spec) -> Spec:
        return dense(weights.shape[:-1], dtypes.int64)

    def numpy(self, weights: Array) -> Any:
        if not weights.size:
            return 0
        least, most = weights.item(weights.argmin()), weights.item(weights.argmax())  # or NaN
        counts = weights.shape[-1] if least > 0 else np.count_nonzero(weights, -1)
        fewest = counts if least > 0 else np.min(counts)
        if not (least >= 0 and most < math.inf and fewest >= self.needed):
            raise self.fault(weights)
        return counts

    def fault(self, weights: Array) -> ValueError:
        bad = weights[~((weights >= 0) & (weights < math.inf))]
        if bad.size:
            return ValueError(f"{_FINITE}, got {bad.item(0)}")
        counts = np.ravel(np.count_nonzero(weights, -1))
        return ValueError(f"{_ENOUGH.format(self.needed)}, got {counts[counts < self.needed][0]}")


def _check(weights: Tensor, needed: int) -> None:
    if weights._spec.device is CPU:
        apply(CountWeights(needed), weights)
        return
    require((weights >= 0) & (weights < math.inf), weights, _FINITE)
    positive = mt.count_nonzero(weights, -1)
    require(positive >= needed, positive, _ENOUGH.format(needed))


class Arrival(Elementwise):
    """The logarithm of an exponential wait at the rate of a weight, from a number in [0, 1)."""

    differentiable = False

    @staticmethod
    def scalar(u: Scalar, weight: Scalar) -> Scalar:
        return reals.log(-math.log1p(-u)) - reals.log(weight) if weight else math.inf

    def numpy(self, u: Array, weights: Array) -> Any:
        return np.fmin(np.log(-np.log1p(-u)) - np.log(weights), math.inf)  # which drops any NaN


def multinomial(
    weights: Tensor,
    /,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Indices drawn in proportion to a vector of weights, or to each row of a matrix of them."""
    given, count = as_tensor("multinomial", weights).detach(), as_int("multinomial", num_samples)
    shape, device = given._spec.shape, given._spec.device
    if len(shape) not in (1, 2) or not shape[-1]:
        raise ShapeError(f"multinomial: expected a vector or a matrix of weights, got {shape}")
    if count < 1:
        raise ValueError(f"multinomial: num_samples must be positive, got {count}")
    rows = cast(given, dtypes.float64)
    _check(rows, 1 if replacement else count)
    if replacement:
        if rows is given:  # only float64's own sums can overflow it
            rows = rows / mt.max(rows, -1, keepdims=True)
        ends = mt.cumulative_sum(rows, -1)
        u = rand((*shape[:-1], count), dtype=dtypes.float64, device=device, generator=generator)
        return apply(Searchsorted("right"), ends / ends[..., -1:], u)
    u = rand(shape, dtype=dtypes.float64, device=device, generator=generator)
    arrivals = apply(Arrival(), u, rows)  # a race, which the first indices to arrive win
    if count == 1:
        return mt.argmin(arrivals, -1, keepdims=True)
    return mt.topk(arrivals, count, largest=False).indices

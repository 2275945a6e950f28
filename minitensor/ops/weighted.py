"""Drawing indices in proportion to their weights."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.op import Elementwise, Op
from minitensor.core.shapes import as_int
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.random import Generator, rand
from minitensor.ops.sorting import Searchsorted
from minitensor.scalar_math import Scalar, reals

_FINITE = "multinomial: weights must be finite and not negative"
_ENOUGH = "multinomial: each row needs at least {} positive weights"


class Shares(Op):
    """`_shares` as one op, for the CPU."""

    needed: int
    summed: bool

    differentiable = False

    def infer(self, dtype: DType, weights: Spec) -> Spec:
        return dense(weights.shape, dtypes.float64)

    def numpy(self, weights: Array) -> Array:
        shares = weights.astype(np.float64)
        if not shares.size:
            return shares
        least, most = shares.item(shares.argmin()), shares.item(shares.argmax())  # or NaN
        fewest = shares.shape[-1] if least > 0 else np.min(np.count_nonzero(shares, -1))
        if not (least >= 0 and most < math.inf and fewest >= self.needed):
            raise self.fault(shares)
        if not self.summed:
            return shares
        if most > 2.0**500:  # the sums might overflow
            shares /= shares.max(-1, keepdims=True)
        ends = shares.cumsum(-1)
        return ends / ends[..., -1:]  # type: ignore[no-any-return]

    def fault(self, weights: Array) -> ValueError:
        bad = weights[~((weights >= 0) & (weights < math.inf))]
        if bad.size:
            return ValueError(f"{_FINITE}, got {bad.item(0)}")
        counts = np.ravel(np.count_nonzero(weights, -1))
        return ValueError(f"{_ENOUGH.format(self.needed)}, got {counts[counts < self.needed][0]}")


def _shares(weights: Tensor, needed: int, summed: bool) -> Tensor:
    """The weights, checked and in float64. If `summed`, each row's running sums, which end at 1."""
    if weights._spec.device is CPU:
        return apply(Shares(needed, summed), weights)
    rows = weights.detach().astype(dtypes.float64)
    require((rows >= 0) & (rows < math.inf), rows, _FINITE)
    positive = mt.count_nonzero(rows, -1)
    require(positive >= needed, positive, _ENOUGH.format(needed))
    if not summed:
        return rows
    ends = mt.cumulative_sum(rows / mt.max(rows, -1, keepdims=True), -1)
    return ends / ends[..., -1:]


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
    given, count = as_tensor("multinomial", weights), as_int("multinomial", num_samples)
    shape, device = given._spec.shape, given._spec.device
    if len(shape) not in (1, 2) or not shape[-1]:
        raise ShapeError(f"multinomial: expected a vector or a matrix of weights, got {shape}")
    if count < 1:
        raise ValueError(f"multinomial: num_samples must be positive, got {count}")
    convert.check_cast("multinomial", given._spec.dtype, dtypes.float64)
    rows = _shares(given, 1 if replacement else count, bool(replacement))
    if replacement:
        u = rand((*shape[:-1], count), dtype=dtypes.float64, device=device, generator=generator)
        return apply(Searchsorted("right"), rows, u)
    u = rand(shape, dtype=dtypes.float64, device=device, generator=generator)
    arrivals = apply(Arrival(), u, rows)  # a race, which the first indices to arrive win
    if count == 1:
        return mt.argmin(arrivals, -1, keepdims=True)
    return mt.topk(arrivals, count, largest=False).indices

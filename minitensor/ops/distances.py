"""The distance of each row of a matrix from each later row."""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Keep
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.primitive import Primitive


def above_diagonal(n: int, device: Device) -> Tensor:
    """The pairs' places in a flat matrix. Each follows the last, but where a row starts."""
    rows = mt.arange(max(n - 1, 0), device=device)
    steps = mt.ones(n * (n - 1) // 2, dtype=dtypes.int64, device=device)
    steps[rows * n - rows * (rows + 1) // 2] = mt.where(rows == 0, 1, rows + 2)
    return mt.cumulative_sum(steps)


class Pdist(Primitive):
    """Euclidean distances between the columns of a float32 matrix, on the CPU."""

    keeps = Keep.OPERANDS | Keep.RESULT

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense((math.comb(x.shape[1], 2),), dtype)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        # A column gets the sum of its differences from the others, each times their pair's share.
        n, shares = x.shape[1], grad / mt.where(out == 0, math.inf, out)
        zeros = mt.zeros((), dtype=grad.dtype).broadcast_to((n * n,))
        upper = mt.index_copy(zeros, 0, above_diagonal(n, x.device), shares).reshape(n, n)
        both, x = cast(upper + upper.T, dtypes.float64), cast(x, dtypes.float64)
        return (x * mt.sum(both, 1) - x @ both,)

"""Checks of tensors' values. They are ops, so that a compiled function repeats them."""

from __future__ import annotations

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Transform
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar


class Require(Elementwise):
    rule: str
    error: type[Exception]

    transforms = (Transform.NONE,)
    differentiable = False
    best_in_numpy = True

    @staticmethod
    def scalar(holds: Scalar, value: Scalar) -> Scalar:
        if not holds:
            raise ValueError
        return holds

    def fault(self, holds: Array, values: Array) -> Exception:
        holds, values = np.broadcast_arrays(holds, values)
        return self.error(f"{self.rule}, got {values[~holds].flat[0]!s}")

    def numpy(self, holds: Array, values: Array) -> Array:
        if not holds.all():
            raise self.fault(holds, values)
        return holds

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.bool_


def require(holds: Tensor, values: Tensor, rule: str, error: type[Exception] = ValueError) -> None:
    """Raise an error, with the rule and the first value that breaks it, unless all hold.

    A GPU does not wait to find out. It raises at the next wait, with any of the values.
    """
    apply(Require(rule, error), holds, values.detach())

"""The commonest check, that values lie between two numbers, as one op."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Transform
from minitensor.core.spec import Array
from minitensor.scalar_math import Scalar


class Within(Elementwise):
    """Raises ValueError for a value outside an interval. An infinite bound refuses only NaN."""

    low: float
    high: float
    ends: str  # which bounds are included, as in "[)"
    whole: bool
    rule: str

    transforms = (Transform.NONE,)
    differentiable = False
    best_in_numpy = True

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.bool_

    def formula(self, dtype: DType) -> Any:
        return _raising(_test(self))

    def numpy(self, x: Array) -> bool:
        holds = _test(self)
        # Any NaN is found by `argmin`, which on small arrays takes a tenth of the time of `min`.
        if x.size and not (
            holds(x.flat[x.argmin()])
            and (self.high == math.inf or holds(x.flat[x.argmax()]))
            and not (self.whole and x.dtype.kind == "f" and (x % 1).any())
        ):
            raise self.fault(x)
        return True

    def fault(self, x: Array) -> ValueError:
        holds = _test(self)
        with np.errstate(invalid="ignore"):
            return ValueError(f"{self.rule}, got {next(v for v in x.flat if not holds(v))!s}")


@functools.lru_cache(maxsize=256)
def _test(op: Within) -> Callable[[Scalar], Scalar]:
    low, high, whole = op.low, op.high, op.whole
    with_low = op.ends[0] == "[" or low == -math.inf
    with_high = op.ends[1] == "]" or high == math.inf

    def holds(x: Scalar) -> Scalar:
        above, below = x >= low if with_low else x > low, x <= high if with_high else x < high
        return above and below and not (whole and x % 1 != 0)

    return holds


@functools.lru_cache(maxsize=256)
def _raising(holds: Callable[[Scalar], Scalar]) -> Callable[[Scalar], bool]:
    def check(x: Scalar) -> bool:
        if not holds(x):
            raise ValueError
        return True

    return check

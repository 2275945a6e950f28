"""Running extremes, and running sums of exponentials."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep, Reduction, Transform
from minitensor.core.shapes import as_axis, with_length
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.exponential import Logaddexp
from minitensor.ops.families import cast, widened
from minitensor.ops.reductions import Max
from minitensor.ops.scans import Scan, carried_back
from minitensor.ops.slices import narrow
from minitensor.ops.sorting import ValuesAndIndices, ordered, with_values
from minitensor.scalar_math import Scalar

_log_of_sum = Logaddexp.scalar


class Record(Max):
    """Max by a plain comparison, which is quicker where each step must wait for the last."""

    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return x if (x > best) | (x != x) else best

    merge = step


class CumulativeMax(Scan):
    reduction = Record
    differentiable = False

    def numpy(self, x: Array) -> Any:
        return np.maximum.accumulate(x, self.axis)


class Leading(Elementwise):
    """A value's place if it is the best so far, or NaN; and otherwise 0."""

    transforms = (Transform.NONE,)

    @staticmethod
    def scalar(key: Scalar, best: Scalar, place: Scalar) -> Scalar:
        return place * ((key == best) | (key != key))

    numpy = scalar

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.int64


def _running_best(name: str, x: Tensor, axis: int) -> ValuesAndIndices:
    x = ordered(name, x)
    if not x.ndim:
        return ValuesAndIndices(*[part[0] for part in _running_best(name, x[None], axis)])
    axis = as_axis(name, axis, x.ndim)
    # Keys in few dtypes, and in reverse order for a minimum, so that few kernels serve.
    key = x.detach()
    key = cast(key, dtypes.int64) if x.dtype.itemsize < 8 and x.dtype not in dtypes.REAL else key
    key = cast(key, dtypes.compute_dtype(key.dtype))
    if name == "cummin":
        key = -key if x.dtype in dtypes.REAL else ~key
    places = mt.arange(x.shape[axis], device=x.device)
    places = places.reshape(with_length((1,) * x.ndim, axis, places.size))
    leads = apply(Leading(), key, apply(CumulativeMax(axis), key), places)
    indices = apply(CumulativeMax(axis), leads)
    return with_values(x, indices, axis)


def cummax(x: Tensor, /, axis: int) -> ValuesAndIndices:
    """The largest value so far along an axis, or NaN after one, and its latest index.

    >>> mt.cummax(mt.tensor([1, 3, 2]), 0).values
    tensor([1, 3, 3], shape=(3,), dtype=int64)
    """
    return _running_best("cummax", x, axis)


def cummin(x: Tensor, /, axis: int) -> ValuesAndIndices:
    """The smallest value so far along an axis, or NaN after one, and its latest index.

    >>> mt.cummin(mt.tensor([2, 3, 1]), 0).indices
    tensor([0, 0, 2], shape=(3,), dtype=int64)
    """
    return _running_best("cummin", x, axis)


class LogOfSum(Reduction):
    @staticmethod
    def start(dtype: DType) -> Scalar:
        return np.float64(-math.inf)

    @staticmethod
    def step(total: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return _log_of_sum(total, np.float64(x))

    merge = step


class Logcumsumexp(Scan):
    reduction = LogOfSum
    keeps = Keep.OPERANDS | Keep.RESULT

    def numpy(self, x: Array) -> Any:
        return np.logaddexp.accumulate(x, self.axis, np.float64)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        def share(part: Tensor, whole: Tensor) -> Tensor:
            return mt.exp(mt.where(mt.isinf(whole), -math.inf, part - whole))

        earlier, later = narrow(out, self.axis, 0, -1), narrow(out, self.axis, 1, None)
        return (share(x, out) * carried_back(grad, share(earlier, later), self.axis),)


def logcumsumexp(x: Tensor, /, axis: int) -> Tensor:
    """log(cumulative_sum(exp(x))), without overflow. Where it is infinite, its gradient is 0.

    >>> mt.logcumsumexp(mt.tensor([-mt.inf, 1000.0, 0.0]), 0)
    tensor([ -inf, 1000., 1000.], shape=(3,), dtype=float32)
    """
    x, dtype = widened(ordered("logcumsumexp", x))
    op = Logcumsumexp(as_axis("logcumsumexp", axis, x.ndim or 1))
    return cast(apply(op, x) if x.ndim else apply(op, x[None])[0], dtype)

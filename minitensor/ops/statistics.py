"""Reductions that must take care over rounding and overflow: spreads, norms and logsumexp."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep, Reduction
from minitensor.core.promotion import Promote
from minitensor.core.shapes import Axes, Shape, as_axes
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, nonzero_divisor, widened
from minitensor.ops.reductions import Sum, reduce, restored
from minitensor.scalar_math import Scalar, by_type
from minitensor.scalar_math.primitives import regrouped_sum

_squared = by_type(
    real=lambda x, scale: (x * scale) ** 2,
    complex=lambda z, scale: (z.real * scale) ** 2 + (z.imag * scale) ** 2,
)
_ONE = np.float64(1)


class MeanSquare(Reduction):
    """The sum of |x|², in float64, over a divisor."""

    divisor: float

    promote = Promote.TO_FLOAT
    vectorises = dtypes.REAL
    merge = staticmethod(Sum.merge)

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return np.float64(0)

    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar:
        return regrouped_sum(total, _squared(x, _ONE))

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        return state / count

    def count(self, shape: Shape) -> float:
        return self.divisor

    def numpy(self, x: Array) -> Any:
        squares = np.square(x.real, dtype=np.float64)
        if x.dtype.kind == "c":
            squares += np.square(x.imag, dtype=np.float64)
        return self.fold(np.add, squares) / self.divisor

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.real_dtype(dtype)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (x * restored(self, grad * (2 / self.divisor), x.shape),)


class Norm(MeanSquare):
    """The root of MeanSquare, for dtypes whose squares float64 holds."""

    keeps = Keep.OPERANDS | Keep.RESULT

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        return math.sqrt(state / count)

    def numpy(self, x: Array) -> Any:
        return np.sqrt(super().numpy(x))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        direction = x / restored(self, nonzero_divisor(out), x.shape)
        return (direction * restored(self, grad / self.divisor, x.shape),)


class ScaledMeanSquare(MeanSquare):
    """MeanSquare in double precision: it sums at three scales, and uses one that fits."""

    name = "mean_square"
    vectorises = frozenset()

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return np.float64(0), np.float64(0), np.float64(0)

    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar:
        plain = _squared(x, _ONE)
        shrunk = _squared(x, 2.0**-600 if plain > 2.0**200 else 0.0)  # subnormals would be slow
        return total[0] + plain, total[1] + shrunk, total[2] + _squared(x, 2.0**600)

    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar:
        return a[0] + b[0], a[1] + b[1], a[2] + b[2]

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        total, scale = _fitting(state)
        return total / count * scale * scale

    def scaled(self, x: Array) -> tuple[Array, Array]:
        """For the NumPy form: the mean square of x / scale, and the scale."""
        top = np.maximum.reduce(abs(x), self.axes, keepdims=True, initial=0)
        scale = np.where(top > 2.0**400, 2.0**600, np.where(top < 2.0**-400, 2.0**-600, 1))
        mean = MeanSquare.numpy(self, np.hypot(x.real / scale, x.imag / scale))
        return mean, scale.reshape(np.shape(mean))

    def numpy(self, x: Array) -> Any:
        plain = super().numpy(x)
        if np.isfinite(plain).all():
            return plain
        mean, scale = self.scaled(x)
        return mean * scale * scale


def _fitting(totals: Scalar) -> tuple[Scalar, Scalar]:
    """Of the three sums, one that is in range, and what its values were divided by."""
    if totals[0] > 2.0**900:
        return totals[1], 2.0**600
    return (totals[2], 2.0**-600) if totals[0] < 2.0**-900 else (totals[0], 1.0)


class ScaledNorm(ScaledMeanSquare, Norm):
    name = "norm"

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        total, scale = _fitting(state)
        return math.sqrt(total / count) * scale

    def numpy(self, x: Array) -> Any:
        mean, scale = self.scaled(x)
        return np.sqrt(mean) * scale


def root_mean_square(x: Tensor, axis: Axes, keepdims: bool, divisor: float = 1.0) -> Tensor:
    """sqrt(sum(|x|²) / divisor), with no overflow or underflow. Its gradient at 0 is 0."""
    op = ScaledNorm if dtypes.real_dtype(x.dtype) is dtypes.float64 else Norm
    return reduce(op, x, axis, keepdims, divisor)


class ScaledDivide(Elementwise):
    """x / y * scale in one pass, for a constant scale."""

    accepts = dtypes.WIDE_REAL

    @staticmethod
    def scalar(x: Scalar, y: Scalar, scale: Scalar) -> Scalar:
        return x / y * scale

    numpy = scalar

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor, scale: Tensor) -> Gradients:
        share = apply(self, grad, y, scale)
        return share, lambda: share * (x / -y), None


def over_length(x: Tensor, axes: tuple[int, ...], least: float) -> Tensor:
    """x / max(‖x‖, least), by way of a fraction of the norm that is too small to overflow."""
    scale = 0.5 ** math.isqrt(math.prod([x.shape[axis] for axis in axes])).bit_length()
    fraction = root_mean_square(x, axes, True, scale**-2)
    return apply(ScaledDivide(), x, mt.clip(fraction, least * scale), scale)


class Centre(Elementwise):
    """(x - mean) / 4, since the difference itself may overflow. Only x has a gradient."""

    keeps = Keep.NOTHING

    @staticmethod
    def scalar(x: Scalar, mean: Scalar) -> Scalar:
        return 0.25 * x - 0.25 * mean

    numpy = scalar

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, mean: Tensor) -> Gradients:
        return grad * 0.25, None


def _spread(name: str, x: Tensor, axis: Axes, correction: float, keepdims: bool) -> Tensor:
    """The variance, or if the name is "std" its root."""
    x = as_tensor(name, x)
    # Large integers that lie close together would all round to one float32.
    x, dtype = (
        widened(x)
        if x.dtype in dtypes.FLOATING
        else (cast(x, dtypes.float64), dtypes.default_float())
    )
    axes = as_axes(name, axis, x.ndim)
    freedom = float(math.prod(x.shape[a] for a in axes) - correction)
    divisor = freedom / 16 if freedom > 0 else math.nan  # which makes up for Centre's quarter
    rough = apply(Centre(), x, mt.mean(x.detach(), axes, keepdims=True))
    # The second mean is what rounding left of the first, which matters when the spread is small.
    exact = rough - mt.mean(rough, axes, keepdims=True)
    if name == "std":
        result = root_mean_square(exact, axis, keepdims, divisor)
    else:
        op = ScaledMeanSquare if dtypes.real_dtype(x.dtype) is dtypes.float64 else MeanSquare
        result = reduce(op, exact, axis, keepdims, divisor)
    return cast(result, dtypes.real_dtype(dtype))


def var(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """The variance, with divisor N - correction. `correction=1` gives the sample variance."""
    return _spread("var", x, axis, correction, keepdims)


def std(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """The standard deviation, with divisor N - correction. Where it is 0, so is its gradient."""
    return _spread("std", x, axis, correction, keepdims)


def logsumexp(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow. Where it is infinite, its gradient is 0."""
    x, dtype = widened(as_tensor("logsumexp", x))
    axes = as_axes("logsumexp", axis, x.ndim)
    if not x.size:
        return cast(mt.log(mt.sum(x, axes, keepdims=keepdims)), dtype)
    top = mt.max(x.detach(), axes, keepdims=True)
    shifted = mt.where(mt.isinf(top), 0, x - top)
    result = top + mt.log(mt.sum(mt.exp(shifted), axes, keepdims=True))
    return cast(result if keepdims else mt.squeeze(result, axes), dtype)

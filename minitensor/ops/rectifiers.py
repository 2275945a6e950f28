"""The relatives of ReLU: smooth ones, and those made of straight pieces."""

from __future__ import annotations

import math

import numpy as np

import minitensor as mt
from minitensor import scalar_math
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.families import Analytic
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.reals import decay


class Shaped(Elementwise):
    """A function of a real tensor, whose other operands are numbers that set its shape."""

    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    wide_scalars = True


class Elu(Shaped):
    @staticmethod
    def scalar(x: Scalar, gain: Scalar, depth: Scalar, rate: Scalar) -> Scalar:
        below = depth * scalar_math.expm1(rate * x)
        return gain * x if x > 0.0 else below

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, gain: Tensor, depth: Tensor, rate: Tensor
    ) -> Gradients:
        below = depth * rate * mt.exp(rate * mt.clip(x, None, 0))
        return grad * mt.where(x > 0, gain, below), None, None, None


def _softplus(x: Scalar) -> Scalar:
    return (x if x > 0.0 else 0.0) + scalar_math.log1p(decay(-abs(x)))


class Softplus(Shaped):
    @staticmethod
    def scalar(x: Scalar, beta: Scalar, threshold: Scalar) -> Scalar:
        smooth = _softplus(beta * x) / beta
        return x if beta * x > threshold else smooth

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, beta: Tensor, threshold: Tensor
    ) -> Gradients:
        scaled = beta * x
        return mt.where(scaled > threshold, grad, grad * mt.sigmoid(scaled)), None, None


class Mish(Analytic):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        # With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2). It is 1 beyond 20.
        e = scalar_math.exp(20.0 if x > 20.0 else x)
        n = e * (e + 2.0)
        return x * (n / (n + 2.0))

    @staticmethod
    def scalar_slope(x: Scalar) -> Scalar:
        x = 20.0 if x > 20.0 else x
        e = scalar_math.exp(x)
        n = e * (e + 2.0)
        inverse = 1.0 / (n + 2.0)
        return inverse * (n + 4.0 * x * e * (e + 1.0) * inverse)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        gate = mt.tanh(apply(Softplus(), x, 1.0, math.inf))
        return gate + x * mt.sigmoid(x) * (1 - gate * gate)


class Softsign(Analytic):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return x / (1.0 + abs(x))

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.square(1 / (1 + mt.abs(x)))


def _held(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return low if x < low else high if x > high else x


class Sloped(Shaped):
    """A gradient times a slope that is constant in pieces of x."""

    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, x: Tensor, *ends: Tensor) -> Gradients:
        return apply(self, grad, x, *ends), lambda: mt.zeros_like(grad), *[None] * len(ends)


class HardtanhGrad(Sloped):
    @staticmethod
    def scalar(grad: Scalar, x: Scalar, low: Scalar, high: Scalar) -> Scalar:
        return 0.0 if (x <= low) | (x >= high) else grad


class HardsigmoidGrad(Sloped):
    @staticmethod
    def scalar(grad: Scalar, x: Scalar) -> Scalar:
        return grad / 6.0 if abs(x) < 3.0 else 0.0


class Hardtanh(Shaped):
    scalar = staticmethod(_held)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Gradients:
        return apply(HardtanhGrad(), grad, x, low, high), None, None


class Outside(Elementwise):
    """A value where x is not from `low` to `high`, and `fill` where it is."""

    accepts = dtypes.REAL
    keeps = Keep.OTHERS

    @staticmethod
    def scalar(value: Scalar, x: Scalar, low: Scalar, high: Scalar, fill: Scalar) -> Scalar:
        return fill if (low <= x) & (x <= high) else value

    def numpy(self, value: Array, x: Array, low: Array, high: Array, fill: Array) -> Array:
        return np.where((low <= x) & (x <= high), fill, value)

    def vjp(self, grad: Tensor, out: Tensor, value: Tensor, *rest: Tensor) -> Gradients:
        return apply(self, grad, *rest[:3], 0.0), None, None, None, None


class Softshrink(Shaped):
    @staticmethod
    def scalar(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
        return x - _held(x, low, high)

    def numpy(self, x: Array, low: Array, high: Array) -> Array:
        return np.asarray(x - np.clip(x, low, high))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Gradients:
        return apply(Outside(), grad, x.detach(), low, high, 0.0), None, None


class Hardsigmoid(Shaped):
    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return _held(x + 3.0, 0.0, 6.0) / 6.0

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (apply(HardsigmoidGrad(), grad, x),)


class Hardswish(Analytic):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return x * (_held(x + 3.0, 0.0, 6.0) / 6.0)

    @staticmethod
    def scalar_slope(x: Scalar) -> Scalar:
        return 0.0 if x <= -3.0 else 1.0 if x >= 3.0 else x / 3.0 + 0.5

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.where(x <= -3, 0, mt.where(x >= 3, 1, x / 3 + 0.5))

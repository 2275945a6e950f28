"""Elementwise activation functions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

import minitensor as mt
from minitensor import scalar_math
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic
from minitensor.scalar_math import Scalar, by_type, reals

# The tanh form of GELU is x * sigmoid(_LINEAR * x + _CUBIC * x³).
_LINEAR = 2 * math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _LINEAR


class Relu(Elementwise):
    accepts = dtypes.INTEGER | dtypes.REAL
    keeps = Keep.RESULT
    scalar = by_type(real=lambda x: 0.0 if x < 0.0 else x, integer=lambda x: x * (x > 0))

    def numpy(self, x: Array) -> Array:
        return np.where(x < 0, 0, x)

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        zero = np.zeros((), result.dtype._numpy)
        return (
            functools.partial(np.maximum, zero) if result.ndim and operands[0].contiguous else None
        )

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (apply(ReluGrad(), grad, out),)


class ReluGrad(Elementwise):
    @staticmethod
    def scalar(grad: Scalar, out: Scalar) -> Scalar:
        return 0.0 if out <= 0.0 else grad

    def numpy(self, grad: Array, out: Array) -> Array:
        return np.where(out <= 0, 0, grad)

    def vjp(self, grad: Tensor, out: Tensor, first_grad: Tensor, relu_out: Tensor) -> Gradients:
        return apply(ReluGrad(), grad, relu_out), lambda: mt.zeros_like(grad)


_RELU = Relu()


def relu(x: Operand, /) -> Tensor:
    """max(x, 0). NaN stays NaN, and the gradient at 0 is 0."""
    return apply(_RELU, x)


class Sigmoid(Analytic):
    accepts = dtypes.REAL
    keeps = Keep.RESULT
    scalar = staticmethod(scalar_math.sigmoid)
    scalar_slope = staticmethod(lambda out: out * (1.0 - out))

    def numpy(self, x: Array) -> Array:
        if x.itemsize < 8:  # whose smallest results float64 can reach this way
            return np.asarray(1 / (1 + np.exp(-x, dtype=np.float64)))
        small = np.exp(-abs(x), dtype=np.float64)
        return np.asarray(np.where(x > 0, 1, small) / (1 + small))

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return out * (1 - out)


_SIGMOID = Sigmoid()


def sigmoid(x: Operand, /) -> Tensor:
    """1 / (1 + exp(-x))."""
    return apply(_SIGMOID, x)


class LeakyRelu(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    wide_scalars = True

    @staticmethod
    def scalar(x: Scalar, slope: Scalar) -> Scalar:
        return x if x > 0.0 else x * slope

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, slope: Tensor) -> Gradients:
        if is_grad_enabled():
            of_x = mt.where(x > 0, grad, grad * slope)
        else:
            of_x = apply(LeakyReluGrad(), grad, x, slope)
        return of_x, lambda: mt.where(x > 0, 0, grad * x)


class LeakyReluGrad(Elementwise):
    @staticmethod
    def scalar(grad: Scalar, x: Scalar, slope: Scalar) -> Scalar:
        return grad if x > 0.0 else grad * slope


class Silu(Analytic):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return x * scalar_math.sigmoid(x)

    @staticmethod
    def scalar_slope(x: Scalar) -> Scalar:
        gate = scalar_math.sigmoid(x)
        return gate * (1.0 + x * (1.0 - gate))

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        gate = sigmoid(x)
        return gate * (1 + x * (1 - gate))


class Gelu(Analytic):
    accepts = dtypes.REAL

    scalar = reals.gelu
    scalar_slope = reals.gelu_slope

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return apply(GeluSlope(), x)


class GeluSlope(Analytic):
    scalar = reals.gelu_slope

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return (2 - x * x) * reals.BELL_PEAK * mt.exp(-0.5 * x * x)


class GeluTanh(Analytic):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return x * scalar_math.sigmoid(x * (_LINEAR + _CUBIC * x * x))

    @staticmethod
    def scalar_slope(x: Scalar) -> Scalar:
        x = 30.0 if x > 30.0 else -30.0 if x < -30.0 else x
        gate = scalar_math.sigmoid(x * (_LINEAR + _CUBIC * x * x))
        return gate * (1.0 + (1.0 - gate) * x * (_LINEAR + 3.0 * _CUBIC * x * x))

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        x = mt.clip(x, -30, 30)  # the slope is 0 or 1 beyond, where x³ might overflow
        gate = sigmoid(x * (_LINEAR + _CUBIC * x * x))
        return gate * (1 + (1 - gate) * x * (_LINEAR + 3 * _CUBIC * x * x))

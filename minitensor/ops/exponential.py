"""Exponentials, logarithms and roots. Integers give float32."""

from __future__ import annotations

import math

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, Inverse, real_or_complex
from minitensor.scalar_math import Scalar, complexes, reals


class Exp(Analytic):
    keeps = Keep.RESULT
    numpy = np.exp
    scalar = real_or_complex(reals.exp, complexes.exp)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return out


_EXP = Exp()


def exp(x: Operand, /) -> Tensor:
    """e to the power x."""
    return apply(_EXP, x)


class Expm1(Analytic):
    numpy = np.expm1
    scalar = real_or_complex(reals.expm1, complexes.expm1)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return exp(x)


def expm1(x: Operand, /) -> Tensor:
    """exp(x) - 1, accurate for small x."""
    return apply(Expm1(), x)


class Log(Inverse):
    numpy = np.log
    scalar = real_or_complex(reals.log, complexes.log)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return x


_LOG = Log()


def log(x: Operand, /) -> Tensor:
    """The natural logarithm."""
    return apply(_LOG, x)


class Log1p(Inverse):
    numpy = np.log1p
    scalar = real_or_complex(reals.log1p, complexes.log1p)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return 1 + x


def log1p(x: Operand, /) -> Tensor:
    """log(1 + x), accurate for small x."""
    return apply(Log1p(), x)


class Log2(Inverse):
    numpy = np.log2
    scalar = real_or_complex(reals.log2, complexes.log2)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return x * math.log(2)


def log2(x: Operand, /) -> Tensor:
    """The logarithm to base 2."""
    return apply(Log2(), x)


class Log10(Inverse):
    numpy = np.log10
    scalar = real_or_complex(reals.log10, complexes.log10)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return x * math.log(10)


def log10(x: Operand, /) -> Tensor:
    """The logarithm to base 10."""
    return apply(Log10(), x)


class Sqrt(Inverse):
    keeps = Keep.RESULT
    numpy = np.sqrt
    scalar = real_or_complex(math.sqrt, complexes.sqrt)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return 2 * out


_SQRT = Sqrt()


def sqrt(x: Operand, /) -> Tensor:
    """The square root; for complex numbers, the one with a real part that is not negative."""
    return apply(_SQRT, x)


class Rsqrt(Analytic):
    keeps = Keep.RESULT
    scalar = real_or_complex(
        lambda x: 1.0 / math.sqrt(x), lambda z: complexes.divide(1 + 0j, complexes.sqrt(z))
    )

    def numpy(self, x: Array) -> Array:
        return np.asarray(1 / np.sqrt(x))

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return -0.5 * out * out * out


def rsqrt(x: Operand, /) -> Tensor:
    """1 / sqrt(x)."""
    return apply(Rsqrt(), x)


class Erf(Analytic):
    accepts = dtypes.REAL
    scalar = reals.erf

    def numpy(self, x: Array) -> Array:
        return np.array([math.erf(value) for value in x.flat]).reshape(x.shape)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return exp(-mt.square(x)) * (2 / math.sqrt(math.pi))


def erf(x: Operand, /) -> Tensor:
    """The error function."""
    return apply(Erf(), x)


class Logaddexp(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    numpy = np.logaddexp

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        gap = 0.0 if x == y else abs(x - y)  # equal infinities have no difference
        return (x if x > y else y) + reals.log1p(reals.decay(-gap))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        gap = mt.where(mt.isinf(x) & (x == y), 0, x - y)
        return lambda: grad * mt.sigmoid(gap), lambda: grad * mt.sigmoid(-gap)


def logaddexp(x1: Operand, x2: Operand, /) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow."""
    return apply(Logaddexp(), x1, x2)

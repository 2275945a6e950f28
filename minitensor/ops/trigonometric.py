"""Circular and hyperbolic functions. Integers give float32."""

from __future__ import annotations

import math

import numpy as np

import minitensor as mt
from minitensor import scalar_math
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, Inverse, nonzero_divisor, real_or_complex
from minitensor.scalar_math import circular, complexes


class Sin(Analytic):
    numpy = np.sin
    scalar = real_or_complex(circular.sin, complexes.sin)
    usual = {
        dtypes.float32: (circular.near_sin32, circular.NEAR_32),
        dtypes.float64: (circular.near_sin, circular.NEAR),
    }

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return cos(x)


def sin(x: Operand, /) -> Tensor:
    """The sine, of radians."""
    return apply(Sin(), x)


class Cos(Analytic):
    numpy = np.cos
    scalar = real_or_complex(circular.cos, complexes.cos)
    usual = {
        dtypes.float32: (circular.near_cos32, circular.NEAR_32),
        dtypes.float64: (circular.near_cos, circular.NEAR),
    }

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return -sin(x)


def cos(x: Operand, /) -> Tensor:
    """The cosine, of radians."""
    return apply(Cos(), x)


class Tan(Analytic):
    keeps = Keep.RESULT
    numpy = np.tan
    scalar = real_or_complex(circular.tan, complexes.tan)
    usual = {dtypes.float32: (circular.near_tan32, circular.NEAR_32)}

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return 1 + mt.square(out)


def tan(x: Operand, /) -> Tensor:
    """The tangent, of radians."""
    return apply(Tan(), x)


class Asin(Analytic):
    numpy = np.arcsin
    scalar = real_or_complex(circular.asin, complexes.asin)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.rsqrt((1 - x) * (1 + x))


def asin(x: Operand, /) -> Tensor:
    """The inverse sine."""
    return apply(Asin(), x)


class Acos(Analytic):
    numpy = np.arccos
    scalar = real_or_complex(circular.acos, complexes.acos)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return -mt.rsqrt((1 - x) * (1 + x))


def acos(x: Operand, /) -> Tensor:
    """The inverse cosine."""
    return apply(Acos(), x)


class Atan(Inverse):
    numpy = np.arctan
    scalar = real_or_complex(circular.atan, complexes.atan)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return 1 + mt.square(x)


def atan(x: Operand, /) -> Tensor:
    """The inverse tangent."""
    return apply(Atan(), x)


class Sinh(Analytic):
    numpy = np.sinh
    scalar = real_or_complex(circular.sinh, complexes.sinh)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return cosh(x)


def sinh(x: Operand, /) -> Tensor:
    """The hyperbolic sine."""
    return apply(Sinh(), x)


class Cosh(Analytic):
    numpy = np.cosh
    scalar = real_or_complex(circular.cosh, complexes.cosh)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return sinh(x)


def cosh(x: Operand, /) -> Tensor:
    """The hyperbolic cosine."""
    return apply(Cosh(), x)


class Tanh(Analytic):
    keeps = Keep.RESULT
    numpy = np.tanh
    scalar = real_or_complex(scalar_math.tanh, complexes.tanh)
    scalar_slope = staticmethod(lambda out: 1.0 - out * out)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return 1 - mt.square(out)


_TANH = Tanh()


def tanh(x: Operand, /) -> Tensor:
    """The hyperbolic tangent."""
    return apply(_TANH, x)


class Asinh(Analytic):
    numpy = np.arcsinh
    scalar = real_or_complex(math.asinh, complexes.asinh)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        if x.dtype in dtypes.COMPLEX:
            return mt.rsqrt(1 + mt.square(x))
        return mt.reciprocal(hypot(x, 1))


def asinh(x: Operand, /) -> Tensor:
    """The inverse hyperbolic sine."""
    return apply(Asinh(), x)


class Acosh(Analytic):
    numpy = np.arccosh
    scalar = real_or_complex(math.acosh, complexes.acosh)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.rsqrt(x - 1) * mt.rsqrt(x + 1)


def acosh(x: Operand, /) -> Tensor:
    """The inverse hyperbolic cosine."""
    return apply(Acosh(), x)


class Atanh(Inverse):
    numpy = np.arctanh
    scalar = real_or_complex(circular.atanh, complexes.atanh)

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        return (1 - x) * (1 + x)


def atanh(x: Operand, /) -> Tensor:
    """The inverse hyperbolic tangent."""
    return apply(Atanh(), x)


class Atan2(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    numpy = np.arctan2
    scalar = staticmethod(circular.atan2)

    def vjp(self, grad: Tensor, out: Tensor, y: Tensor, x: Tensor) -> Gradients:
        radius = nonzero_divisor(hypot(y, x))
        return lambda: grad * (x / radius / radius), lambda: -grad * (y / radius / radius)


def atan2(x1: Operand, x2: Operand, /) -> Tensor:
    """The angle of the point (x2, x1), from -π to π."""
    return apply(Atan2(), x1, x2)


class Hypot(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    keeps = Keep.OPERANDS | Keep.RESULT
    numpy = np.hypot
    scalar = circular.hypot

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        radius = nonzero_divisor(out)
        return lambda: grad * (x / radius), lambda: grad * (y / radius)


def hypot(x1: Operand, x2: Operand, /) -> Tensor:
    """sqrt(x1² + x2²), without overflow. Its gradient at the origin is 0."""
    return apply(Hypot(), x1, x2)

"""Arithmetic. Integers wrap on overflow, and dividing one by zero gives 0."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, Stepwise, conjugate, widened
from minitensor.scalar_math import Scalar, by_type, complexes, reals


class Add(Elementwise):
    keeps = Keep.NOTHING
    wide_scalars = True
    numpy = np.add

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return x + y

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return grad, grad


_ADD = Add()


def add(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 + x2.

    >>> mt.add(mt.tensor([1, 2]), 0.5)
    tensor([1.5, 2.5], shape=(2,), dtype=float32)
    """
    return apply(_ADD, x1, x2)


class Subtract(Elementwise):
    accepts = dtypes.NUMERIC
    keeps = Keep.NOTHING
    wide_scalars = True
    numpy = np.subtract

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return x - y

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return grad, lambda: -grad


_SUBTRACT = Subtract()


def subtract(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 - x2."""
    return apply(_SUBTRACT, x1, x2)


class Multiply(Elementwise):
    keeps = Keep.OTHERS
    wide_scalars = True
    numpy = np.multiply

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return x * y

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: grad * conjugate(y), lambda: grad * conjugate(x)


_MULTIPLY = Multiply()


def multiply(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 * x2."""
    return apply(_MULTIPLY, x1, x2)


class Divide(Elementwise):
    promote = Promote.TO_FLOAT
    wide_scalars = True
    numpy = np.divide
    scalar = by_type(real=lambda x, y: x / y, complex=complexes.divide)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        y = widened(y)[0]  # or x / y might overflow half precision on the way
        share = grad / conjugate(y)
        return share, lambda: -share * conjugate(x / y)


_DIVIDE = Divide()


def divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 / x2. Integers give float32."""
    return apply(_DIVIDE, x1, x2)


def _floor_divide_signed(x: Scalar, y: Scalar) -> Scalar:
    return 0 if y == 0 else -np.int64(x) if y == -1 else x // y  # the smallest over -1 would trap


def _floor_divide_real(x: Scalar, y: Scalar) -> Scalar:
    if y == 0.0 or math.isinf(x) or math.isinf(y):
        return x / y
    rest = reals.fmod(x, y)
    whole = np.rint((x - rest) / y)  # exact where floor(x / y) would be rounded first
    return math.copysign(whole - 1.0 if rest and (rest < 0.0) != (y < 0.0) else whole, x / y)


class FloorDivide(Stepwise):
    accepts = dtypes.INTEGER | dtypes.REAL
    scalar = by_type(
        signed=_floor_divide_signed,
        unsigned=lambda x, y: x // y if y else y,
        real=_floor_divide_real,
    )

    def numpy(self, x: Array, y: Array) -> Array:
        result: Array = x // y
        return np.where(np.isinf(x) | np.isinf(y), x / y, result) if x.dtype.kind == "f" else result


def floor_divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 // x2, which rounds down. With an infinite operand it is x1 / x2."""
    return apply(FloorDivide(), x1, x2)


def _remainder_real(x: Scalar, y: Scalar) -> Scalar:
    rest = reals.fmod(x, y)
    if rest == 0.0:
        return math.copysign(0.0, y)
    return rest + y if (rest < 0.0) != (y < 0.0) else rest


class Remainder(Elementwise):
    accepts = dtypes.INTEGER | dtypes.REAL
    numpy = np.remainder
    scalar = by_type(
        signed=lambda x, y: 0 if y == 0 or y == -1 else x % y,
        unsigned=lambda x, y: x % y if y else y,
        real=_remainder_real,
    )

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return grad, lambda: -grad * (x // y)


def remainder(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 % x2, which has the sign of x2."""
    return apply(Remainder(), x1, x2)


def _integer_power(x: Scalar, y: Scalar) -> Scalar:
    if y < 0 and x != 1 and x != -1:
        return np.uint64(0)
    one = np.uint64(1)
    result, square, n = one, np.uint64(x), np.uint64(y)
    while n:
        result = result * square if n & one else result
        square, n = square * square, n >> one
    return result


class Pow(Elementwise):
    accepts = dtypes.NUMERIC
    keeps = Keep.OPERANDS | Keep.RESULT
    wide_scalars = True
    numpy_serves = dtypes.INTEGER | dtypes.REAL
    scalar = by_type(
        integer=_integer_power,
        real=math.pow,
        complex=lambda z, w: complexes.power(np.complex128(z), np.complex128(w)),
    )

    def formula(self, dtype: DType) -> Any:
        is_narrow = dtypes.compute_dtype(dtype) is dtypes.float32
        return reals.narrow_power if is_narrow else super().formula(dtype)

    def numpy(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "f":  # np.power takes a root for 0.5, which is wrong at -0 and -inf
            return np.asarray(np.float_power(x, y))
        powers = x ** np.where(y < 0, y & 1, y)
        return np.where((y < 0) & (abs(x) != 1), 0, powers)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        # The masks take the limits at a base of 0, where the formulas would give 0 * inf.
        return (
            lambda: grad * conjugate(y * x ** mt.where((x == 0) & (y == 0), 0, y - 1)),
            lambda: grad * conjugate(out * mt.log(mt.where((x == 0) & (y.real >= 0), 1, x))),
        )


def _cube(x: Scalar) -> Scalar:
    return x * x * x


def _root(x: Scalar) -> Scalar:
    """Unlike the square root, a power of -0 or of -inf is positive."""
    return math.sqrt(math.inf if x == -math.inf else x + 0.0)


# The exponents that have a formula of their own, which is many times faster.
_POWERS: dict[float, Callable[[Scalar], Scalar]] = {
    3: _cube,
    0.5: _root,
    -0.5: lambda x: 1.0 / _root(x),
    -1: lambda x: 1.0 / x,
    -1.5: lambda x: _cube(1.0 / _root(x)),
    -2: lambda x: (1.0 / x) * (1.0 / x),
    -3: lambda x: _cube(1.0 / x),
}


class FixedPower(Elementwise):
    exponent: float

    name = "pow"

    def formula(self, dtype: DType) -> Any:
        return _POWERS[self.exponent]

    def numpy(self, x: Array) -> Array:
        return np.asarray(np.float_power(x, self.exponent))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * (self.exponent * pow(widened(x)[0], self.exponent - 1)),)


def pow(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 ** x2. An integer to a negative power is truncated, so mostly 0."""
    if type(x2) in (int, float) and isinstance(x1, Tensor) and x1._spec.dtype in dtypes.REAL:
        if x2 == 2:
            return square(x1)
        if x2 in _POWERS:
            return apply(FixedPower(cast("float", x2)), x1)
    return apply(Pow(), x1, x2)


class Negative(Elementwise):
    accepts = dtypes.NUMERIC
    keeps = Keep.NOTHING
    numpy = np.negative
    scalar = by_type(complex=lambda z: complex(-z.real, -z.imag), other=lambda x: -x)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (-grad,)


_NEGATIVE = Negative()


def negative(x: Operand, /) -> Tensor:
    """-x."""
    return apply(_NEGATIVE, x)


def positive(x: Tensor, /) -> Tensor:
    """+x: a copy."""
    return mt.asarray(x, copy=True)


class Square(Elementwise):
    accepts = dtypes.NUMERIC
    numpy = np.square

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return x * x

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * conjugate(x) * 2,)


_SQUARE = Square()


def square(x: Operand, /) -> Tensor:
    """x * x."""
    return apply(_SQUARE, x)


class Reciprocal(Analytic):
    keeps = Keep.RESULT
    numpy = np.reciprocal
    scalar = by_type(real=lambda x: 1.0 / x, complex=lambda z: complexes.divide(1 + 0j, z))

    def scaled(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
        return -grad * conjugate(out) * conjugate(out)


def reciprocal(x: Operand, /) -> Tensor:
    """1 / x."""
    return apply(Reciprocal(), x)

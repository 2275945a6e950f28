"""Complex numbers from their parts, and the arithmetic that the array API standard lacks."""

from __future__ import annotations

import builtins
import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Stepwise, conjugate, nonzero_divisor, widened
from minitensor.ops.parts import RealValued
from minitensor.scalar_math import Scalar, by_type, circular, reals
from minitensor.scalar_math.primitives import bits_of


class Complex(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    keeps = Keep.NOTHING

    @staticmethod
    def scalar(real: Scalar, imag: Scalar) -> Scalar:
        return builtins.complex(real, imag)

    def numpy_into(self, real: Array, imag: Array, out: Array) -> None:
        out.real, out.imag = real, imag

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.complex_dtype(dtype)

    def vjp(self, grad: Tensor, out: Tensor, real: Tensor, imag: Tensor) -> Gradients:
        return lambda: mt.real(grad), lambda: mt.imag(grad)


def complex(real: Operand, imag: Operand, /) -> Tensor:
    """Complex numbers with these parts. Unlike `real + 1j * imag`, it keeps infinities apart.

    >>> mt.complex(mt.tensor([1.0, 2.0]), 3.0)
    tensor([1.+3.j, 2.+3.j], shape=(2,), dtype=complex64)
    """
    return apply(Complex(), real, imag)


class Polar(Complex):
    keeps = Keep.OPERANDS

    @staticmethod
    def scalar(size: Scalar, angle: Scalar) -> Scalar:
        return builtins.complex(size * circular.cos(angle), size * circular.sin(angle))

    def numpy_into(self, size: Array, angle: Array, out: Array) -> None:
        angle = angle.astype(np.float64)
        out.real, out.imag = size * np.cos(angle), size * np.sin(angle)

    def vjp(self, grad: Tensor, out: Tensor, size: Tensor, angle: Tensor) -> Gradients:
        turned = grad * polar(1, -angle)
        return lambda: mt.real(turned), lambda: size * mt.imag(turned)


def polar(abs: Operand, angle: Operand, /) -> Tensor:
    """Complex numbers with these sizes and angles: abs * exp(i angle).

    >>> mt.polar(mt.tensor([2.0]), 0.0)
    tensor([2.+0.j], shape=(1,), dtype=complex64)
    """
    return apply(Polar(), abs, angle)


class Angle(RealValued):
    promote = Promote.TO_FLOAT
    numpy = staticmethod(np.angle)
    scalar = by_type(
        real=lambda x: x if x != x else math.pi if bits_of(x) < 0 else 0.0,
        complex=lambda z: circular.atan2(z.imag, z.real),
    )

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        if x.dtype not in dtypes.COMPLEX:
            return (mt.zeros_like(grad),)
        size = nonzero_divisor(mt.abs(x))
        return (complex(-mt.imag(x) / size, mt.real(x) / size) * (grad / size),)


def angle(x: Operand, /) -> Tensor:
    """The angle of each complex number, from -π to π. A negative real number's is π.

    >>> mt.angle(mt.tensor([1j, 1])) / mt.pi
    tensor([0.5, 0. ], shape=(2,), dtype=float32)
    """
    return apply(Angle(), x)


class Lerp(Elementwise):
    promote = Promote.TO_FLOAT
    wide_scalars = True

    @staticmethod
    def scalar(start: Scalar, end: Scalar, weight: Scalar) -> Scalar:
        gap, rest = end - start, 1.0 - weight
        # From the nearer end, so that both are exact.
        near = start + weight * gap if abs(weight) < 0.5 else end - rest * gap
        far = start if weight == 0.0 else end if rest == 0.0 else start * rest + end * weight
        return near if gap - gap == 0.0 else far

    def numpy(self, start: Array, end: Array, weight: Array) -> Any:
        gap, rest = end - start, 1 - weight
        near = np.where(abs(weight) < 0.5, start + weight * gap, end - rest * gap)
        if np.isfinite(gap).all():
            return near
        far = np.where(weight == 0, start, np.where(rest == 0, end, start * rest + end * weight))
        return np.where(np.isfinite(gap), near, far)

    def vjp(
        self, grad: Tensor, out: Tensor, start: Tensor, end: Tensor, weight: Tensor
    ) -> Gradients:
        return (
            lambda: grad * conjugate(1 - widened(weight)[0]),
            lambda: grad * conjugate(weight),
            lambda: grad * conjugate(widened(end)[0] - start),
        )


def lerp(start: Operand, end: Operand, /, weight: Operand) -> Tensor:
    """start + weight * (end - start). It is exact at the weights 0 and 1, and does not overflow.

    >>> mt.lerp(mt.tensor([0.0, 10.0]), 20.0, 0.25)
    tensor([ 5. , 12.5], shape=(2,), dtype=float32)
    """
    return apply(Lerp(), start, end, weight)


def _fmod_signed(x: Scalar, y: Scalar) -> Scalar:
    rest = 0 if y == 0 or y == -1 else x % y  # the smallest over -1 would trap
    return rest - y if rest and (x < 0) != (y < 0) else rest


class FmodSlope(Stepwise):
    """-trunc(x / y), which is exact where x / y would be rounded first."""

    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return np.rint(((0.0 if math.isinf(x) else reals.fmod(x, y)) - x) / y)

    def numpy(self, x: Array, y: Array) -> Any:
        return np.rint((np.where(np.isinf(x), 0, np.fmod(x, y)) - x) / y)


class Fmod(Elementwise):
    accepts = dtypes.INTEGER | dtypes.REAL
    numpy = np.fmod
    scalar = by_type(signed=_fmod_signed, unsigned=lambda x, y: x % y if y else y, real=reals.fmod)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return grad, lambda: grad * apply(FmodSlope(), widened(x)[0], y)


def fmod(x1: Operand, x2: Operand, /) -> Tensor:
    """The remainder of x1 / x2 that has the sign of x1, as in C.

    >>> mt.fmod(mt.tensor([-7, 7]), 3)
    tensor([-1,  1], shape=(2,), dtype=int64)
    """
    return apply(Fmod(), x1, x2)


_size = by_type(signed=lambda x: np.uint64(abs(np.int64(x))), unsigned=lambda x: np.uint64(x))


class Gcd(Elementwise):
    accepts = dtypes.INTEGER
    numpy = np.gcd

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        a, b = _size(x), _size(y)
        while b:
            a, b = b, a % b
        return a


def gcd(x1: Operand, x2: Operand, /) -> Tensor:
    """The greatest common divisor of integers.

    >>> mt.gcd(mt.tensor([12, -9, 0]), 6)
    tensor([6, 3, 6], shape=(3,), dtype=int64)
    """
    return apply(Gcd(), x1, x2)


def lcm(x1: Operand, x2: Operand, /) -> Tensor:
    """The least common multiple of integers.

    >>> mt.lcm(mt.tensor([4, -9, 0]), 6)
    tensor([12, 18,  0], shape=(3,), dtype=int64)
    """
    return mt.abs(mt.floor_divide(x1, gcd(x1, x2)) * x2)

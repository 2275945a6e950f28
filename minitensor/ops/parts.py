"""Rounding, and the sign and parts of a number."""

from __future__ import annotations

import builtins
import math

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep, View
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Stepwise, conjugate, nonzero_divisor
from minitensor.scalar_math import Scalar, by_type, complexes, identity


class Floor(Stepwise):
    accepts = dtypes.ORDERED
    numpy = np.floor
    scalar = by_type(real=np.floor, other=identity)


def floor(x: Operand, /) -> Tensor:
    """The largest integer that is not above x, in the same dtype."""
    return apply(Floor(), x)


class Ceil(Stepwise):
    accepts = dtypes.ORDERED
    numpy = np.ceil
    scalar = by_type(real=np.ceil, other=identity)


def ceil(x: Operand, /) -> Tensor:
    """The smallest integer that is not below x, in the same dtype."""
    return apply(Ceil(), x)


class Trunc(Stepwise):
    accepts = dtypes.ORDERED
    numpy = np.trunc
    scalar = by_type(real=np.trunc, other=identity)


def trunc(x: Operand, /) -> Tensor:
    """x without its fraction, in the same dtype."""
    return apply(Trunc(), x)


class Round(Stepwise):
    accepts = dtypes.NUMERIC
    scalar = by_type(
        real=np.rint, complex=lambda z: complex(np.rint(z.real), np.rint(z.imag)), other=identity
    )

    def numpy(self, x: Array) -> Array:
        return np.round(x)


def round(x: Operand, /) -> Tensor:
    """The nearest integer, in the same dtype. Halves go to the even neighbour."""
    return apply(Round(), x)


class Sign(Elementwise):
    accepts = dtypes.NUMERIC
    numpy = np.sign
    numpy_serves = dtypes.ORDERED
    scalar = by_type(
        integer=lambda x: np.int8(x > 0) - np.int8(x < 0),
        real=lambda x: 1.0 if x > 0.0 else -1.0 if x < 0.0 else 0.0 if x == 0.0 else x,
        complex=lambda z: complexes.sign(np.complex128(z)),
    )

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        if x.dtype not in dtypes.COMPLEX:
            return (mt.zeros_like(grad),)
        unit = sign(x)  # only a step around the circle changes it
        return (1j * unit * imag(conj(unit) * grad) / nonzero_divisor(abs(x)),)


def sign(x: Operand, /) -> Tensor:
    """x / |x|, and 0 at 0."""
    return apply(Sign(), x)


class PlainSign(Stepwise):
    """Sign, but 0 for NaN."""

    name = "sign"
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return 1.0 if x > 0.0 else -1.0 if x < 0.0 else 0.0

    def numpy(self, x: Array) -> Array:
        return np.asarray(np.subtract(x > 0, x < 0, dtype=x.dtype))


class RealValued(Elementwise):
    """An op that gives a real result for a complex operand."""

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.real_dtype(dtype)


class Abs(RealValued):
    numpy = np.absolute
    scalar = by_type(
        signed=builtins.abs,
        real=builtins.abs,
        complex=lambda z: math.hypot(z.real, z.imag),
        other=identity,
    )

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * sign(x),)


def abs(x: Operand, /) -> Tensor:
    """The absolute value, which is real. Its gradient at 0 is 0."""
    return apply(Abs(), x)


class Real(RealValued):
    keeps = Keep.NOTHING
    numpy = staticmethod(np.real)
    scalar = by_type(complex=lambda z: z.real, other=identity)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad,)


def real(x: Operand, /) -> Tensor:
    """A copy of the real parts."""
    return apply(Real(), x)


class Imag(RealValued):
    keeps = Keep.NOTHING
    numpy = staticmethod(np.imag)
    scalar = by_type(complex=lambda z: z.imag, other=lambda x: 0)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * 1j,)


def imag(x: Operand, /) -> Tensor:
    """A copy of the imaginary parts; zeros for a real tensor."""
    return apply(Imag(), x)


class Component(View):
    """The real or the imaginary parts of complex numbers, where they lie. It is read-only."""

    is_imaginary: bool

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.real_dtype(dtype)

    def view(self, array: Array) -> Array:
        parts = array.imag if self.is_imaginary else array.real
        parts.setflags(write=False)
        return parts

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * 1j if self.is_imaginary else grad,)


class Conj(Elementwise):
    accepts = dtypes.NUMERIC
    keeps = Keep.NOTHING
    numpy = np.conjugate
    scalar = by_type(complex=lambda z: complex(z.real, -z.imag), other=identity)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (conjugate(grad),)


def conj(x: Operand, /) -> Tensor:
    """The complex conjugate."""
    return apply(Conj(), x)

"""Ops on the representation of floating-point numbers."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

import minitensor as mt
from minitensor import scalar_math
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_many
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError
from minitensor.core.op import Elementwise, Gradients, Keep, Transform
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Predicate
from minitensor.scalar_math import Scalar, by_type, halves
from minitensor.scalar_math.primitives import bits_of, float32_from_bits, float64_from_bits


class Isnan(Predicate):
    numpy = np.isnan
    scalar = by_type(complex=lambda z: z.real != z.real or z.imag != z.imag, other=lambda x: x != x)


def isnan(x: Operand, /) -> Tensor:
    """Where a value, or either part of it, is NaN."""
    return apply(Isnan(), x)


class Isinf(Predicate):
    numpy = np.isinf
    scalar = by_type(
        real=math.isinf,
        complex=lambda z: math.isinf(z.real) or math.isinf(z.imag),
        other=lambda x: False,
    )


def isinf(x: Operand, /) -> Tensor:
    """Where a value, or either part of it, is infinite."""
    return apply(Isinf(), x)


class Isfinite(Predicate):
    numpy = np.isfinite
    scalar = by_type(
        real=math.isfinite,
        complex=lambda z: math.isfinite(z.real) and math.isfinite(z.imag),
        other=lambda x: True,
    )


def isfinite(x: Operand, /) -> Tensor:
    """Where a value is neither infinite nor NaN."""
    return apply(Isfinite(), x)


class Signbit(Predicate):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    numpy = np.signbit

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        return bits_of(x) < 0


def signbit(x: Operand, /) -> Tensor:
    """Where the sign bit is set, which it is for -0.0 too."""
    return apply(Signbit(), x)


class Copysign(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    numpy = np.copysign
    scalar = math.copysign

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: grad * mt.sign(x) * copysign(1, y.detach()), lambda: mt.zeros_like(y)


def copysign(x1: Operand, x2: Operand, /) -> Tensor:
    """The size of x1 with the sign of x2."""
    return apply(Copysign(), x1, x2)


@functools.cache
def _next_after(dtype: DType) -> Scalar:
    to_bits, from_bits = {
        dtypes.float16: (halves.to_float16, halves.from_float16),
        dtypes.bfloat16: (halves.to_bfloat16, halves.from_bfloat16),
        dtypes.float32: (bits_of, float32_from_bits),
        dtypes.float64: (bits_of, float64_from_bits),
    }[dtype]

    def next_after(x: Scalar, y: Scalar) -> Scalar:
        if x != x or y != y or x == y:
            return x + y if x != y else y
        if x == 0.0:
            return math.copysign(from_bits(1), y)
        return from_bits(to_bits(x) + (1 if (y > x) == (x > 0.0) else -1))

    return next_after


class Nextafter(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    keeps = Keep.NOTHING
    numpy = np.nextafter
    numpy_serves = dtypes.REAL - dtypes.HALF

    def formula(self, dtype: DType) -> Scalar:
        return _next_after(dtype)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return grad, lambda: mt.zeros_like(y)


def nextafter(x1: Operand, x2: Operand, /) -> Tensor:
    """The next value of the dtype after x1, in the direction of x2."""
    return apply(Nextafter(), x1, x2)


class Ldexp(Elementwise):
    promote = Promote.TO_FLOAT
    transforms = (Transform.CAST, Transform.NONE)  # the exponent takes no part in promotion
    keeps = Keep.OTHERS
    scalar = by_type(
        real=scalar_math.ldexp,
        complex=lambda z, n: complex(scalar_math.ldexp(z.real, n), scalar_math.ldexp(z.imag, n)),
    )

    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]:
        if operands[1].dtype not in dtypes.INTEGER:
            raise DTypeError(
                f"the exponent must be an integer, not {operands[1].dtype}; "
                "for other powers of two use x * 2.0**exponent"
            )
        return super().infer(dtype, *operands)

    def numpy(self, x: Array, exponent: Array) -> Array:
        n = np.clip(exponent.astype(np.float64), -2200, 2200).astype(np.int32)
        result = np.asarray(np.ldexp(x.real.astype(np.float64), n))
        if x.dtype.kind == "c":
            result = result.astype(np.complex128)
            result.imag = np.ldexp(x.imag.astype(np.float64), n)
        return result

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, exponent: Tensor) -> Gradients:
        return ldexp(grad, exponent), None


def ldexp(x: Operand, exponent: Tensor | Array | int) -> Tensor:
    """x * 2**exponent, exactly, with no overflow on the way. The exponent must be an integer.

    >>> mt.ldexp(mt.tensor([2.0**-140]), 143)
    tensor([8.], shape=(1,), dtype=float32)
    """
    if isinstance(exponent, int | np.integer) and not isinstance(exponent, bool):
        exponent = max(-(2**31), min(int(exponent), 2**31))
    return apply(Ldexp(), x, exponent)


class Frexp(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL
    keeps = Keep.RESULT
    scalar = staticmethod(scalar_math.frexp)

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, Spec]:
        return dense(operands[0].shape, dtype), dense(operands[0].shape, dtypes.int32)

    def numpy(self, x: Array) -> tuple[Array, Array]:
        mantissa, exponent = np.frexp(x)
        return mantissa, np.where(np.isfinite(x), exponent, 0)

    def vjp(self, grad: tuple[Tensor, None], out: tuple[Tensor, Tensor], x: Tensor) -> Gradients:
        return (ldexp(grad[0], -out[1]),)


class FrexpResult(NamedTuple):
    """The parts of a float."""

    mantissa: Tensor
    exponent: Tensor


def frexp(x: Operand, /) -> FrexpResult:
    """The inverse of `ldexp`: a mantissa of size in [0.5, 1), and an int32 exponent."""
    return FrexpResult(*apply_many(Frexp(), x))

"""Comparisons, and logical and bitwise ops."""

from __future__ import annotations

import math
import operator

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.op import Elementwise
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Predicate, cast
from minitensor.scalar_math import Scalar, by_type


def _compare(op: Predicate, x1: Operand, x2: Operand) -> Tensor:
    try:
        return apply(op, x1, x2)
    except OverflowError:
        if not any(isinstance(x, Tensor | np.ndarray) for x in (x1, x2)):
            raise
    # An integer beyond the dtype's range compares with every finite element as an infinity does.
    first, second = [
        (math.inf if x > 0 else -math.inf) if isinstance(x, int | np.integer) else x
        for x in (x1, x2)
    ]
    return apply(op, first, second)


class Equal(Predicate):
    numpy = np.equal
    scalar = operator.eq


def equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 == x2."""
    return _compare(Equal(), x1, x2)


class NotEqual(Predicate):
    numpy = np.not_equal
    scalar = operator.ne


def not_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 != x2."""
    return _compare(NotEqual(), x1, x2)


class Less(Predicate):
    accepts = dtypes.ORDERED
    numpy = np.less
    scalar = operator.lt


def less(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 < x2."""
    return _compare(Less(), x1, x2)


class LessEqual(Predicate):
    accepts = dtypes.ORDERED
    numpy = np.less_equal
    scalar = operator.le


def less_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 <= x2."""
    return _compare(LessEqual(), x1, x2)


class Greater(Predicate):
    accepts = dtypes.ORDERED
    numpy = np.greater
    scalar = operator.gt


def greater(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 > x2."""
    return _compare(Greater(), x1, x2)


class GreaterEqual(Predicate):
    accepts = dtypes.ORDERED
    numpy = np.greater_equal
    scalar = operator.ge


def greater_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 >= x2."""
    return _compare(GreaterEqual(), x1, x2)


class BitwiseAnd(Elementwise):
    accepts = dtypes.BOOL | dtypes.INTEGER
    numpy = np.bitwise_and
    scalar = operator.and_


def bitwise_and(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 & x2, of integers or booleans."""
    return apply(BitwiseAnd(), x1, x2)


class BitwiseOr(Elementwise):
    accepts = dtypes.BOOL | dtypes.INTEGER
    numpy = np.bitwise_or
    scalar = operator.or_


def bitwise_or(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 | x2, of integers or booleans."""
    return apply(BitwiseOr(), x1, x2)


class BitwiseXor(Elementwise):
    accepts = dtypes.BOOL | dtypes.INTEGER
    numpy = np.bitwise_xor
    scalar = operator.xor


def bitwise_xor(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 ^ x2, of integers or booleans."""
    return apply(BitwiseXor(), x1, x2)


class BitwiseInvert(Elementwise):
    accepts = dtypes.BOOL | dtypes.INTEGER
    numpy = np.invert
    scalar = by_type(boolean=lambda x: not x, integer=lambda x: ~x)


def bitwise_invert(x: Operand, /) -> Tensor:
    """~x, of integers or booleans."""
    return apply(BitwiseInvert(), x)


class BitwiseLeftShift(Elementwise):
    accepts = dtypes.INTEGER
    numpy = np.left_shift

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return np.int64(x) << np.int64(y) if 0 <= y < 64 else 0


def bitwise_left_shift(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 << x2. A shift that is negative, or as wide as the dtype, shifts every bit out."""
    return apply(BitwiseLeftShift(), x1, x2)


class BitwiseRightShift(Elementwise):
    accepts = dtypes.INTEGER
    numpy = np.right_shift
    scalar = by_type(
        signed=lambda x, y: np.int64(x) >> (y if 0 <= y < 64 else 63),
        unsigned=lambda x, y: np.uint64(x) >> np.uint64(y) if y < 64 else np.uint64(0),
    )


def bitwise_right_shift(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 >> x2, keeping the sign. A negative or too wide shift shifts every bit out."""
    return apply(BitwiseRightShift(), x1, x2)


def _truth(name: str, x: Operand) -> Tensor:
    return cast(as_tensor(name, x), dtypes.bool_)


def logical_and(x1: Operand, x2: Operand, /) -> Tensor:
    """Where both operands are true, or not zero."""
    return bitwise_and(_truth("logical_and", x1), _truth("logical_and", x2))


def logical_or(x1: Operand, x2: Operand, /) -> Tensor:
    """Where either operand is true, or not zero."""
    return bitwise_or(_truth("logical_or", x1), _truth("logical_or", x2))


def logical_xor(x1: Operand, x2: Operand, /) -> Tensor:
    """Where just one operand is true, or not zero."""
    return bitwise_xor(_truth("logical_xor", x1), _truth("logical_xor", x2))


def logical_not(x: Operand, /) -> Tensor:
    """Where `x` is false, or zero."""
    return bitwise_invert(_truth("logical_not", x))


def _in_double(x: Operand) -> Tensor:
    wide = mt.result_type(x, dtypes.float64)
    return mt.asarray(x.detach() if isinstance(x, Tensor) else x, dtype=wide)


def _close(
    name: str, x1: Operand, x2: Operand, rtol: float, atol: float, equal_nan: bool
) -> Tensor:
    if not (rtol >= 0 and atol >= 0):
        raise ValueError(f"{name}: tolerances must not be negative, got {rtol} and {atol}")
    same = equal(x1, x2)
    a, b = (_in_double(x) for x in (x1, x2))
    if all(isinstance(x, Tensor) and x.dtype in dtypes.INTEGER for x in (x1, x2)):
        # Exactly, since large neighbours round to one float64.
        high, low = (cast(choose(x1, x2), dtypes.uint64) for choose in (mt.maximum, mt.minimum))
        gap = cast(high - low, dtypes.float64)
    else:
        gap = mt.abs(mt.subtract(a, b))
    close = same | (mt.isfinite(gap) & (gap <= atol + rtol * mt.abs(b)))
    return close | (mt.isnan(a) & mt.isnan(b)) if equal_nan else close


def isclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Where |x1 - x2| <= atol + rtol * |x2|. An infinity is close only to itself.

    >>> mt.isclose(mt.tensor([1.000001, 1.1]), 1.0)
    tensor([ True, False], shape=(2,), dtype=bool)
    """
    return _close("isclose", x1, x2, rtol, atol, equal_nan)


def allclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(mt.all(_close("allclose", x1, x2, rtol, atol, equal_nan)))

"""What formulas are written with, beyond Python's arithmetic and `math`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

# One number, of whatever type the kernel is being compiled for.
Scalar: TypeAlias = Any


class by_type:
    """A formula with a case for each type of its first argument. The narrowest case is used.

    The cases are `boolean`, `signed`, `unsigned`, `integer`, `float32`, `float64`, `real`,
    `complex` and `other`.
    """

    cases: dict[str, Callable[..., Scalar]]

    def __init__(self, **cases: Callable[..., Scalar]) -> None:
        self.cases = cases

    def case(self, dtype: np.dtype[Any]) -> str:
        """The name of the case that serves a type."""
        for name in (dtype.name, *_FAMILIES[dtype.kind], "other"):
            if name in self.cases:
                return name
        raise TypeError(f"the formula has no case for {dtype}")

    def __call__(self, x: Scalar, *rest: Scalar) -> Scalar:
        return self.cases[self.case(np.asarray(x).dtype)](x, *rest)


_FAMILIES = {
    "b": ("boolean",),
    "i": ("signed", "integer"),
    "u": ("unsigned", "integer"),
    "f": ("real",),
    "c": ("complex",),
}


def muladd(a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    """a * b + c, as one instruction with one rounding where the processor has it."""
    return a * b + c


def exact_muladd(a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    """The same for float64, with one rounding on any processor."""
    if not np.isfinite([a, b, c]).all():
        return a * b + c
    (m, p), (n, q), (k, r) = (float(x).as_integer_ratio() for x in (a, b, c))
    return np.float64((m * n * r + k * p * q) / (p * q * r))


def regrouped_sum(total: Scalar, x: Scalar) -> Scalar:
    """A sum of real numbers that the compiler may regroup, and so vectorise."""
    return total + x


def regrouped_product(product: Scalar, x: Scalar) -> Scalar:
    """The same for a product."""
    return product * x


def larger(a: Scalar, b: Scalar) -> Scalar:
    """The larger of two real numbers, or NaN if either is. A loop of these vectorises."""
    return b if (b > a) | (b != b) else a


def smaller(a: Scalar, b: Scalar) -> Scalar:
    return b if (b < a) | (b != b) else a


def polynomial(x: Scalar, coefficients: tuple[float, ...]) -> Scalar:
    """Horner's rule, highest power first."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = muladd(total, x, coefficient)
    return total


def fitted(single: tuple[float, ...], double: tuple[float, ...]) -> by_type:
    """A polynomial with coefficients for each precision."""
    return by_type(float32=lambda x: polynomial(x, single), float64=lambda x: polynomial(x, double))


def identity(x: Scalar) -> Scalar:
    return x


def bits_of(x: Scalar) -> Scalar:
    """A float's bits, as a signed integer of its width."""
    x = np.asarray(x)[()]  # which may have been a Python float
    return x.view(f"i{x.itemsize}")


def float32_from_bits(bits: Scalar) -> Scalar:
    return np.int64(bits).astype(np.int32).view(np.float32)


def float64_from_bits(bits: Scalar) -> Scalar:
    return np.int64(bits).view(np.float64)


# `float_like(example, x)`: x in the precision of the example.
float_like: by_type = by_type(
    float32=lambda _, x: np.float32(x), float64=lambda _, x: np.float64(x)
)

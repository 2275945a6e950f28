# Made from the source by tools/make_stubs.py.
"""What formulas are written with, beyond Python's arithmetic and `math`."""

from collections.abc import Callable
from typing import Any, TypeAlias
import numpy as np

Scalar: TypeAlias = Any

class by_type:
    """A formula with a case for each type of its first argument. The narrowest case is used.

    The cases are `boolean`, `signed`, `unsigned`, `integer`, `float32`, `float64`, `real`,
    `complex` and `other`.
    """

    cases: dict[str, Callable[..., Scalar]]

    def __init__(self, **cases: Callable[..., Scalar]) -> None: ...
    def case(self, dtype: np.dtype[Any]) -> str:
        """The name of the case that serves a type."""

    def __call__(self, x: Scalar, *rest: Scalar) -> Scalar: ...

def muladd(a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    """a * b + c, as one instruction with one rounding where the processor has it."""

def exact_muladd(a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    """The same for float64, with one rounding on any processor."""

def regrouped_sum(total: Scalar, x: Scalar) -> Scalar:
    """A sum of real numbers that the compiler may regroup, and so vectorise."""

def regrouped_product(product: Scalar, x: Scalar) -> Scalar:
    """The same for a product."""

def larger(a: Scalar, b: Scalar) -> Scalar:
    """The larger of two real numbers, or NaN if either is. A loop of these vectorises."""

def smaller(a: Scalar, b: Scalar) -> Scalar: ...
def polynomial(x: Scalar, coefficients: tuple[float, ...]) -> Scalar:
    """Horner's rule, highest power first."""

def fitted(single: tuple[float, ...], double: tuple[float, ...]) -> by_type:
    """A polynomial with coefficients for each precision."""

def identity(x: Scalar) -> Scalar: ...
def bits_of(x: Scalar) -> Scalar:
    """A float's bits, as a signed integer of its width."""

def float32_from_bits(bits: Scalar) -> Scalar: ...
def float64_from_bits(bits: Scalar) -> Scalar: ...

float_like: by_type = ...

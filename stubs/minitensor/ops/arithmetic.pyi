# Made from the source by tools/make_stubs.py.
"""Arithmetic. Integers wrap on overflow, and dividing one by zero gives 0."""

from collections.abc import Callable
from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, Stepwise
from minitensor.scalar_math import Scalar

class Add(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def add(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 + x2.

    >>> mt.add(mt.tensor([1, 2]), 0.5)
    tensor([1.5, 2.5], shape=(2,), dtype=float32)
    """

class Subtract(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def subtract(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 - x2."""

class Multiply(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def multiply(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 * x2."""

class Divide(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 / x2. Integers give float32."""

def _floor_divide_signed(x: Scalar, y: Scalar) -> Scalar: ...
def _floor_divide_real(x: Scalar, y: Scalar) -> Scalar: ...

class FloorDivide(Stepwise):
    def numpy(self, x: Array, y: Array) -> Array: ...

def floor_divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 // x2, which rounds down. With an infinite operand it is x1 / x2."""

def _remainder_real(x: Scalar, y: Scalar) -> Scalar: ...

class Remainder(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def remainder(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 % x2, which has the sign of x2."""

def _integer_power(x: Scalar, y: Scalar) -> Scalar: ...

class Pow(Elementwise):
    def formula(self, dtype: DType) -> Any: ...
    def numpy(self, x: Array, y: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def _cube(x: Scalar) -> Scalar: ...
def _root(x: Scalar) -> Scalar:
    """Unlike the square root, a power of -0 or of -inf is positive."""

_POWERS: dict[float, Callable[[Scalar], Scalar]] = ...

class FixedPower(Elementwise):
    exponent: float

    def formula(self, dtype: DType) -> Any: ...
    def numpy(self, x: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def pow(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 ** x2. An integer to a negative power is truncated, so mostly 0."""

class Negative(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def negative(x: Operand, /) -> Tensor:
    """-x."""

def positive(x: Tensor, /) -> Tensor:
    """+x: a copy."""

class Square(Elementwise):
    @staticmethod
    def scalar(x: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def square(x: Operand, /) -> Tensor:
    """x * x."""

class Reciprocal(Analytic):
    def scaled(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor: ...

def reciprocal(x: Operand, /) -> Tensor:
    """1 / x."""

# Made from the source by tools/make_stubs.py.
"""Ops on the representation of floating-point numbers."""

from typing import NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Predicate
from minitensor.scalar_math import Scalar

class Isnan(Predicate): ...

def isnan(x: Operand, /) -> Tensor:
    """Where a value, or either part of it, is NaN."""

class Isinf(Predicate): ...

def isinf(x: Operand, /) -> Tensor:
    """Where a value, or either part of it, is infinite."""

class Isfinite(Predicate): ...

def isfinite(x: Operand, /) -> Tensor:
    """Where a value is neither infinite nor NaN."""

class Signbit(Predicate):
    @staticmethod
    def scalar(x: Scalar) -> Scalar: ...

def signbit(x: Operand, /) -> Tensor:
    """Where the sign bit is set, which it is for -0.0 too."""

class Copysign(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def copysign(x1: Operand, x2: Operand, /) -> Tensor:
    """The size of x1 with the sign of x2."""

def _next_after(dtype: DType) -> Scalar: ...

class Nextafter(Elementwise):
    def formula(self, dtype: DType) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def nextafter(x1: Operand, x2: Operand, /) -> Tensor:
    """The next value of the dtype after x1, in the direction of x2."""

class Ldexp(Elementwise):
    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]: ...
    def numpy(self, x: Array, exponent: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, exponent: Tensor) -> Gradients: ...

def ldexp(x: Operand, exponent: Tensor | Array | int) -> Tensor:
    """x * 2**exponent, exactly, with no overflow on the way. The exponent must be an integer.

    >>> mt.ldexp(mt.tensor([2.0**-140]), 143)
    tensor([8.], shape=(1,), dtype=float32)
    """

class Frexp(Elementwise):
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, Spec]: ...
    def numpy(self, x: Array) -> tuple[Array, Array]: ...
    def vjp(
        self, grad: tuple[Tensor, None], out: tuple[Tensor, Tensor], x: Tensor
    ) -> Gradients: ...

class FrexpResult(NamedTuple):
    """The parts of a float."""

    mantissa: Tensor
    exponent: Tensor

def frexp(x: Operand, /) -> FrexpResult:
    """The inverse of `ldexp`: a mantissa of size in [0.5, 1), and an int32 exponent."""

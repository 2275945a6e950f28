# Made from the source by tools/make_stubs.py.
"""Exponentials, logarithms and roots. Integers give float32."""

from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, Inverse
from minitensor.scalar_math import Scalar

class Exp(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def exp(x: Operand, /) -> Tensor:
    """e to the power x."""

class Expm1(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def expm1(x: Operand, /) -> Tensor:
    """exp(x) - 1, accurate for small x."""

class Log(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def log(x: Operand, /) -> Tensor:
    """The natural logarithm."""

class Log1p(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def log1p(x: Operand, /) -> Tensor:
    """log(1 + x), accurate for small x."""

class Log2(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def log2(x: Operand, /) -> Tensor:
    """The logarithm to base 2."""

class Log10(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def log10(x: Operand, /) -> Tensor:
    """The logarithm to base 10."""

class Sqrt(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def sqrt(x: Operand, /) -> Tensor:
    """The square root; for complex numbers, the one with a real part that is not negative."""

class Rsqrt(Analytic):
    def numpy(self, x: Array) -> Array: ...
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def rsqrt(x: Operand, /) -> Tensor:
    """1 / sqrt(x)."""

class Erf(Analytic):
    def numpy(self, x: Array) -> Array: ...
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def erf(x: Operand, /) -> Tensor:
    """The error function."""

class Logaddexp(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def logaddexp(x1: Operand, x2: Operand, /) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow."""

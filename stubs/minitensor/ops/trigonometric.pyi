# Made from the source by tools/make_stubs.py.
"""Circular and hyperbolic functions. Integers give float32."""

from minitensor.core.op import Elementwise, Gradients
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, Inverse

class Sin(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def sin(x: Operand, /) -> Tensor:
    """The sine, of radians."""

class Cos(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def cos(x: Operand, /) -> Tensor:
    """The cosine, of radians."""

class Tan(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def tan(x: Operand, /) -> Tensor:
    """The tangent, of radians."""

class Asin(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def asin(x: Operand, /) -> Tensor:
    """The inverse sine."""

class Acos(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def acos(x: Operand, /) -> Tensor:
    """The inverse cosine."""

class Atan(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def atan(x: Operand, /) -> Tensor:
    """The inverse tangent."""

class Sinh(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def sinh(x: Operand, /) -> Tensor:
    """The hyperbolic sine."""

class Cosh(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def cosh(x: Operand, /) -> Tensor:
    """The hyperbolic cosine."""

class Tanh(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def tanh(x: Operand, /) -> Tensor:
    """The hyperbolic tangent."""

class Asinh(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def asinh(x: Operand, /) -> Tensor:
    """The inverse hyperbolic sine."""

class Acosh(Analytic):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def acosh(x: Operand, /) -> Tensor:
    """The inverse hyperbolic cosine."""

class Atanh(Inverse):
    def run(self, out: Tensor, x: Tensor) -> Tensor: ...

def atanh(x: Operand, /) -> Tensor:
    """The inverse hyperbolic tangent."""

class Atan2(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, y: Tensor, x: Tensor) -> Gradients: ...

def atan2(x1: Operand, x2: Operand, /) -> Tensor:
    """The angle of the point (x2, x1), from -π to π."""

class Hypot(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def hypot(x1: Operand, x2: Operand, /) -> Tensor:
    """sqrt(x1² + x2²), without overflow. Its gradient at the origin is 0."""

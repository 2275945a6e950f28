# Made from the source by tools/make_stubs.py.
"""Rounding, and the sign and parts of a number."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, View
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Stepwise
from minitensor.scalar_math import Scalar

class Floor(Stepwise): ...

def floor(x: Operand, /) -> Tensor:
    """The largest integer that is not above x, in the same dtype."""

class Ceil(Stepwise): ...

def ceil(x: Operand, /) -> Tensor:
    """The smallest integer that is not below x, in the same dtype."""

class Trunc(Stepwise): ...

def trunc(x: Operand, /) -> Tensor:
    """x without its fraction, in the same dtype."""

class Round(Stepwise):
    def numpy(self, x: Array) -> Array: ...

def round(x: Operand, /) -> Tensor:
    """The nearest integer, in the same dtype. Halves go to the even neighbour."""

class Sign(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def sign(x: Operand, /) -> Tensor:
    """x / |x|, and 0 at 0."""

class PlainSign(Stepwise):
    """Sign, but 0 for NaN."""

    @staticmethod
    def scalar(x: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Array: ...

class RealValued(Elementwise):
    """An op that gives a real result for a complex operand."""

    def result_dtype(self, dtype: DType) -> DType: ...

class Abs(RealValued):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def abs(x: Operand, /) -> Tensor:
    """The absolute value, which is real. Its gradient at 0 is 0."""

class Real(RealValued):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def real(x: Operand, /) -> Tensor:
    """A copy of the real parts."""

class Imag(RealValued):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def imag(x: Operand, /) -> Tensor:
    """A copy of the imaginary parts; zeros for a real tensor."""

class Component(View):
    """The real or the imaginary parts of complex numbers, where they lie. It is read-only."""

    is_imaginary: bool

    def result_dtype(self, dtype: DType) -> DType: ...
    def view(self, array: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Conj(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def conj(x: Operand, /) -> Tensor:
    """The complex conjugate."""

# Made from the source by tools/make_stubs.py.
"""Complex numbers from their parts, and the arithmetic that the array API standard lacks."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Stepwise
from minitensor.ops.parts import RealValued
from minitensor.scalar_math import Scalar

class Complex(Elementwise):
    @staticmethod
    def scalar(real: Scalar, imag: Scalar) -> Scalar: ...
    def numpy_into(self, real: Array, imag: Array, out: Array) -> None: ...
    def result_dtype(self, dtype: DType) -> DType: ...
    def vjp(self, grad: Tensor, out: Tensor, real: Tensor, imag: Tensor) -> Gradients: ...

def complex(real: Operand, imag: Operand, /) -> Tensor:
    """Complex numbers with these parts. Unlike `real + 1j * imag`, it keeps infinities apart.

    >>> mt.complex(mt.tensor([1.0, 2.0]), 3.0)
    tensor([1.+3.j, 2.+3.j], shape=(2,), dtype=complex64)
    """

class Polar(Complex):
    @staticmethod
    def scalar(size: Scalar, angle: Scalar) -> Scalar: ...
    def numpy_into(self, size: Array, angle: Array, out: Array) -> None: ...
    def vjp(self, grad: Tensor, out: Tensor, size: Tensor, angle: Tensor) -> Gradients: ...

def polar(abs: Operand, angle: Operand, /) -> Tensor:
    """Complex numbers with these sizes and angles: abs * exp(i angle).

    >>> mt.polar(mt.tensor([2.0]), 0.0)
    tensor([2.+0.j], shape=(1,), dtype=complex64)
    """

class Angle(RealValued):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def angle(x: Operand, /) -> Tensor:
    """The angle of each complex number, from -π to π. A negative real number's is π.

    >>> mt.angle(mt.tensor([1j, 1])) / mt.pi
    tensor([0.5, 0. ], shape=(2,), dtype=float32)
    """

class Lerp(Elementwise):
    @staticmethod
    def scalar(start: Scalar, end: Scalar, weight: Scalar) -> Scalar: ...
    def numpy(self, start: Array, end: Array, weight: Array) -> Any: ...
    def vjp(
        self, grad: Tensor, out: Tensor, start: Tensor, end: Tensor, weight: Tensor
    ) -> Gradients: ...

def lerp(start: Operand, end: Operand, /, weight: Operand) -> Tensor:
    """start + weight * (end - start). It is exact at the weights 0 and 1, and does not overflow.

    >>> mt.lerp(mt.tensor([0.0, 10.0]), 20.0, 0.25)
    tensor([ 5. , 12.5], shape=(2,), dtype=float32)
    """

def _fmod_signed(x: Scalar, y: Scalar) -> Scalar: ...

class FmodSlope(Stepwise):
    """-trunc(x / y), which is exact where x / y would be rounded first."""

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def numpy(self, x: Array, y: Array) -> Any: ...

class Fmod(Elementwise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def fmod(x1: Operand, x2: Operand, /) -> Tensor:
    """The remainder of x1 / x2 that has the sign of x1, as in C.

    >>> mt.fmod(mt.tensor([-7, 7]), 3)
    tensor([-1,  1], shape=(2,), dtype=int64)
    """

class Gcd(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...

def gcd(x1: Operand, x2: Operand, /) -> Tensor:
    """The greatest common divisor of integers.

    >>> mt.gcd(mt.tensor([12, -9, 0]), 6)
    tensor([6, 3, 6], shape=(3,), dtype=int64)
    """

def lcm(x1: Operand, x2: Operand, /) -> Tensor:
    """The least common multiple of integers.

    >>> mt.lcm(mt.tensor([4, -9, 0]), 6)
    tensor([12, 18,  0], shape=(3,), dtype=int64)
    """

# Made from the source by tools/make_stubs.py.
"""The kin of the error function, Bessel functions, and logarithms that probabilities need."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic
from minitensor.scalar_math import Scalar

class Special(Elementwise):
    """A function with one kernel, for float64. Other dtypes go through that, and round once."""

def evaluate(op: Special, *operands: Operand, name: str = "") -> Tensor:
    """A special function of real operands of any dtype."""

class RealFunction(Analytic):
    """A function with a formula for each precision."""

class Erfc(RealFunction):
    def numpy(self, x: Array) -> Array: ...
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def erfc(x: Operand, /) -> Tensor:
    """1 - erf(x), accurate for large x.

    >>> mt.erfc(mt.tensor([0.0, 9.0]))
    tensor([1.0000000e+00, 4.1370317e-37], shape=(2,), dtype=float32)
    """

class Erfcx(Special):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def erfcx(x: Operand, /) -> Tensor:
    """exp(x²) erfc(x), which does not underflow.

    >>> mt.erfcx(mt.tensor([0.0, 100.0]))
    tensor([1.        , 0.00564161], shape=(2,), dtype=float32)
    """

def _in_single(op: RealFunction, x: Operand) -> Tensor:
    """For a slope that needs more of the result than half precision keeps."""

class Erfinv(RealFunction):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def erfinv(x: Operand, /) -> Tensor:
    """The inverse of `erf`. It is NaN outside [-1, 1].

    >>> mt.erfinv(mt.tensor([0.0, 0.5, 1.0], dtype=mt.float64))
    tensor([0.        , 0.47693628,        inf], shape=(3,), dtype=float64)
    """

class Ndtr(RealFunction):
    def numpy(self, x: Array) -> Array: ...
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def ndtr(x: Operand, /) -> Tensor:
    """The standard normal distribution function, accurate far into its lower tail.

    >>> mt.ndtr(mt.tensor([0.0, 1.96]))
    tensor([0.5      , 0.9750021], shape=(2,), dtype=float32)
    """

class LogNdtr(Special):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def log_ndtr(x: Operand, /) -> Tensor:
    """log(ndtr(x)), which does not underflow.

    >>> mt.log_ndtr(mt.tensor([-100.0]))
    tensor([-5005.5244], shape=(1,), dtype=float32)
    """

class Ndtri(RealFunction):
    def slope(self, out: Tensor, x: Tensor) -> Tensor: ...

def ndtri(x: Operand, /) -> Tensor:
    """The inverse of `ndtr`: the quantile of the standard normal distribution.

    >>> mt.ndtri(mt.tensor([0.5, 0.975]))
    tensor([0.       , 1.9599644], shape=(2,), dtype=float32)
    """

class BesselI(Elementwise):
    order: int
    scaled: bool

    def formula(self, dtype: DType) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def _bessel(name: str, x: Operand, order: int, scaled: bool) -> Tensor: ...
def i0(x: Operand, /) -> Tensor:
    """The modified Bessel function of the first kind, of order 0.

    >>> mt.i0(mt.tensor([0.0, 1.0]))
    tensor([1.       , 1.2660658], shape=(2,), dtype=float32)
    """

def i0e(x: Operand, /) -> Tensor:
    """exp(-|x|) i0(x), which does not overflow.

    >>> mt.i0e(mt.tensor([1000.0]))
    tensor([0.01261724], shape=(1,), dtype=float32)
    """

def i1(x: Operand, /) -> Tensor:
    """The modified Bessel function of the first kind, of order 1.

    >>> mt.i1(mt.tensor([0.0, 1.0]))
    tensor([0.       , 0.5651591], shape=(2,), dtype=float32)
    """

def i1e(x: Operand, /) -> Tensor:
    """exp(-|x|) i1(x), which does not overflow.

    >>> mt.i1e(mt.tensor([1000.0]))
    tensor([0.01261093], shape=(1,), dtype=float32)
    """

class Sinc(Special):
    @staticmethod
    def scalar(x: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def sinc(x: Operand, /) -> Tensor:
    """sin(πx) / (πx), and 1 at 0.

    >>> mt.sinc(mt.tensor([0.0, 0.5]))
    tensor([1.        , 0.63661975], shape=(2,), dtype=float32)
    """

class Logarithmic(Elementwise): ...

class Logit(Logarithmic):
    @staticmethod
    def scalar(x: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class LogitGrad(Logarithmic):
    @staticmethod
    def scalar(grad: Scalar, x: Scalar) -> Scalar: ...
    def numpy(self, grad: Array, x: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, x: Tensor) -> Gradients: ...

def logit(x: Operand, /, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)), the inverse of `sigmoid`. With `eps`, x is first held in [eps, 1 - eps].

    >>> mt.logit(mt.tensor([0.0, 0.5, 1.0]))
    tensor([-inf,   0.,  inf], shape=(3,), dtype=float32)
    """

def _log_slopes(grad: Tensor, x: Tensor, y: Tensor, shift: int) -> Gradients:
    """For x log(y + shift). Where x is 0 and the logarithm is not finite, both slopes are 0."""

class Xlogy(Logarithmic):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def numpy(self, x: Array, y: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def xlogy(x: Operand, y: Operand, /) -> Tensor:
    """x * log(y); but 0 where x is 0, unless y is NaN.

    >>> mt.xlogy(mt.tensor([0.0, 2.0]), 0.0)
    tensor([  0., -inf], shape=(2,), dtype=float32)
    """

class Xlog1py(Logarithmic):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def numpy(self, x: Array, y: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def xlog1py(x: Operand, y: Operand, /) -> Tensor:
    """x * log1p(y); but 0 where x is 0, unless y is NaN.

    >>> mt.xlog1py(mt.tensor([0.0, 2.0]), -1.0)
    tensor([  0., -inf], shape=(2,), dtype=float32)
    """

def entr(x: Operand, /) -> Tensor:
    """-x log(x), a term of an entropy. It is 0 at 0, and -inf below.

    >>> mt.entr(mt.tensor([0.0, 0.5]))
    tensor([0.       , 0.3465736], shape=(2,), dtype=float32)
    """

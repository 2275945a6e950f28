"""The kin of the error function, Bessel functions, and logarithms that probabilities need."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor import scalar_math
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Analytic, cast, in_double, widened
from minitensor.ops.sorting import ordered
from minitensor.scalar_math import Scalar, circular, special
from minitensor.scalar_math.reals import ROOT_HALF
from minitensor.scalar_math.special import ROOT_PI


class Special(Elementwise):
    """A function with one kernel, for float64. Other dtypes go through that, and round once."""

    accepts = frozenset([dtypes.float64])


def evaluate(op: Special, *operands: Operand, name: str = "") -> Tensor:
    """A special function of real operands of any dtype."""
    wide, dtype = in_double(name or op.name, *operands)
    return cast(apply(op, *wide), dtype)


class RealFunction(Analytic):
    """A function with a formula for each precision."""

    accepts = dtypes.REAL


class Erfc(RealFunction):
    scalar = special.erfc

    def numpy(self, x: Array) -> Array:
        return np.array([math.erfc(value) for value in x.flat]).reshape(x.shape)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.exp(-x * x) * (-2 / ROOT_PI)


def erfc(x: Operand, /) -> Tensor:
    """1 - erf(x), accurate for large x.

    >>> mt.erfc(mt.tensor([0.0, 9.0]))
    tensor([1.0000000e+00, 4.1370317e-37], shape=(2,), dtype=float32)
    """
    return apply(Erfc(), x)


class Erfcx(Special):
    keeps = Keep.OPERANDS | Keep.RESULT
    scalar = staticmethod(special.erfcx)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        far = x > 300  # where the two terms of the exact slope cancel
        z = mt.where(far, x, 1) ** -2
        series = (z * (1.5 - 3.75 * z) - 1) * z / ROOT_PI
        return (grad * mt.where(far, series, 2 * x * out - 2 / ROOT_PI),)


def erfcx(x: Operand, /) -> Tensor:
    """exp(x²) erfc(x), which does not underflow.

    >>> mt.erfcx(mt.tensor([0.0, 100.0]))
    tensor([1.        , 0.00564161], shape=(2,), dtype=float32)
    """
    return evaluate(Erfcx(), x)


def _in_single(op: RealFunction, x: Operand) -> Tensor:
    """For a slope that needs more of the result than half precision keeps."""
    x, dtype = widened(as_tensor(op.name, x))
    return cast(apply(op, x), dtype)


class Erfinv(RealFunction):
    keeps = Keep.RESULT
    scalar = staticmethod(special.erfinv)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.exp(out * out) * (ROOT_PI / 2)


def erfinv(x: Operand, /) -> Tensor:
    """The inverse of `erf`. It is NaN outside [-1, 1].

    >>> mt.erfinv(mt.tensor([0.0, 0.5, 1.0], dtype=mt.float64))
    tensor([0.        , 0.47693628,        inf], shape=(3,), dtype=float64)
    """
    return _in_single(Erfinv(), x)


class Ndtr(RealFunction):
    scalar = special.ndtr

    def numpy(self, x: Array) -> Array:
        return 0.5 * Erfc().numpy(x.astype(np.float64) * -ROOT_HALF)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.exp(-0.5 * x * x) * (ROOT_HALF / ROOT_PI)


def ndtr(x: Operand, /) -> Tensor:
    """The standard normal distribution function, accurate far into its lower tail.

    >>> mt.ndtr(mt.tensor([0.0, 1.96]))
    tensor([0.5      , 0.9750021], shape=(2,), dtype=float32)
    """
    return apply(Ndtr(), x)


class LogNdtr(Special):
    scalar = staticmethod(special.log_ndtr)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        # Above 8 the distribution function is 1, and erfcx would go on to overflow.
        ratio = (2 * ROOT_HALF / ROOT_PI) / erfcx(mt.clip(x, max=8) * -ROOT_HALF)
        return (grad * mt.where(x > 8, mt.exp(-0.5 * x * x) * (ROOT_HALF / ROOT_PI), ratio),)


def log_ndtr(x: Operand, /) -> Tensor:
    """log(ndtr(x)), which does not underflow.

    >>> mt.log_ndtr(mt.tensor([-100.0]))
    tensor([-5005.5244], shape=(1,), dtype=float32)
    """
    return evaluate(LogNdtr(), x)


class Ndtri(RealFunction):
    keeps = Keep.RESULT
    scalar = staticmethod(special.ndtri)

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        return mt.exp(0.5 * out * out) * (ROOT_PI / ROOT_HALF)


def ndtri(x: Operand, /) -> Tensor:
    """The inverse of `ndtr`: the quantile of the standard normal distribution.

    >>> mt.ndtri(mt.tensor([0.5, 0.975]))
    tensor([0.       , 1.9599644], shape=(2,), dtype=float32)
    """
    return _in_single(Ndtri(), x)


class BesselI(Elementwise):
    order: int
    scaled: bool

    accepts = dtypes.WIDE_REAL
    keeps = Keep.OPERANDS | Keep.RESULT

    def formula(self, dtype: DType) -> Any:
        return special.bessel_i(self.order, self.scaled, dtype is dtypes.float32)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        slope = apply(BesselI(self.order + 1, self.scaled), x)
        if self.order:
            slope = 0.5 * (slope + apply(BesselI(self.order - 1, self.scaled), x))
        return (grad * (slope - mt.sign(x) * out if self.scaled else slope),)


def _bessel(name: str, x: Operand, order: int, scaled: bool) -> Tensor:
    # The gradient of a scaled one is a small difference, which needs the digits of float64.
    is_narrow = isinstance(x, Tensor) and x.dtype is dtypes.float32 and x.device is CPU
    if is_narrow and not (scaled and getattr(x, "requires_grad", False)):
        return apply(BesselI(order, scaled), x)
    (wide,), dtype = in_double(name, x)
    return cast(apply(BesselI(order, scaled), wide), dtype)


def i0(x: Operand, /) -> Tensor:
    """The modified Bessel function of the first kind, of order 0.

    >>> mt.i0(mt.tensor([0.0, 1.0]))
    tensor([1.       , 1.2660658], shape=(2,), dtype=float32)
    """
    return _bessel("i0", x, 0, False)


def i0e(x: Operand, /) -> Tensor:
    """exp(-|x|) i0(x), which does not overflow.

    >>> mt.i0e(mt.tensor([1000.0]))
    tensor([0.01261724], shape=(1,), dtype=float32)
    """
    return _bessel("i0e", x, 0, True)


def i1(x: Operand, /) -> Tensor:
    """The modified Bessel function of the first kind, of order 1.

    >>> mt.i1(mt.tensor([0.0, 1.0]))
    tensor([0.       , 0.5651591], shape=(2,), dtype=float32)
    """
    return _bessel("i1", x, 1, False)


def i1e(x: Operand, /) -> Tensor:
    """exp(-|x|) i1(x), which does not overflow.

    >>> mt.i1e(mt.tensor([1000.0]))
    tensor([0.01261093], shape=(1,), dtype=float32)
    """
    return _bessel("i1e", x, 1, True)


class Sinc(Special):
    keeps = Keep.OPERANDS | Keep.RESULT

    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        ratio = circular.sin_pi(x) / (math.pi * x)
        return 1.0 if abs(x) < 2.0**-30 else ratio

    def numpy(self, x: Array) -> Array:
        return np.asarray(np.sinc(x))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        near = mt.abs(x) < 0.01  # where the quotient's derivatives would cancel
        z = mt.square(mt.where(near, x, 0) * math.pi)
        series = x * (math.pi**2 / -3) * (1 - z * (1 / 10 - z * (1 / 280 - z / 15120)))
        half = 0.5 * x
        cosine = 1 - 2 * mt.square(math.pi * half * apply(self, half))
        return (grad * mt.where(near, series, (cosine - out) / mt.where(near, 1, x)),)


def sinc(x: Operand, /) -> Tensor:
    """sin(πx) / (πx), and 1 at 0.

    >>> mt.sinc(mt.tensor([0.0, 0.5]))
    tensor([1.        , 0.63661975], shape=(2,), dtype=float32)
    """
    return evaluate(Sinc(), x)


class Logarithmic(Elementwise):
    promote = Promote.TO_FLOAT
    accepts = dtypes.REAL


class Logit(Logarithmic):
    @staticmethod
    def scalar(x: Scalar) -> Scalar:
        # Near a half, the logarithm is mended by what rounding took from the odds.
        odds, excess = x / (1.0 - x), (2.0 * x - 1.0) / (1.0 - x)
        lost = (excess - (odds - 1.0)) / odds
        return scalar_math.log(odds) + (lost if abs(x - 0.5) < 0.15 else 0.0)

    def numpy(self, x: Array) -> Array:
        near, far = np.log1p((2 * x - 1) / (1 - x)), np.log(x / (1 - x))
        return np.asarray(np.where(abs(x - 0.5) < 0.25, near, far))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (apply(LogitGrad(), grad, x),)


class LogitGrad(Logarithmic):
    @staticmethod
    def scalar(grad: Scalar, x: Scalar) -> Scalar:
        return grad / (math.nan if (x < 0.0) | (x > 1.0) else x * (1.0 - x))

    def numpy(self, grad: Array, x: Array) -> Array:
        return np.asarray(grad / np.where((x < 0) | (x > 1), np.nan, x * (1 - x)))

    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, x: Tensor) -> Gradients:
        share = apply(self, grad, x)
        return share, lambda: share * apply(self, first, x) * (2 * x - 1)


def logit(x: Operand, /, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)), the inverse of `sigmoid`. With `eps`, x is first held in [eps, 1 - eps].

    >>> mt.logit(mt.tensor([0.0, 0.5, 1.0]))
    tensor([-inf,   0.,  inf], shape=(3,), dtype=float32)
    """
    if eps is None:
        x, dtype = widened(as_tensor("logit", x))
        return cast(apply(Logit(), x), dtype)
    if not 0 <= eps <= 0.5:
        raise ValueError(f"logit: eps must be from 0 to 0.5, got {eps}")
    (x,), dtype = in_double("logit", x)  # in which 1 - eps is not rounded to 1
    return cast(apply(Logit(), mt.clip(x, eps, 1 - eps)), dtype)


def _log_slopes(grad: Tensor, x: Tensor, y: Tensor, shift: int) -> Gradients:
    """For x log(y + shift). Where x is 0 and the logarithm is not finite, both slopes are 0."""
    y = mt.where((x == 0) & ((y <= -shift) | mt.isinf(y)), 1 - shift, widened(y)[0])
    return lambda: grad * (mt.log1p if shift else mt.log)(y), lambda: grad * (x / (y + shift))


class Xlogy(Logarithmic):
    wide_scalars = True

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        product = x * scalar_math.log(y)
        return 0.0 if (x == 0.0) & (y == y) else product

    def numpy(self, x: Array, y: Array) -> Array:
        return np.where((x == 0) & (y == y), 0, x * np.log(y))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return _log_slopes(grad, x, y, 0)


def xlogy(x: Operand, y: Operand, /) -> Tensor:
    """x * log(y); but 0 where x is 0, unless y is NaN.

    >>> mt.xlogy(mt.tensor([0.0, 2.0]), 0.0)
    tensor([  0., -inf], shape=(2,), dtype=float32)
    """
    return apply(Xlogy(), x, y)


class Xlog1py(Logarithmic):
    wide_scalars = True

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        product = x * scalar_math.log1p(y)
        return 0.0 if (x == 0.0) & (y == y) else product

    def numpy(self, x: Array, y: Array) -> Array:
        return np.where((x == 0) & (y == y), 0, x * np.log1p(y))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return _log_slopes(grad, x, y, 1)


def xlog1py(x: Operand, y: Operand, /) -> Tensor:
    """x * log1p(y); but 0 where x is 0, unless y is NaN.

    >>> mt.xlog1py(mt.tensor([0.0, 2.0]), -1.0)
    tensor([  0., -inf], shape=(2,), dtype=float32)
    """
    return apply(Xlog1py(), x, y)


def entr(x: Operand, /) -> Tensor:
    """-x log(x), a term of an entropy. It is 0 at 0, and -inf below.

    >>> mt.entr(mt.tensor([0.0, 0.5]))
    tensor([0.       , 0.3465736], shape=(2,), dtype=float32)
    """
    x, dtype = widened(ordered("entr", as_tensor("entr", x)))
    size = mt.abs(x)
    return cast(mt.where(x < 0, -math.inf, xlogy(-size, size)), dtype)

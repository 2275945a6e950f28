"""The kin of the error function, and modified Bessel functions. Most are for float64 alone."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from minitensor.scalar_math import coefficients as fit
from minitensor.scalar_math.primitives import Scalar, by_type, muladd, polynomial
from minitensor.scalar_math.reals import BELL_PEAK, ROOT_HALF, decay, exp, log, log1p

ROOT_PI: float = math.sqrt(math.pi)


def _erfc32(x: Scalar, factor: Scalar) -> Scalar:
    """erfc(x √factor), for a power of two. The exponent is not made from the rounded product."""
    size = 15.0 if abs(x) > 15.0 else abs(x)
    a, square = size * math.sqrt(factor), size * size
    bell = decay(-factor * square) * muladd(-factor, muladd(size, size, -square), 1.0)
    inverse = 1.0 / (a + 2.0)
    far = bell * (polynomial((a - 2.0) * inverse, fit.ERFCX_32) * inverse)
    near = (1.0 - a) - a * polynomial(factor * square, fit.ERF_NEAR_32)
    tail = near if a < 0.5 else far
    return 2.0 - tail if x < 0.0 else tail


erfc: by_type = by_type(float32=lambda x: _erfc32(x, 1.0), float64=math.erfc)
ndtr: by_type = by_type(
    float32=lambda x: 0.5 * _erfc32(-x, 0.5), float64=lambda x: 0.5 * math.erfc(-x * ROOT_HALF)
)


def _erfcx_of_size(a: Scalar) -> Scalar:
    part = 8.0 / (a + 4.0)
    return 0.5 * muladd(2.0 - part, polynomial(1.0 - part, fit.ERFCX_64), 1.0) / (0.5 + a)


def erfcx(x: Scalar) -> Scalar:
    """exp(x²) erfc(x)."""
    a = 27.0 if x < -27.0 else abs(x)
    high = np.float64(np.float32(a))  # whose square is exact
    # Twice exp(a²), with a few terms of the series for what `high` leaves out.
    grown = exp(high * high) * polynomial((a - high) * (a + high), (1 / 3, 1.0, 2.0, 2.0))
    value = _erfcx_of_size(a)
    return grown - value if x < 0.0 else value


def log_ndtr(x: Scalar) -> Scalar:
    scaled, fall = 0.5 * _erfcx_of_size(abs(x) * ROOT_HALF), -0.5 * x * x
    below, above = log(scaled) + fall, log1p(-scaled * decay(fall))
    return below if x < 0.0 else above


def _root32(y: Scalar, rest: Scalar) -> Scalar:
    """Polynomials in -log(1 - y²), which is Giles's choice of variable (2010)."""
    w = -log(rest * (1.0 + y))
    near = polynomial(w - 2.5, fit.ERFINV_NEAR_32)
    root = math.sqrt(5.0 if w < 5.0 else w)
    far = root * polynomial(1.0 / root - 0.25, fit.ERFINV_FAR_32)
    return y * (near if w < 5.0 else far)


def _root64(y: Scalar, rest: Scalar) -> Scalar:
    if not rest > 0.0:
        return math.inf if rest == 0.0 else math.nan
    if y < 0.5:  # three terms of the series, then Halley's method
        x = 0.5 * ROOT_PI * y * (1.0 + y * y * (math.pi / 12.0 + y * y * 0.144))
        for _ in range(2):
            step = (math.erf(x) - y) * (0.5 * ROOT_PI) * math.exp(x * x)
            x -= step / (1.0 + x * step)
        return x
    # Winitzki's approximation, then Halley's method on log(erfc), which is nearly a parabola.
    wanted = math.log(rest)
    logarithm = wanted + math.log(1.0 + y)
    middle = 2.0 / (math.pi * 0.147) + 0.5 * logarithm
    x = math.sqrt(math.sqrt(middle * middle - logarithm / 0.147) - middle)
    for _ in range(2):
        scaled = _erfcx_of_size(x)
        fall = 2.0 / (ROOT_PI * scaled)
        step = (wanted + x * x - math.log(scaled)) / fall
        x -= step / (1.0 - step * (0.5 * fall - x))
    return x


# The x >= 0 whose erf is y and whose erfc is `rest`. The smaller of the two must be exact.
_root = by_type(float32=_root32, float64=_root64)


def erfinv(y: Scalar) -> Scalar:
    return math.copysign(_root(abs(y), 1.0 - abs(y)), y)


def ndtri(p: Scalar) -> Scalar:
    rest = 2.0 * (p if p < 0.5 else 1.0 - p)
    return math.copysign(_root(1.0 - rest, rest) / ROOT_HALF, p - 0.5)


@functools.cache
def bessel_i(order: int, scaled: bool, is_narrow: bool) -> Callable[[Scalar], Scalar]:
    """The modified Bessel function of a small whole order; if `scaled`, times exp(-|x|).

    It works in float64. If the argument and result are float32, or `is_narrow`, fewer terms serve.
    """
    terms, far_terms, border = (18, 12, 10.0) if is_narrow else (33, 26, 19.0)
    # The power series, in x² / 4, and the asymptotic one, in 1 / |x|.
    power = tuple(1 / (math.factorial(k) * math.factorial(k + order)) for k in range(terms, -1, -1))
    ratios = [((2 * k - 1) ** 2 - 4 * order**2) / (8 * k) for k in range(1, far_terms + 1)]
    asymptotic = tuple(math.prod(ratios[:k]) * BELL_PEAK for k in range(far_terms, -1, -1))

    def bessel(x: Scalar) -> Scalar:
        size = abs(x) if scaled else 800.0 if abs(x) > 800.0 else abs(x)
        near, inverse = polynomial(0.25 * x * x, power), 1.0 / size
        for _ in range(order):
            near *= 0.5 * size
        far = polynomial(inverse, asymptotic) * math.sqrt(inverse)
        if scaled:
            near *= exp(-size)
        else:
            half = exp(0.5 * size)  # the whole would overflow before the result does
            far = far * half * half
        value = near if size < border else far
        return math.copysign(value, x) if order & 1 else value

    return (lambda x: bessel(np.float64(x))) if is_narrow else bessel

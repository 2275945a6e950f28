"""The kin of the error function, and modified Bessel functions, on float64."""

from __future__ import annotations

import math

import numpy as np

from minitensor.scalar_math.primitives import Scalar, polynomial
from minitensor.scalar_math.reals import ROOT_HALF

ROOT_PI: float = math.sqrt(math.pi)
# (-1)**k (2k - 1)!!, for the asymptotic series of erfcx in 1 / (2 x²).
_ERFCX = tuple(float((-1) ** k * math.prod(range(1, 2 * k, 2))) for k in range(7, -1, -1))


def erfcx(x: Scalar) -> Scalar:
    """exp(x²) erfc(x)."""
    if x > 25.0:
        return polynomial(0.5 / (x * x), _ERFCX) / ROOT_PI / x
    if x < -27.0:
        return math.inf
    high = np.float64(np.float32(x))  # whose square is exact
    return math.exp(high * high) * math.erfc(x) * math.exp((x - high) * (x + high))


def log_ndtr(x: Scalar) -> Scalar:
    if x < -1.0:
        return math.log(0.5 * erfcx(-x * ROOT_HALF)) - 0.5 * x * x
    return math.log1p(-0.5 * math.erfc(x * ROOT_HALF))


def _root(y: Scalar, rest: Scalar) -> Scalar:
    """The x >= 0 whose erf is y and whose erfc is `rest`. The smaller of the two must be exact."""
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
        scaled = erfcx(x)
        fall = 2.0 / (ROOT_PI * scaled)
        step = (wanted + x * x - math.log(scaled)) / fall
        x -= step / (1.0 - step * (0.5 * fall - x))
    return x


def erfinv(y: Scalar) -> Scalar:
    return math.copysign(_root(abs(y), 1.0 - abs(y)), y)


def ndtri(p: Scalar) -> Scalar:
    rest = 2.0 * (p if p < 0.5 else 1.0 - p)
    return math.copysign(_root(1.0 - rest, rest) / ROOT_HALF, p - 0.5)


def bessel_i(x: Scalar, order: Scalar, scaled: Scalar) -> Scalar:
    """The modified Bessel function of a small whole order; if `scaled`, times exp(-|x|)."""
    size, term, total = abs(x), 1.0, 1.0
    if size < 20.0:  # the power series
        k = 0.0
        while term > 2.0**-54 * total:
            k += 1.0
            term *= 0.25 * x * x / (k * (k + order))
            total += term
        for n in range(int(order)):
            total *= 0.5 * x / (n + 1.0)
        return total * math.exp(-size) if scaled else total
    for n in range(1, 31):  # the asymptotic one
        term *= ((2.0 * n - 1.0) ** 2 - 4.0 * order * order) / (8.0 * n * size)
        total += term
    total *= (-1.0 if x < 0.0 and int(order) & 1 else 1.0) / math.sqrt(2.0 * math.pi)
    if scaled:
        return total / math.sqrt(size)
    size = 800.0 if size > 800.0 else size
    half = math.exp(0.5 * size)  # the whole would overflow before the result does
    return total / math.sqrt(size) * half * half

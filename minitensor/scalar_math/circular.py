"""Circular and hyperbolic functions as polynomials, in the manner of `reals.py`.

To reduce any angle in float64 takes a table, so the tangent, and the sine and cosine of huge
angles, are the C library's.
"""

from __future__ import annotations

import math

import numpy as np

from minitensor.scalar_math import coefficients as fit
from minitensor.scalar_math.primitives import (
    Scalar,
    bits_of,
    by_type,
    exact_muladd,
    fitted,
    muladd,
    polynomial,
)
from minitensor.scalar_math.reals import exp, log1p, sin_near_zero

# π / 2 in two parts, of which the first is exact in any precision.
RIGHT_HIGH: float = 201 / 128
RIGHT_LOW: float = 4.838267948966192e-4
HALF_EXP_16: float = math.exp(16) / 2
NEAR: float = 2.0**28
NEAR_32: float = 2.0**20

_RIGHT = 1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33  # π / 2, to 159 bits
_PI_HIGH, _PI_LOW = 3373259426 / 2**30, 1.2154201013012384e-10  # the first has 32 bits
# Taylor's series, after their first one and two terms.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8, 0, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, 1, -1))
# Nine levels of Lambert's continued fraction for tan(x) / x, as two polynomials in x².
_TAN_ABOVE = 1.0, -990.0, 135135.0, -4729725.0, 34459425.0
_TAN_BELOW = 45.0, -13860.0, 945945.0, -16216200.0, 34459425.0
_PIECES = tuple((*fit.INVERSE_PI[k : k + 2], math.fsum(fit.INVERSE_PI[k + 2 :])) for k in range(4))
_asin_tail = fitted(fit.ASIN_32, fit.ASIN_64)
_atan_tail = fitted(fit.ATAN_32, fit.ATAN_64)
_sinh_tail = fitted(fit.SINH_32, fit.SINH_64)


def _half_turns(x: Scalar, rest: Scalar) -> tuple[Scalar, Scalar]:
    """(n, r) with x / π + rest = n + r but for whole turns, n an integer and |r| about 1/2 at most.

    x is a float32 held as a float64. Its products with the first two pieces of 1 / π are exact, so
    whole turns drop out with no error. The larger it is, the more digits would give only those.
    """
    size, (first, second, third) = abs(x), _PIECES[0]
    first, second, third = _PIECES[1] if size >= 2.0**53 else (first, second, third)
    first, second, third = _PIECES[2] if size >= 2.0**82 else (first, second, third)
    first, second, third = _PIECES[3] if size >= 2.0**111 else (first, second, third)
    rest += muladd(-2.0, np.rint(0.5 * (x * first)), x * first)
    whole, more = np.rint(rest), np.rint(x * second)
    rest = (rest - whole) + (x * second - more)
    return whole + more + np.rint(rest), muladd(x, third, rest - np.rint(rest))


def sin_pi(x: Scalar) -> Scalar:
    """sin(πx), for a float64."""
    whole = np.rint(x)
    return _signed_sine(whole, x - whole)


def _signed_sine(whole: Scalar, rest: Scalar) -> Scalar:
    value = sin_near_zero(math.pi * rest)
    return value if 0.5 * whole == np.rint(0.5 * whole) else -value


def _sine(x: Scalar, shift: Scalar) -> Scalar:
    whole, rest = _half_turns(x, shift)
    return _signed_sine(whole, rest)


def _tangent(x: Scalar) -> Scalar:
    rest = _half_turns(x, 0.0)[1]
    return sin_near_zero(math.pi * rest) / sin_near_zero(math.pi * (0.5 - abs(rest)))


def _sin32(x: Scalar) -> Scalar:
    value = np.float32(_sine(np.float64(x), np.float64(0)))
    return x if x == 0.0 else value


def _tan32(x: Scalar) -> Scalar:
    value = np.float32(_tangent(np.float64(x)))
    return x if x == 0.0 else value


def _short_sine(x: Scalar, shift: Scalar) -> Scalar:
    """`_sine` below NEAR_32, where the half turns are so few that their product with π is exact."""
    whole = np.rint(muladd(x, 1 / math.pi, shift))
    value = sin_near_zero(muladd(shift - whole, _PI_LOW, muladd(shift - whole, _PI_HIGH, x)))
    return -value if bits_of(whole + 1.5 * 2**52) & 1 else value


def near_sin32(x: Scalar) -> Scalar:
    value = np.float32(_short_sine(np.float64(x), np.float64(0)))
    return x if x == 0.0 else value


def near_cos32(x: Scalar) -> Scalar:
    return np.float32(_short_sine(np.float64(x), np.float64(0.5)))


def _short_tangent(x: Scalar) -> Scalar:
    whole = np.rint(x * (2 / math.pi))
    r = muladd(whole, -0.5 * _PI_LOW, muladd(whole, -0.5 * _PI_HIGH, x))
    above, below = r * polynomial(r * r, _TAN_ABOVE), polynomial(r * r, _TAN_BELOW)
    is_odd = bits_of(whole + 1.5 * 2**52) & 1
    return (-below if is_odd else above) / (above if is_odd else below)


def near_tan32(x: Scalar) -> Scalar:
    value = np.float32(_short_tangent(np.float64(x)))
    return x if x == 0.0 else value


def _near_sine(x: Scalar, quarters: int) -> Scalar:
    """sin(x + quarters π / 2), for a float64 below NEAR."""
    n = np.rint(x * (2 / math.pi))
    rough, more = exact_muladd(n, -_RIGHT[0], x), n * _RIGHT[1]
    r = rough - more
    # What r lacks: the roundings of that difference and of that product, and the third part.
    low = ((rough - r) - more) - muladd(n, _RIGHT[2], exact_muladd(n, _RIGHT[1], -more))
    z = r * r
    most = 1.0 - 0.5 * z
    sine = r + muladd(r * z, polynomial(z, _SINE), low * most)
    cosine = most + (((1.0 - most) - 0.5 * z) + muladd(z * z, polynomial(z, _COSINE), -r * low))
    turn = bits_of(n + 1.5 * 2**52) + quarters
    value = cosine if turn & 1 else sine
    return -value if turn & 2 else value


def near_sin(x: Scalar) -> Scalar:
    value = _near_sine(x, 0)
    return x if x == 0.0 else value


def near_cos(x: Scalar) -> Scalar:
    return _near_sine(x, 1)


sin: by_type = by_type(
    float32=_sin32, float64=lambda x: near_sin(x) if abs(x) < NEAR else math.sin(x)
)
cos: by_type = by_type(
    float32=lambda x: np.float32(_sine(np.float64(x), np.float64(0.5))),
    float64=lambda x: near_cos(x) if abs(x) < NEAR else math.cos(x),
)
tan: by_type = by_type(float32=_tan32, float64=math.tan)


def _arcsine(a: Scalar) -> tuple[Scalar, Scalar]:
    """Two parts of asin(a) up to 1/2, and of acos(a) / 2 above."""
    z = 0.5 - 0.5 * a if a > 0.5 else a * a
    root = math.sqrt(math.nan if z < 0.0 else z)
    s = root if a > 0.5 else a
    return s, s * z * _asin_tail(z)


def asin(x: Scalar) -> Scalar:
    s, small = _arcsine(abs(x))
    far = (RIGHT_HIGH - 2.0 * s) + (RIGHT_LOW - 2.0 * small)
    return math.copysign(far if abs(x) > 0.5 else s + small, x)


def acos(x: Scalar) -> Scalar:
    s, small = _arcsine(abs(x))
    near = (RIGHT_HIGH - x) + (RIGHT_LOW - math.copysign(small, x))
    far = s + small if x > 0.0 else (RIGHT_HIGH - s) + (RIGHT_LOW - small)
    return 2.0 * far if abs(x) > 0.5 else near


def atan2(y: Scalar, x: Scalar) -> Scalar:
    steep = abs(y) > abs(x)
    low, high = abs(x) if steep else abs(y), abs(y) if steep else abs(x)
    ratio = low / high
    t = (0.0 if low == 0.0 else 1.0) if low == high else ratio  # zeros and infinities have none
    # The answer is some right angles, plus or minus atan(t).
    backwards = bits_of(x) < 0
    angles = 1.0 if steep else 2.0 if backwards else 0.0
    t = -t if steep != backwards else t
    small = muladd(t * (t * t), _atan_tail(t * t), angles * RIGHT_LOW)
    return math.copysign(muladd(angles, RIGHT_HIGH, t) + small, y)


def atan(x: Scalar) -> Scalar:
    return atan2(x, 1.0)


def _hypot32(x: Scalar, y: Scalar) -> Scalar:
    size = np.float32(math.sqrt(np.float64(x) * np.float64(x) + np.float64(y) * np.float64(y)))
    return np.float32(math.inf) if (abs(x) == math.inf) | (abs(y) == math.inf) else size


hypot: by_type = by_type(float32=_hypot32, float64=math.hypot)


def _exponentials(a: Scalar, sign: Scalar) -> Scalar:
    """(exp(a) + sign exp(-a)) / 2, which is finite for a little longer than exp(a) is."""
    grown = exp(a - 16.0 if a > 40.0 else a)
    both = muladd(0.5, grown, sign * 0.5 / grown)
    return grown * HALF_EXP_16 if a > 40.0 else both


def sinh(x: Scalar) -> Scalar:
    a = abs(x)
    near, far = muladd(a * (a * a), _sinh_tail(a * a), a), _exponentials(a, -1.0)
    return math.copysign(near if a < 1.0 else far, x)


def cosh(x: Scalar) -> Scalar:
    return _exponentials(abs(x), 1.0)


def atanh(x: Scalar) -> Scalar:
    a = abs(x)
    odds = a / (1.0 - a)
    return math.copysign(0.5 * log1p(2.0 * (muladd(a, odds, a) if a < 0.5 else odds)), x)

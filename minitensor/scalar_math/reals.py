"""exp, log and their kin as polynomials, which LLVM vectorises; calls to the C library it cannot.

Each is within 2 ulp. Every `if` here becomes a select between two computed values, and
comparisons are written so that NaN passes through.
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
    float32_from_bits,
    float64_from_bits,
    muladd,
    polynomial,
)

LOG2_E: float = 1.4426950408889634
ROOT_HALF: float = math.sqrt(0.5)
BELL_PEAK: float = 1 / math.sqrt(2 * math.pi)
# ln 2 in two parts. The first has few bits, so its product with an exponent is exact.
LN2_HIGH_32: float = 355 / 512
LN2_LOW_32: float = -2.1219444005469057e-4
LN2_HIGH_64: float = 2977044472 / 2**32
LN2_LOW_64: float = -4.2009150726810846e-11
# The same for log10(2), in any precision.
LOG10_2_HIGH: float = 1233 / 4096
LOG10_2_LOW: float = 4.605038981195214e-6


def _exp_parts32(x: Scalar, bias: Scalar) -> tuple[Scalar, Scalar]:
    """(m, bits) with exp(x) = m * 2**n, and n + bias in the low bits."""
    shifted = np.float32(muladd(x, LOG2_E, 1.5 * 2**23 + bias))  # which rounds to an integer
    n = shifted - (1.5 * 2**23 + bias)
    r = muladd(n, -LN2_LOW_32, muladd(n, -LN2_HIGH_32, x))
    return 1.0 + muladd(r * r, polynomial(r, fit.EXP_32), r), bits_of(shifted)


def _exp32(x: Scalar) -> Scalar:
    x = -104.0 if x < -104.0 else x
    value, bits = _exp_parts32(89.0 if x > 89.0 else x, 254.0)
    half = np.int32(bits >> 1) << 23  # two factors, to reach subnormals and infinity
    return value * float32_from_bits(half) * float32_from_bits((bits << 23) - half)


def _decay32(x: Scalar) -> Scalar:
    value, bits = _exp_parts32(-104.0 if x < -104.0 else x, 127.0 + 64.0)
    return value * float32_from_bits(bits << 23) * 2.0**-64


def _exp64(x: Scalar) -> Scalar:
    x = -746.0 if x < -746.0 else x
    x = 710.0 if x > 710.0 else x
    shifted = muladd(x, LOG2_E, 1.5 * 2**52)
    n = shifted - 1.5 * 2**52
    r = muladd(n, -LN2_LOW_64, muladd(n, -LN2_HIGH_64, x))
    power = bits_of(shifted) - 0x4338000000000000
    half = power >> 1
    value = 1.0 + muladd(r * r, polynomial(r, fit.EXP_64), r)
    return (
        value
        * float64_from_bits((half + 1023) << 52)
        * float64_from_bits((power - half + 1023) << 52)
    )


exp: by_type = by_type(float32=_exp32, float64=_exp64)
# exp(x) for x <= 0, with fewer instructions.
decay: by_type = by_type(float32=_decay32, float64=_exp64)


_expm1_tail = fitted(fit.EXPM1_32, fit.EXPM1_64)


def expm1(x: Scalar) -> Scalar:
    near, far = muladd(x * x, _expm1_tail(x), x), exp(x) - 1.0
    return math.copysign(near if (x > -0.7) & (x < 1.1) else far, x)


def _parts32(x: Scalar) -> tuple[Scalar, Scalar]:
    subnormal = x < 2.0**-126
    bits = bits_of(x * 2.0**24 if subnormal else x)
    power = np.int32(bits - 0x3F3504F3) >> 23  # the bits of √½
    n = np.float32(np.int32(power)) - (24.0 if subnormal else 0.0)
    return float32_from_bits(bits - (power << 23)), n


def _parts64(x: Scalar) -> tuple[Scalar, Scalar]:
    subnormal = x < 2.0**-1022
    bits = bits_of(x * 2.0**54 if subnormal else x)
    power = (bits - 0x3FE6A09E667F3BCD) >> 52
    n = np.float64(np.int32(power)) - (54.0 if subnormal else 0.0)
    return float64_from_bits(bits - (power << 52)), n


# (m, n) with x = m * 2**n, where m is within a factor √2 of 1.
_parts = by_type(float32=_parts32, float64=_parts64)
_atanh_tail = fitted(fit.ATANH_32, fit.ATANH_64)


def _logarithm(x: Scalar, of_e: Scalar, of_two_high: Scalar, of_two_low: Scalar) -> Scalar:
    """To the base in which e and 2 have these logarithms."""
    m, n = _parts(x)
    f = m - 1.0
    s = f / (2.0 + f)  # log(m) = 2 atanh(s) = f - s (f - 2 s² P(s²))
    z = s * s
    small = muladd(s * of_e, muladd(2.0 * z, _atanh_tail(z), -f), n * of_two_low)
    value = muladd(n, of_two_high, muladd(f, of_e, small))
    value = value if x < math.inf else x
    value = -math.inf if x == 0.0 else value
    return math.nan if x < 0.0 else value


log: by_type = by_type(
    float32=lambda x: _logarithm(x, 1.0, LN2_HIGH_32, LN2_LOW_32),
    float64=lambda x: _logarithm(x, 1.0, LN2_HIGH_64, LN2_LOW_64),
)


def log2(x: Scalar) -> Scalar:
    return _logarithm(x, LOG2_E, 1.0, 0.0)


def log10(x: Scalar) -> Scalar:
    return _logarithm(x, 0.4342944819032518, LOG10_2_HIGH, LOG10_2_LOW)


def log1p(x: Scalar) -> Scalar:
    whole = 1.0 + x
    lost = (x - (whole - 1.0)) / whole  # what rounding the sum took from its logarithm
    return math.copysign(log(whole) + (lost if lost == lost else 0.0), x)


def _power(x: Scalar, y: Scalar) -> Scalar:
    size = 1.0 if (abs(x) == 1.0) & (y == y) else _exp64(y * log(abs(x)))
    is_whole = y == np.rint(y)
    value = math.copysign(size, x) if is_whole & (0.5 * y != np.rint(0.5 * y)) else size
    value = math.nan if (x < 0.0) & (x > -math.inf) & (not is_whole) else value
    return 1.0 if (x == 1.0) | (y == 0.0) else value


def narrow_power(x: Scalar, y: Scalar) -> Scalar:
    """x**y as a float32, which does not show what a float64 logarithm loses."""
    return np.float32(_power(np.float64(x), np.float64(y)))


def _tanh(x: Scalar, tail: tuple[float, ...]) -> Scalar:
    a = abs(x)
    near = muladd(a * (a * a), polynomial(a * a, tail), a)
    far = 1.0 - 2.0 / (exp(2.0 * (20.0 if a > 20.0 else a)) + 1.0)
    return math.copysign(near if a < 0.7 else far, x)


tanh: by_type = by_type(
    float32=lambda x: _tanh(x, fit.TANH_32), float64=lambda x: _tanh(x, fit.TANH_64)
)


_erf_near = fitted(fit.ERF_NEAR_32, fit.ERF_NEAR_64)
_erf_far = fitted(fit.ERF_FAR_32, fit.ERF_FAR_64)


def _erf(x: Scalar, limit: Scalar) -> Scalar:
    a = abs(x)
    near = muladd(a, _erf_near(a * a), a)
    far = 1.0 - decay(_erf_far((limit if a > limit else a) - 1.0))
    return math.copysign(near if a < 1.0 else far, x)


erf: by_type = by_type(float32=lambda x: _erf(x, 4.0), float64=lambda x: _erf(x, 6.0))


def exp2_in_range(x: Scalar) -> Scalar:
    """2**x for a float32 from -126 to 128, in two thirds of the instructions of `decay`."""
    shifted = np.float32(x + (1.5 * 2**23 + 127.0))  # which rounds to an integer
    r = x - (shifted - (1.5 * 2**23 + 127.0))
    return muladd(r, polynomial(r, fit.EXP2_32), 1.0) * float32_from_bits(bits_of(shifted) << 23)


def _gelu32(x: Scalar) -> Scalar:
    a = 6.0 if abs(x) > 6.0 else abs(x)
    tail = exp2_in_range(a * polynomial(a, fit.NORMAL_TAIL_32))
    return muladd(0.0 if abs(x) > 6.0 else -0.5 * a, tail, x if x > 0.0 else 0.0)


def _normal(x: Scalar) -> Scalar:
    return 0.5 * math.erfc(-x * ROOT_HALF)


# x Φ(x), where Φ is the normal distribution function. Below 0 its error is within 2 ulp of x.
gelu: by_type = by_type(float32=_gelu32, float64=lambda x: x * _normal(x))


def _gelu_slope32(x: Scalar) -> Scalar:
    a = 12.0 if abs(x) > 12.0 else abs(x)
    ratio = polynomial(1.0 / muladd(a, 0.25, 1.0) - 0.5, fit.MILLS_32)
    bell = exp2_in_range(-0.5 * LOG2_E * a * a)
    below = 0.0 if abs(x) > 12.0 else bell * muladd(a, -BELL_PEAK, ratio)
    return 1.0 - below if x > 0.0 else below


gelu_slope: by_type = by_type(
    float32=_gelu_slope32, float64=lambda x: _normal(x) + x * BELL_PEAK * decay(-0.5 * x * x)
)


def sigmoid(x: Scalar) -> Scalar:
    small = decay(-abs(x))  # cannot overflow
    top, bottom = 1.0 if x > 0.0 else small, 1.0 + small
    inverse = 1.0 / bottom
    rough = top * inverse
    # What the quotient lacks, including what rounding took from `bottom`.
    residue = muladd(-rough, small - (bottom - 1.0), muladd(-rough, bottom, top))
    return muladd(residue, inverse, rough)


def sin_near_zero(x: Scalar) -> Scalar:
    """sin(x) for a float64 within π/2 of 0."""
    return muladd(x * (x * x), polynomial(x * x, fit.SIN_64), x)


def _left_over(rest: Scalar, divisor: Scalar) -> Scalar:
    """Long division of float32 sizes in float64. Each step is exact, and takes off 52 bits."""
    inverse = 1.0 / divisor
    for _ in range(6):
        rest = exact_muladd(-np.rint(rest * inverse), divisor, rest)
    return rest + divisor if rest < 0.0 else rest


def _fmod32(x: Scalar, y: Scalar) -> Scalar:
    rest = np.float32(_left_over(np.float64(abs(x)), np.float64(abs(y))))
    return x if abs(x) < abs(y) else math.copysign(rest, x)


fmod: by_type = by_type(float32=_fmod32, float64=lambda x, y: np.fmod(x, y))


def ldexp(x: Scalar, exponent: Scalar) -> Scalar:
    """x * 2**exponent as a float64, rounded once."""
    n = np.int64(min(max(np.float64(exponent), -2200), 2200))
    value = np.float64(x)
    # One factor reaches only 2**±1022. A step down stops 53 bits short of that, so that if it
    # rounds at all, the answer is zero anyway.
    for _ in range(2):
        step = 1023 if n > 1023 else -969 if n < -1022 else 0
        value *= _power_of_two(step)
        n -= step
    return value * _power_of_two(n)


def _power_of_two(n: Scalar) -> Scalar:
    return float64_from_bits((n + 1023) << 52)


def frexp(x: Scalar) -> tuple[Scalar, Scalar]:
    """(m, n) with x = m * 2**n and 0.5 <= |m| < 1; or (x, 0) if x is zero, infinite or NaN."""
    return _frexp64(np.float64(x))


def _frexp64(x: Scalar) -> tuple[Scalar, Scalar]:
    if x == 0.0 or not math.isfinite(x):
        return x, 0
    lift = 54 if abs(x) < 2.0**-1022 else 0
    bits = bits_of(x * _power_of_two(lift))
    power = ((bits >> 52) & 0x7FF) - 1022
    return float64_from_bits(bits - (power << 52)), power - lift

"""Functions of a complex128, with the special values of the array API standard.

The inverse functions follow W. Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
"""

from __future__ import annotations

import math

from minitensor.scalar_math.primitives import Scalar

LN2: float = math.log(2)
HUGE: float = 1e150  # beyond this, 1 vanishes beside z, and z² would overflow


def _times(a: float, b: float) -> float:
    """a * b, where an exact zero stays zero even beside an infinity or a NaN."""
    if a == 0.0 or b == 0.0:
        return math.copysign(0.0, a if a == a else 1.0) * math.copysign(1.0, b if b == b else 1.0)
    return a * b


def _times_exp(factor: float, x: float) -> float:
    """factor * exp(x), where exp(x) alone might overflow."""
    if x > 700.0:
        third = math.exp(x / 3.0)
        return _times(factor, third) * (third * third if factor else 1.0)
    return _times(factor, math.exp(x))


def _log_abs(x: float, y: float) -> float:
    big, small = max(abs(x), abs(y)), min(abs(x), abs(y))
    size = math.hypot(x, y)
    if 0.7 < size < 1.5:
        return 0.5 * math.log1p((big - 1.0) * (big + 1.0) + small * small)
    if size > HUGE:
        return math.log(math.hypot(0.5 * x, 0.5 * y)) + LN2
    if size < 1.0 / HUGE:
        return math.log(math.hypot(2.0**60 * x, 2.0**60 * y)) - 60.0 * LN2
    return math.log(size)


def _times_i(z: complex) -> complex:
    return complex(-z.imag, z.real)


def _over_i(z: complex) -> complex:
    return complex(z.imag, -z.real)


def divide(z: Scalar, w: Scalar) -> Scalar:
    """Smith's division, which does not square the divisor. It keeps the operands' precision."""
    a, b, c, d = z.real, z.imag, w.real, w.imag
    if c == 0.0 and d == 0.0:
        return complex(a / abs(c), b / abs(c))
    if abs(c) >= abs(d):
        ratio = d / c
        scale = c + d * ratio
        return complex((a + b * ratio) / scale, (b - a * ratio) / scale)
    ratio = c / d
    scale = d + c * ratio
    return complex((a * ratio + b) / scale, (b * ratio - a) / scale)


def sign(z: complex) -> complex:
    square = z.real * z.real + z.imag * z.imag
    if 2.0**-900 < square < 2.0**900:  # several times as quick as hypot
        return complex(z.real / math.sqrt(square), z.imag / math.sqrt(square))
    if z == 0:
        return 0j
    size = math.hypot(z.real, z.imag)
    if math.isnan(z.real) or math.isnan(z.imag):
        return complex(math.nan, math.nan)
    scale = 0.5 if size > HUGE else 2.0**60 if size < 1.0 / HUGE else 1.0
    size = math.hypot(scale * z.real, scale * z.imag)
    return complex(scale * z.real / size, scale * z.imag / size)


def sqrt(z: complex) -> complex:
    x, y = z.real, z.imag
    if math.isinf(y):
        return complex(math.inf, y)
    if x == 0.0 and y == 0.0:
        return complex(0.0, y)
    size = math.hypot(x, y)
    root = 0.5 if size > HUGE else 2.0**30 if size < 1.0 / HUGE else 1.0
    a, b = x * root * root, y * root * root
    large = math.sqrt(0.5 * (abs(a) + math.hypot(a, b))) / root
    small = 0.5 * abs(y) / large
    if x >= 0.0:
        return complex(large, math.copysign(small, y))
    return complex(small, math.copysign(large, y))


def exp(z: complex) -> complex:
    x, y = z.real, z.imag
    if math.isinf(x) and not math.isfinite(y):
        return 0j if x < 0.0 else complex(x, math.nan)
    if not math.isfinite(y):
        return complex(math.nan, math.nan)
    return complex(_times_exp(math.cos(y), x), _times_exp(math.sin(y), x))


def expm1(z: complex) -> complex:
    x, y = z.real, z.imag
    whole = exp(z)
    if not abs(x) < 1.0:
        return complex(whole.real - 1.0, whole.imag)
    half = math.sin(0.5 * y)
    return complex(0.0 + math.expm1(x) * math.cos(y) - 2.0 * half * half, whole.imag)


def log(z: complex) -> complex:
    return complex(_log_abs(z.real, z.imag), math.atan2(z.imag, z.real))


def log2(z: complex) -> complex:
    w = log(z)
    return complex(w.real / LN2, w.imag / LN2)


def log10(z: complex) -> complex:
    w = log(z)
    return complex(w.real / math.log(10.0), w.imag / math.log(10.0))


def log1p(z: complex) -> complex:
    x, y = z.real, z.imag
    if abs(x) < 0.5 and abs(y) < 0.5:
        return complex(0.5 * math.log1p(x * (2.0 + x) + y * y), math.atan2(y, 1.0 + x))
    return log(complex(1.0 + x, y))


def power(z: complex, w: complex) -> complex:
    if w.imag == 0.0 and abs(w.real) <= 100.0 and w.real == int(w.real):
        result, square, n = complex(1.0, 0.0), z, abs(int(w.real))
        started = False  # 1 * z is not z when a part of z is infinite
        while n:
            if n & 1:
                result, started = (result * square if started else square), True
            square, n = square * square, n >> 1
        return result if w.real >= 0.0 else complex(divide(complex(1.0, 0.0), result))
    if z == 0:
        return 0j if w.real > 0.0 else complex(math.nan, math.nan)
    return exp(w * log(z))


def _hyperbolic(x: float, with_cosh: float, with_sinh: float) -> tuple[float, float]:
    """(with_cosh * cosh(x), with_sinh * sinh(x)), without overflow on the way."""
    if abs(x) > 700.0:
        sinh_factor = math.copysign(0.5, x) * with_sinh
        return _times_exp(0.5 * with_cosh, abs(x)), _times_exp(sinh_factor, abs(x))
    return _times(with_cosh, math.cosh(x)), _times(with_sinh, math.sinh(x))


def cosh(z: complex) -> complex:
    if math.isinf(z.real) and not math.isfinite(z.imag):
        return complex(math.inf, math.nan)
    real, imag = _hyperbolic(z.real, math.cos(z.imag), math.sin(z.imag))
    return complex(real, imag)


def sinh(z: complex) -> complex:
    if math.isinf(z.real) and not math.isfinite(z.imag):
        return complex(z.real, math.nan)
    imag, real = _hyperbolic(z.real, math.sin(z.imag), math.cos(z.imag))
    return complex(real, imag)


def tanh(z: complex) -> complex:
    x, y = z.real, z.imag
    if math.isinf(x):
        return complex(math.copysign(1.0, x), math.copysign(0.0, y))
    if y == 0.0:
        return complex(math.tanh(x), y)
    if not math.isfinite(y):
        return complex(x if x == 0.0 else math.nan, math.nan)
    if abs(x) > 22.0:
        tail = 4.0 * math.sin(y) * math.cos(y) * math.exp(-2.0 * abs(x))
        return complex(math.copysign(1.0, x), tail)
    t, s = math.tan(y), math.sinh(x)
    beta = 1.0 + t * t
    scale = 1.0 + beta * s * s
    return complex(beta * math.cosh(x) * s / scale, t / scale)


def cos(z: complex) -> complex:
    return cosh(_times_i(z))


def sin(z: complex) -> complex:
    return _over_i(sinh(_times_i(z)))


def tan(z: complex) -> complex:
    return _over_i(tanh(_times_i(z)))


def acos(z: complex) -> complex:
    x, y = z.real, z.imag
    if abs(x) > HUGE or abs(y) > HUGE:
        return complex(math.atan2(abs(y), x), -math.copysign(_log_abs(x, y) + LN2, y))
    if x == 0.0 and math.isnan(y):
        return complex(0.5 * math.pi, y)
    a, b = sqrt(complex(1.0 - x, -y)), sqrt(complex(1.0 + x, y))
    imag = math.asinh(b.real * a.imag - b.imag * a.real)
    return complex(2.0 * math.atan2(a.real, b.real), -math.copysign(imag, y))


def acosh(z: complex) -> complex:
    w = acos(z)
    return complex(abs(w.imag), math.copysign(w.real, z.imag))


def asinh(z: complex) -> complex:
    x, y = z.real, z.imag
    if abs(x) > HUGE or abs(y) > HUGE:
        return complex(math.copysign(_log_abs(x, y) + LN2, x), math.atan2(y, abs(x)))
    if y == 0.0:
        return complex(math.asinh(x), y)
    a, b = sqrt(complex(1.0 + y, -x)), sqrt(complex(1.0 - y, x))
    real = math.asinh(a.real * b.imag - b.real * a.imag)
    return complex(math.copysign(real, x), math.atan2(y, a.real * b.real - a.imag * b.imag))


def atanh(z: complex) -> complex:
    x, y = abs(z.real), abs(z.imag)
    if x > HUGE or y > HUGE:
        size = math.hypot(0.5 * x, 0.5 * y)
        real = 0.0 if math.isinf(size) else 0.25 * x / size / size
        imag = y if math.isnan(y) else 0.5 * math.pi
    elif x == 1.0 and y < 1.0:
        real = 0.5 * (math.log(math.hypot(2.0, y)) - math.log(y))
        imag = 0.5 * math.atan2(2.0, -y) if y else 0.0
    else:
        real = 0.25 * math.log1p(4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)) if x else 0.0
        imag = 0.5 * math.atan2(2.0 * y, (1.0 - x) * (1.0 + x) - y * y)
    return complex(math.copysign(real, z.real), math.copysign(imag, z.imag))


def asin(z: complex) -> complex:
    return _over_i(asinh(_times_i(z)))


def atan(z: complex) -> complex:
    return _over_i(atanh(_times_i(z)))

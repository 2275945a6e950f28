"""The kin of the gamma function, on float64. The series are those of the NIST handbook (DLMF)."""

from __future__ import annotations

import math

import numpy as np

from minitensor.scalar_math import coefficients as fit
from minitensor.scalar_math.circular import sin_pi
from minitensor.scalar_math.primitives import Scalar, muladd, polynomial
from minitensor.scalar_math.reals import log

EPS: float = 2.0**-53
LARGE: float = 1e5  # from here an incomplete gamma function's series would take too many terms

# The Bernoulli numbers B(2k), from k = 1, and the coefficients that four series make of them.
_BERNOULLI = (
    1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510, 43867 / 798,
    -174611 / 330,
)  # fmt: skip
_EVEN = list(zip(range(2, 21, 2), _BERNOULLI, strict=True))
_DIGAMMA = tuple(b / n for n, b in _EVEN[::-1])
_STIRLING = tuple(b / (n * (n - 1)) for n, b in _EVEN[::-1])
_TRIGAMMA = _BERNOULLI[::-1]
_ZETA = tuple(b / math.factorial(n) for n, b in _EVEN)
_STIRLING_CONSTANT = 0.5 * math.log(2 * math.pi) - 0.5
# The first two terms of Temme's expansion (8.12), as polynomials in η.
_TEMME_0 = (1 / 25515, -139 / 777600, 1 / 2835, 1 / 864, -2 / 135, 1 / 12, -1 / 3)
_TEMME_1 = (-77 / 77760, 1 / 378, -1 / 288, -1 / 540)


def lgamma(x: Scalar) -> Scalar:
    """With no branch, so that it vectorises."""
    a = abs(x)
    # Below 8, Γ(a) is Γ(2 + t) times or over a product, where |t| <= 1/2.
    whole = np.rint(a)
    t, product = a - whole, 1.0
    for k in (2.0, 3.0, 4.0, 5.0, 6.0, 7.0):
        product *= t + k if k < whole else 1.0
    product = product if whole >= 2.0 else a if whole == 1.0 else muladd(a, a, a)
    logarithm = log(product if a < 8.0 else a)
    near = muladd(t, polynomial(t, fit.LGAMMA_64), logarithm if whole >= 2.0 else -logarithm)
    inverse = 1.0 / a
    stirling = muladd(inverse, polynomial(inverse * inverse, _STIRLING), _STIRLING_CONSTANT)
    value = near if a < 8.0 else muladd(a - 0.5, logarithm - 1.0, stirling)
    reflected = -log(a * abs(sin_pi(a)) * (1.0 / math.pi)) - value
    is_pole = (x <= 0.0) & (a == whole)
    return math.inf if is_pole else reflected if x < -(2.0**-60) else value


def trigamma(x: Scalar) -> Scalar:
    """Nine terms of the sum of 1 / (x + k)², as one fraction, and a series for the rest."""
    a = 1.0 - x if x < 0.0 else x
    top, bottom = 0.0, 1.0
    for k in (0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0):
        square = (a + k) * (a + k)
        top, bottom = muladd(top, square, bottom), bottom * square
    terms, inverse = top / bottom, 1.0 / (a + 9.0 if a < 9.0 else a)
    series = 1.0 + inverse * (0.5 + inverse * polynomial(inverse * inverse, _TRIGAMMA))
    value = muladd(inverse, series, terms if a < 9.0 else 0.0)
    pole = math.pi / sin_pi(x)
    return pole * pole - value if x < 0.0 else value


def digamma(x: Scalar) -> Scalar:
    total = 0.0
    if x == 0.0:
        return math.copysign(math.inf, -x)
    if x < 0.0:  # by reflection
        fraction = x - np.rint(x)
        if fraction == 0.0:
            return math.nan
        total, x = -math.pi / math.tan(math.pi * fraction), 1.0 - x
    while x < 8.0:
        total, x = total - 1.0 / x, x + 1.0
    z = 1.0 / (x * x)
    return total + (math.log(x) - 0.5 / x - z * polynomial(z, _DIGAMMA))


def _zeta_of_positive(s: Scalar, q: Scalar) -> Scalar:
    """Some terms, then Euler and Maclaurin's formula for the rest."""
    total = 0.0
    while q < 10.0 + s:
        term = 1.0 / (q * q) if s == 2.0 else math.pow(q, -s)
        total, q = total + term, q + 1.0
        if term * q <= EPS * total * (s - 1.0) or total == math.inf:
            return total
    rest, factor = 1.0 / (s - 1.0) + 0.5 / q, s / (q * q)
    for k in range(len(_ZETA)):
        rest += _ZETA[k] * factor
        factor *= (s + 2 * k + 1.0) / q * ((s + 2 * k + 2.0) / q)
    return total + rest * math.pow(q, 1.0 - s)


def zeta(s: Scalar, q: Scalar) -> Scalar:
    """The sum of (q + k) ** -s, for k from 0."""
    if not s > 1.0 or q != q:
        return math.inf if s == 1.0 else math.nan
    if s == math.inf:
        return math.pow(q, -s) if q > 0.0 else math.nan
    if q > 0.0:
        return _zeta_of_positive(s, q)
    above, below = q - np.floor(q), np.ceil(q) - q  # the sizes of the two terms nearest to 0
    if above == 0.0:
        return math.inf
    negatives = _zeta_of_positive(s, below) - _zeta_of_positive(s, 1.0 - q)
    return _zeta_of_positive(s, above) + math.pow(-1.0, s) * negatives


def _deviance(a: Scalar, x: Scalar) -> Scalar:
    """x / a - 1 - log(x / a)."""
    excess = (x - a) / a
    return excess - (math.log1p(excess) if abs(excess) < 0.5 else math.log(x / a))


def log_weight(a: Scalar, x: Scalar) -> Scalar:
    """log(x**a exp(-x) / Γ(a)), without the cancelling of its terms where `a` is large."""
    if a < 10.0:
        return a * math.log(x) - x - math.lgamma(a)
    stirling = polynomial(1.0 / (a * a), _STIRLING) / a
    return 0.5 * math.log(a / (2.0 * math.pi)) - a * _deviance(a, x) - stirling


def _series(a: Scalar, x: Scalar, eps: Scalar) -> tuple[Scalar, Scalar]:
    """For x < a + 1: P(a, x) over weight / a, and its derivative in `a`."""
    term, total, slope, harmonic = 1.0, 1.0, 0.0, 0.0
    while term > eps * total:
        a += 1.0
        term, harmonic = term * (x / a), harmonic + 1.0 / a
        total, slope = total + term, slope - term * harmonic
    return total, slope


def _fraction(a: Scalar, x: Scalar, eps: Scalar) -> tuple[Scalar, Scalar]:
    """For x >= a + 1: Q(a, x) over the weight, and its logarithm's derivative in `a`.

    This is Lentz's method for Legendre's continued fraction. `c` and `d` are the inverses of its
    two ratios, and `of_c` and `of_d` their logarithms' derivatives.
    """
    b = x + 1.0 - a
    c, of_c, d = 0.0, 0.0, 1.0 / b
    value, slope, of_d = d, d, d
    for i in range(1, 5000):
        b, top = b + 2.0, i * (a - i)
        next_c, next_d = 1.0 / (b + top * c), 1.0 / (b + top * d)
        of_c = (1.0 - c * (i + top * of_c)) * next_c
        of_d = (1.0 - d * (i + top * of_d)) * next_d
        c, d = next_c, next_d
        value, slope = value * (d / c), slope + (of_d - of_c)
        if abs(d / c - 1.0) <= 4.0 * eps and abs(of_d - of_c) <= 4.0 * eps * abs(slope):
            break
    return value, slope


def incomplete(a: Scalar, x: Scalar, upper: Scalar, eps: Scalar) -> Scalar:
    """The gamma distribution's mass below x, P(a, x); or if `upper` that above it, Q(a, x).

    Its sums stop at terms that are `eps` of the whole.
    """
    if not (a >= 0.0 and x >= 0.0) or (a == x and (a == 0.0 or a == math.inf)):
        return math.nan
    tail_is_upper = x > a
    if a == 0.0 or x == 0.0 or a == math.inf or x == math.inf:
        tail = 0.0
    elif a >= LARGE:
        deviance = min(_deviance(a, x), 1.0)
        eta = math.copysign(math.sqrt(2.0 * deviance), x - a)
        terms = polynomial(eta, _TEMME_0) + polynomial(eta, _TEMME_1) / a
        rest = math.exp(-a * deviance) / math.sqrt(2.0 * math.pi * a) * terms
        tail = 0.5 * math.erfc(math.sqrt(a * deviance)) + (rest if tail_is_upper else -rest)
    elif x < a + 1.0:
        tail_is_upper = False
        tail = min(math.exp(log_weight(a, x) - math.log(a)) * _series(a, x, eps)[0], 1.0)
    else:
        tail = math.exp(log_weight(a, x)) * _fraction(a, x, eps)[0]
    return tail if tail_is_upper == (upper != 0.0) else 1.0 - tail


def drift(a: Scalar, log_x: Scalar) -> Scalar:
    """How fast log(x) moves with `a` while P(a, x) stays the same."""
    x = math.exp(log_x)
    if not (0.0 < a < math.inf and x < math.inf):
        return math.nan
    if a >= LARGE:  # from the quantile's expansion in 1 / a, to one part in 1e8
        excess = (x - a) / a
        ratio = 1.0 if excess == 0.0 else math.log1p(excess) / excess
        return (ratio if excess > -0.5 else (log_x - math.log(a)) / excess) / a + 1.0 / (
            6.0 * a * a
        )
    if x < a + 1.0:
        total, slope = _series(a, x, EPS)
        return ((digamma(a + 1.0) - log_x) * total - slope) / a
    value, slope = _fraction(a, x, EPS)
    return (log_x - digamma(a) + slope) * value

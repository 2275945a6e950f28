"""Print the module minitensor/scalar_math/coefficients.py: Chebyshev fits, made with mpmath."""

import textwrap

import mpmath as mp

mp.mp.dps = 60
TINY = mp.mpf(10) ** -25  # keeps the fits away from 0 / 0


def exp_tail(r):
    r += TINY
    return (mp.expm1(r) - r) / r**2


def exp2_tail(r):
    return mp.powm1(2, r + TINY) / (r + TINY)


def odd_tail(function):
    """P such that function(x) = x + x³ P(x²)."""
    return lambda z: (function(mp.sqrt(z + TINY)) / mp.sqrt(z + TINY) - 1) / (z + TINY)


def erf_near(z):
    return mp.erf(mp.sqrt(z + TINY)) / mp.sqrt(z + TINY) - 1


def log_erfc(t):
    return mp.log(mp.erfc(t + 1))


def normal_tail(a):
    return mp.log(mp.erfc((a + TINY) / mp.sqrt(2)), 2) / (a + TINY)


def mills(u):
    a = (1 / (u + 0.5) - 1) * 4
    return mp.ncdf(-a) * mp.exp(a * a / 2)


def erfcx(t):
    a = 2 * (1 + t) / (1 - t)
    return mp.erfc(a) * mp.exp(a * a) * (a + 2)


def erfcx_tail(t):
    t *= 1 - TINY
    a = 4 * (1 + t) / (1 - t)
    return (mp.erfc(a) * mp.exp(a * a) * (1 + 2 * a) - 1) / (1 + t)


def erfinv_over(w):
    with mp.workdps(120):
        y = mp.sqrt(-mp.expm1(-w - TINY))
        return mp.erfinv(y) / y


def pieces_of(x, count, bits):
    """Floats of so many bits each that add up to x. The last has all that it can."""
    pieces = []
    for k in range(1, count):
        pieces.append(mp.floor((x - sum(pieces)) * 2 ** (k * bits)) / 2 ** (k * bits))
    return tuple(map(float, [*pieces, x - sum(pieces)]))


def weighted_fit(function, interval, count, weight):
    """Least squares at Chebyshev points, for a function whose error matters more in some places."""
    middle, half = mp.mpf(sum(interval)) / 2, mp.mpf(interval[1] - interval[0]) / 2
    points = [middle + half * mp.cos(mp.pi * (i + 0.5) / 200) for i in range(200)]
    rows = [[weight(x) * x**k for k in reversed(range(count))] for x in points]
    return mp.qr_solve(mp.matrix(rows), mp.matrix([weight(x) * function(x) for x in points]))[0]


def wrapped(values):
    lines = textwrap.wrap(" ".join(f"{x!r}," for x in values), 96, break_on_hyphens=False)
    return "(\n" + "".join(f"    {line}\n" for line in lines) + ")  # fmt: skip"


WEIGHTS = {
    "NORMAL_TAIL_32": lambda a: a * mp.exp(-a),
    "MILLS_32": lambda u: (u + 0.5) ** 4,
    "ERF_FAR_64": lambda t: mp.erfc(t + 1),
}
HALF_LN2 = 0.3467
LOG_RANGE = float((3 - 2 * mp.sqrt(2)) ** 2)
# The name, the meaning, the function, the interval, and the number of terms in each precision.
FITS = [
    ("EXP", "exp(r) = 1 + r + r² P(r), for |r| <= ln(2) / 2",
     exp_tail, (-HALF_LN2, HALF_LN2), 6, 11),
    ("EXP2", "2**r = 1 + r P(r), for |r| <= 1 / 2", exp2_tail, (-0.5, 0.5), 6, 0),
    ("EXPM1", "exp(r) = 1 + r + r² P(r), for -0.7 <= r <= 1.1", exp_tail, (-0.7, 1.1), 8, 14),
    ("ATANH", "atanh(s) = s + s³ P(s²), for |s| <= 3 - 2√2",
     odd_tail(mp.atanh), (0, LOG_RANGE), 4, 8),
    ("TANH", "tanh(x) = x + x³ P(x²), for |x| <= 0.7", odd_tail(mp.tanh), (0, 0.49), 6, 13),
    ("SINH", "sinh(x) = x + x³ P(x²), for |x| <= 1", odd_tail(mp.sinh), (0, 1), 4, 7),
    ("SIN", "sin(x) = x + x³ P(x²), for |x| <= π / 2", odd_tail(mp.sin), (0, 2.4675), 0, 8),
    ("ASIN", "asin(x) = x + x³ P(x²), for |x| <= 1 / 2", odd_tail(mp.asin), (0, 0.25), 6, 13),
    ("ATAN", "atan(x) = x + x³ P(x²), for |x| <= 1", odd_tail(mp.atan), (0, 1), 10, 21),
    ("ERF_NEAR", "erf(x) = x + x P(x²), for |x| <= 1", erf_near, (0, 1), 7, 13),
    ("ERF_FAR", "erfc(x) = exp(P(x - 1)), for 1 <= x <= 4", log_erfc, (0, 3), 10, 0),
    ("ERF_FAR", "The same up to 6, where it is too small to matter", log_erfc, (0, 5), 0, 18),
    ("ERFCX", "erfc(x) = exp(-x²) P((x - 2) / (x + 2)) / (x + 2), for 1 / 2 <= x <= 15",
     erfcx, (-0.6, 0.77), 10, 0),
    ("ERFCX", "(1 + 2x) exp(x²) erfc(x) = 1 + (1 + t) P(t), for t = (x - 4) / (x + 4) and x >= 0",
     erfcx_tail, (-1, 1), 0, 25),
    ("ERFINV_NEAR", "erfinv(y) = y P(w - 5 / 2), for w = -log(1 - y²) <= 5",
     lambda t: erfinv_over(t + 2.5), (-2.5, 2.5), 11, 0),
    ("ERFINV_FAR", "erfinv(y) = y √w P(1 / √w - 1 / 4), for 5 <= w <= 110",
     lambda u: erfinv_over((u + 0.25) ** -2) * (u + 0.25), (-0.155, 0.2), 11, 0),
    ("NORMAL_TAIL", "Φ(-a) = 2**(a P(a)) / 2, for 0 <= a <= 6", normal_tail, (0, 6), 10, 0),
    ("MILLS", "Φ(-a) = exp(-a² / 2) P(1 / (1 + a / 4) - 1 / 2), for a >= 0",
     mills, (-0.3, 0.5), 8, 0),
    ("LGAMMA", "log Γ(2 + t) = t P(t), for |t| <= 1 / 2",
     lambda t: mp.loggamma(2 + t + TINY) / (t + TINY), (-0.5, 0.5), 0, 18),
]  # fmt: skip

if __name__ == "__main__":
    print('"""Polynomials, highest power first. Made by tools/fit_polynomials.py."""')
    for name, meaning, function, interval, *terms in FITS:
        print(f"\n# {meaning}")
        for bits, count in zip((32, 64), terms, strict=True):
            if count:
                weight = WEIGHTS.get(f"{name}_{bits}")
                fit = (
                    weighted_fit(function, interval, count, weight)
                    if weight
                    else mp.chebyfit(function, interval, count)
                )
                values = tuple(map(float, fit))
                print(f"{name}_{bits}: tuple[float, ...] = {wrapped(values)}")
    print("\n# 1 / π, in pieces of 29 bits and a last one")
    with mp.workdps(90):
        print(f"INVERSE_PI: tuple[float, ...] = {wrapped(pieces_of(1 / mp.pi, 6, 29))}")

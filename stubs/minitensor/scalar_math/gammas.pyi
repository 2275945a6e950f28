# Made from the source by tools/make_stubs.py.
"""The kin of the gamma function, on float64. The series are those of the NIST handbook (DLMF)."""

from minitensor.scalar_math.primitives import Scalar

EPS: float = ...
LARGE: float = ...

def lgamma(x: Scalar) -> Scalar:
    """With no branch, so that it vectorises."""

def trigamma(x: Scalar) -> Scalar:
    """Nine terms of the sum of 1 / (x + k)², as one fraction, and a series for the rest."""

def digamma(x: Scalar) -> Scalar: ...
def _zeta_of_positive(s: Scalar, q: Scalar) -> Scalar:
    """Some terms, then Euler and Maclaurin's formula for the rest."""

def zeta(s: Scalar, q: Scalar) -> Scalar:
    """The sum of (q + k) ** -s, for k from 0."""

def _deviance(a: Scalar, x: Scalar) -> Scalar:
    """x / a - 1 - log(x / a)."""

def log_weight(a: Scalar, x: Scalar) -> Scalar:
    """log(x**a exp(-x) / Γ(a)), without the cancelling of its terms where `a` is large."""

def _series(a: Scalar, x: Scalar, eps: Scalar) -> tuple[Scalar, Scalar]:
    """For x < a + 1: P(a, x) over weight / a, and its derivative in `a`."""

def _fraction(a: Scalar, x: Scalar, eps: Scalar) -> tuple[Scalar, Scalar]:
    """For x >= a + 1: Q(a, x) over the weight, and its logarithm's derivative in `a`.

    This is Lentz's method for Legendre's continued fraction. `c` and `d` are the inverses of its
    two ratios, and `of_c` and `of_d` their logarithms' derivatives.
    """

def incomplete(a: Scalar, x: Scalar, upper: Scalar, eps: Scalar) -> Scalar:
    """The gamma distribution's mass below x, P(a, x); or if `upper` that above it, Q(a, x).

    Its sums stop at terms that are `eps` of the whole.
    """

def drift(a: Scalar, log_x: Scalar) -> Scalar:
    """How fast log(x) moves with `a` while P(a, x) stays the same."""

# Made from the source by tools/make_stubs.py.
"""The kin of the error function, and modified Bessel functions, on float64."""

from minitensor.scalar_math.primitives import Scalar

ROOT_PI: float = ...

def erfcx(x: Scalar) -> Scalar:
    """exp(x²) erfc(x)."""

def log_ndtr(x: Scalar) -> Scalar: ...
def _root(y: Scalar, rest: Scalar) -> Scalar:
    """The x >= 0 whose erf is y and whose erfc is `rest`. The smaller of the two must be exact."""

def erfinv(y: Scalar) -> Scalar: ...
def ndtri(p: Scalar) -> Scalar: ...
def bessel_i(x: Scalar, order: Scalar, scaled: Scalar) -> Scalar:
    """The modified Bessel function of a small whole order; if `scaled`, times exp(-|x|)."""

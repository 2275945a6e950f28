# Made from the source by tools/make_stubs.py.
"""The kin of the error function, and modified Bessel functions. Most are for float64 alone."""

from collections.abc import Callable
from minitensor.scalar_math.primitives import Scalar, by_type

ROOT_PI: float = ...

def _erfc32(x: Scalar, factor: Scalar) -> Scalar:
    """erfc(x √factor), for a power of two. The exponent is not made from the rounded product."""

erfc: by_type = ...
ndtr: by_type = ...

def _erfcx_of_size(a: Scalar) -> Scalar: ...
def erfcx(x: Scalar) -> Scalar:
    """exp(x²) erfc(x)."""

def log_ndtr(x: Scalar) -> Scalar: ...
def _root32(y: Scalar, rest: Scalar) -> Scalar:
    """Polynomials in -log(1 - y²), which is Giles's choice of variable (2010)."""

def _root64(y: Scalar, rest: Scalar) -> Scalar: ...
def erfinv(y: Scalar) -> Scalar: ...
def ndtri(p: Scalar) -> Scalar: ...
def bessel_i(order: int, scaled: bool, is_narrow: bool) -> Callable[[Scalar], Scalar]:
    """The modified Bessel function of a small whole order; if `scaled`, times exp(-|x|).

    It works in float64. If the argument and result are float32, or `is_narrow`, fewer terms serve.
    """

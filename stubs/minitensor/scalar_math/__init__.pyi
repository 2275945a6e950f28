# Made from the source by tools/make_stubs.py.
"""Scalar formulas: plain Python functions that the back ends compile into their loops.

A formula may use arithmetic, `math`, NumPy's scalar types, other formulas and what is here. When
it is compiled, its float constants take the precision of its widest floating argument, so
`0.5 * x` stays in float32. An integer constant widens a float32, so write `1.0 - x`.
"""

from minitensor.scalar_math.primitives import Scalar, by_type, identity, muladd
from minitensor.scalar_math.reals import erf, exp, expm1, frexp, ldexp, log, log1p, sigmoid, tanh

__all__ = [
    "Scalar",
    "by_type",
    "erf",
    "exp",
    "expm1",
    "frexp",
    "identity",
    "ldexp",
    "log",
    "log1p",
    "muladd",
    "sigmoid",
    "tanh",
]

# Made from the source by tools/make_stubs.py.
"""Comparisons, and logical and bitwise ops."""

from minitensor.core.op import Elementwise
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import Predicate
from minitensor.scalar_math import Scalar

def _compare(op: Predicate, x1: Operand, x2: Operand) -> Tensor: ...

class Equal(Predicate): ...

def equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 == x2."""

class NotEqual(Predicate): ...

def not_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 != x2."""

class Less(Predicate): ...

def less(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 < x2."""

class LessEqual(Predicate): ...

def less_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 <= x2."""

class Greater(Predicate): ...

def greater(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 > x2."""

class GreaterEqual(Predicate): ...

def greater_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 >= x2."""

class BitwiseAnd(Elementwise): ...

def bitwise_and(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 & x2, of integers or booleans."""

class BitwiseOr(Elementwise): ...

def bitwise_or(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 | x2, of integers or booleans."""

class BitwiseXor(Elementwise): ...

def bitwise_xor(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 ^ x2, of integers or booleans."""

class BitwiseInvert(Elementwise): ...

def bitwise_invert(x: Operand, /) -> Tensor:
    """~x, of integers or booleans."""

class BitwiseLeftShift(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...

def bitwise_left_shift(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 << x2. A shift that is negative, or as wide as the dtype, shifts every bit out."""

class BitwiseRightShift(Elementwise): ...

def bitwise_right_shift(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 >> x2, keeping the sign. A negative or too wide shift shifts every bit out."""

def _truth(name: str, x: Operand) -> Tensor: ...
def logical_and(x1: Operand, x2: Operand, /) -> Tensor:
    """Where both operands are true, or not zero."""

def logical_or(x1: Operand, x2: Operand, /) -> Tensor:
    """Where either operand is true, or not zero."""

def logical_xor(x1: Operand, x2: Operand, /) -> Tensor:
    """Where just one operand is true, or not zero."""

def logical_not(x: Operand, /) -> Tensor:
    """Where `x` is false, or zero."""

def _in_double(x: Operand) -> Tensor: ...
def _close(
    name: str, x1: Operand, x2: Operand, rtol: float, atol: float, equal_nan: bool
) -> Tensor: ...
def isclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Where |x1 - x2| <= atol + rtol * |x2|. An infinity is close only to itself.

    >>> mt.isclose(mt.tensor([1.000001, 1.1]), 1.0)
    tensor([ True, False], shape=(2,), dtype=bool)
    """

def allclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""

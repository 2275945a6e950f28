# Made from the source by tools/make_stubs.py.
"""Kinds of elementwise op that share their rules, and helpers for gradient rules."""

from collections.abc import Callable
from typing import Any, ClassVar
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.tensor import Operand, Tensor
from minitensor.scalar_math import Scalar, by_type

class Analytic(Elementwise):
    """A function of one real or complex number that has a derivative in the complex sense."""

    scalar_slope: ClassVar[Any] = ...

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        """The derivative at `x`, where the function's value is `out`."""

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...
    def scaled(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor: ...

class Chain(Elementwise):
    """grad times a function's `scalar_slope`, for when that need not be differentiated."""

    function: type[Analytic]

    def formula(self, dtype: DType) -> Any: ...
    @property
    def numpy(self) -> Any:
        """A slope in terms of the result is plain arithmetic, which serves arrays too."""

    def __repr__(self) -> str: ...

def _chain(function: type[Analytic]) -> tuple[Chain, bool]:
    """The op, and whether its slope is in terms of the result."""

def _times(slope: Callable[[Scalar], Scalar]) -> Callable[[Scalar, Scalar], Scalar]: ...

class Inverse(Analytic):
    """An Analytic function whose slope is 1 / `run`. Dividing by that avoids an overflow."""

    def run(self, out: Tensor, x: Tensor) -> Tensor: ...
    def scaled(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor: ...

class Predicate(Elementwise):
    """An op whose answer is true or false."""

    def result_dtype(self, dtype: DType) -> DType: ...

class Stepwise(Elementwise):
    """An op that is flat between its jumps, so that its gradient is zero."""

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients: ...

def real_or_complex(real: Callable[..., Scalar], complex: Callable[..., Scalar]) -> by_type:
    """One formula from a real one and a complex one, which works in double precision."""

def conjugate(x: Tensor) -> Tensor:
    """The complex conjugate; a real tensor itself, not a copy."""

def nonzero_divisor(x: Tensor) -> Tensor:
    """`x` with ones for its zeros, to divide something that is zero wherever `x` is."""

def widened(x: Tensor) -> tuple[Tensor, DType]:
    """`x` in a floating dtype of at least 32 bits, and the dtype to round a result back to.

    A function made of several ops goes through this, so that half precision rounds once.
    """

def cast(x: Tensor, dtype: DType) -> Tensor:
    """`x` in a dtype; itself if it has that dtype."""

def in_double(name: str, *operands: Operand) -> tuple[list[Tensor], DType]:
    """Real operands as float64 tensors, and the dtype to round a result back to."""

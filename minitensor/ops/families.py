"""Kinds of elementwise op that share their rules, and helpers for gradient rules."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.promotion import Promote, promote, scalar_kind
from minitensor.core.tensor import Operand, Tensor
from minitensor.scalar_math import Scalar, by_type

_COMPLEX = Kind.COMPLEX


class Analytic(Elementwise):
    """A function of one real or complex number that has a derivative in the complex sense."""

    promote = Promote.TO_FLOAT
    numpy_serves = dtypes.REAL  # on complex special values NumPy follows the C library
    # The slope as a real formula of the value that is kept, so that the rule is one kernel.
    scalar_slope: ClassVar[Any] = None

    def slope(self, out: Tensor, x: Tensor) -> Tensor:
        """The derivative at `x`, where the function's value is `out`."""
        raise NotImplementedError

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        if self.scalar_slope and x._spec.dtype in dtypes.REAL and not is_grad_enabled():
            chain, reads_result = _chain(type(self))
            return (apply(chain, grad, out if reads_result else x),)
        if x._spec.dtype in dtypes.HALF:  # a slope may overflow where the gradient does not
            out = widened(out)[0] if Keep.RESULT in self.keeps else out
            x = widened(x)[0] if Keep.OPERANDS in self.keeps else x
        return (self.scaled(grad, out, x),)

    def scaled(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
        return grad * conjugate(self.slope(out, x))


class Chain(Elementwise):
    """grad times a function's `scalar_slope`, for when that need not be differentiated."""

    function: type[Analytic]

    name = "slope"

    def formula(self, dtype: DType) -> Any:
        return _times(self.function.scalar_slope)

    @property
    def numpy(self) -> Any:
        """A slope in terms of the result is plain arithmetic, which serves arrays too."""
        return _times(self.function.scalar_slope) if Keep.RESULT in self.function.keeps else None

    def __repr__(self) -> str:
        return f"slope({self.function.name})"


@functools.cache
def _chain(function: type[Analytic]) -> tuple[Chain, bool]:
    """The op, and whether its slope is in terms of the result."""
    return Chain(function), Keep.RESULT in function.keeps


@functools.cache
def _times(slope: Callable[[Scalar], Scalar]) -> Callable[[Scalar, Scalar], Scalar]:
    return lambda grad, kept: grad * slope(kept)


class Inverse(Analytic):
    """An Analytic function whose slope is 1 / `run`. Dividing by that avoids an overflow."""

    def run(self, out: Tensor, x: Tensor) -> Tensor:
        raise NotImplementedError

    def scaled(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
        return grad / conjugate(self.run(out, x))


class Predicate(Elementwise):
    """An op whose answer is true or false."""

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.bool_


class Stepwise(Elementwise):
    """An op that is flat between its jumps, so that its gradient is zero."""

    keeps = Keep.NOTHING

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
        return [lambda: mt.zeros_like(grad)] * len(operands)


def real_or_complex(real: Callable[..., Scalar], complex: Callable[..., Scalar]) -> by_type:
    """One formula from a real one and a complex one, which works in double precision."""
    return by_type(real=real, complex=lambda z: complex(np.complex128(z)))


def conjugate(x: Tensor) -> Tensor:
    """The complex conjugate; a real tensor itself, not a copy."""
    return mt.conj(x) if x._spec.dtype._kind is _COMPLEX else x


def nonzero_divisor(x: Tensor) -> Tensor:
    """`x` with ones for its zeros, to divide something that is zero wherever `x` is."""
    return mt.where(x == 0, 1, x)


def widened(x: Tensor) -> tuple[Tensor, DType]:
    """`x` in a floating dtype of at least 32 bits, and the dtype to round a result back to.

    A function made of several ops goes through this, so that half precision rounds once.
    """
    dtype = x._spec.dtype
    if dtype in dtypes.WIDE_REAL:
        return x, dtype
    if dtype not in dtypes.FLOATING:
        dtype = promote([dtype], Promote.TO_FLOAT)
    return cast(x, dtypes.compute_dtype(dtype)), dtype


def cast(x: Tensor, dtype: DType) -> Tensor:
    """`x` in a dtype; itself if it has that dtype."""
    return x if x._spec.dtype is dtype else mt.astype(x, dtype)


def in_double(name: str, *operands: Operand) -> tuple[list[Tensor], DType]:
    """Real operands as float64 tensors, and the dtype to round a result back to."""
    kinds = [scalar_kind(type(x)) for x in operands]
    tensors = [
        as_tensor(name, x) if kind is None else convert.from_number(name, x, dtypes.float64)
        for x, kind in zip(operands, kinds, strict=True)
    ]
    pairs = zip(tensors, kinds, strict=True)
    dtype = promote([x.dtype if kind is None else kind for x, kind in pairs], Promote.TO_FLOAT)
    if dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: {dtype} is not supported; take real() or abs() first")
    return [cast(x, dtypes.float64) for x in tensors], dtype

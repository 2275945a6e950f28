"""Ops that choose, element by element, among their operands."""

from __future__ import annotations

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_many, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Elementwise, Gradients, Transform
from minitensor.core.shapes import broadcasts_to
from minitensor.core.spec import Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.writing import as_value
from minitensor.scalar_math import Scalar


class Where(Elementwise):
    transforms = (Transform.NONE, Transform.CAST)
    computes = False
    numpy = staticmethod(np.where)

    @staticmethod
    def scalar(condition: Scalar, x: Scalar, y: Scalar) -> Scalar:
        return x if condition else y

    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]:
        if operands[0].dtype is not dtypes.bool_:
            raise DTypeError(f"the condition must be bool, not {operands[0].dtype}; try x != 0")
        return super().infer(dtype, *operands)

    def vjp(self, grad: Tensor, out: Tensor, condition: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return None, lambda: where(condition, grad, 0), lambda: where(condition, 0, grad)


def where(condition: Operand, x1: Operand, x2: Operand, /) -> Tensor:
    """x1 where the condition holds, and x2 elsewhere.

    >>> x = mt.tensor([-1, 2])
    >>> mt.where(x > 0, x, 0)
    tensor([0, 2], shape=(2,), dtype=int64)
    """
    return apply_many(Where(), condition, x1, x2)[0]


def masked_fill(x: Tensor, /, mask: Tensor, value: Operand) -> Tensor:
    """A copy of `x` with `value` wherever the mask is true."""
    x, mask = as_tensor("masked_fill", x), as_tensor("masked_fill", mask)
    if not broadcasts_to(mask.shape, x.shape):
        raise ShapeError(
            f"masked_fill: a mask of shape {mask.shape} does not broadcast to {x.shape}"
        )
    return where(mask, as_value("masked_fill", value, x, x.shape), x)


def _shares(grad: Tensor, wins: Tensor, ties: Tensor) -> Tensor:
    return where(ties, grad * 0.5, where(wins, grad, 0))


class Maximum(Elementwise):
    accepts = dtypes.ORDERED
    numpy = np.maximum

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return x if (x > y) | (x != x) else y

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: _shares(grad, ~(x < y), x == y), lambda: _shares(grad, ~(y < x), x == y)


def maximum(x1: Operand, x2: Operand, /) -> Tensor:
    """The larger of each pair, or NaN if either is. Equal values share the gradient."""
    return apply(Maximum(), x1, x2)


class Minimum(Elementwise):
    accepts = dtypes.ORDERED
    numpy = np.minimum

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return x if (x < y) | (x != x) else y

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: _shares(grad, ~(x > y), x == y), lambda: _shares(grad, ~(y > x), x == y)


def minimum(x1: Operand, x2: Operand, /) -> Tensor:
    """The smaller of each pair, or NaN if either is. Equal values share the gradient."""
    return apply(Minimum(), x1, x2)


class AtLeast(Maximum):
    """A lower bound. Unlike `maximum`, a value that lies on the bound keeps all its gradient."""

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: where(x < y, 0, grad), lambda: where(x < y, grad, 0)


class AtMost(Minimum):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: where(x > y, 0, grad), lambda: where(x > y, grad, 0)


def clip(x: Tensor, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`x` held between two bounds, either of which may be None."""
    result = x = as_tensor("clip", x)
    if x.dtype in dtypes.INTEGER:  # a bound that the dtype cannot reach is no bound
        min = None if isinstance(min, int) and min < mt.iinfo(x).min else min
        max = None if isinstance(max, int) and max > mt.iinfo(x).max else max
    if min is not None:
        result = apply(AtLeast(), result, min)
    if max is not None:
        result = apply(AtMost(), result, max)
    return x.clone() if result is x else result

"""Ops that choose, element by element, among their operands."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_in_place, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Elementwise, Gradients, Keep, Transform
from minitensor.core.promotion import scalar_kind
from minitensor.core.scalars import scalar_array
from minitensor.core.shapes import broadcasts_to
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops import writing
from minitensor.scalar_math import Scalar


class Where(Elementwise):
    transforms = (Transform.NONE, Transform.CAST)
    keeps = Keep.OTHERS
    computes = may_warn = False
    numpy = staticmethod(np.where)

    @staticmethod
    def scalar(condition: Scalar, x: Scalar, y: Scalar) -> Scalar:
        return x if condition else y

    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]:
        if operands[0].dtype is not dtypes.bool_:
            raise DTypeError(f"the condition must be bool, not {operands[0].dtype}; try x != 0")
        return super().infer(dtype, *operands)

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        shape, dtype = result.shape, result.dtype._numpy
        if operands[0].shape != shape or operands[1].shape not in (shape, ()):
            return None

        is_whole = operands[2].shape == shape

        def chosen(condition: Array, x: Array, y: Array) -> Array:
            if is_whole:
                out = y.copy()
            else:
                out = np.empty(shape, dtype)
                out[...] = y
            np.putmask(out, condition, x)
            return out

        return chosen

    def numpy_into_for(self, *operands: Spec) -> Callable[..., object]:
        """For `write_where`, whose result is its last operand."""
        mask, value, target = operands
        if mask.shape == target.shape and target.contiguous and not value.ndim:
            return lambda condition, x, y, out: np.putmask(out, condition, x)
        return lambda condition, x, y, out: np.copyto(out, x, where=condition)

    def vjp(self, grad: Tensor, out: Tensor, condition: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return None, lambda: where(condition, grad, 0), lambda: where(condition, 0, grad)


_WHERE = Where()


def where(condition: Operand, x1: Operand, x2: Operand, /) -> Tensor:
    """x1 where the condition holds, and x2 elsewhere.

    >>> x = mt.tensor([-1, 2])
    >>> mt.where(x > 0, x, 0)
    tensor([0, 2], shape=(2,), dtype=int64)
    """
    return apply(_WHERE, condition, x1, x2)


def masked_fill(x: Tensor, /, mask: Tensor, value: Operand) -> Tensor:
    """A copy of `x` with `value` wherever the mask is true."""
    x, mask = as_tensor("masked_fill", x), as_tensor("masked_fill", mask)
    shape = x._spec.shape
    if mask._spec.shape != shape and not broadcasts_to(mask._spec.shape, shape):
        raise ShapeError(f"masked_fill: a mask of shape {mask.shape} does not broadcast to {shape}")
    return apply(_WHERE, mask, _filling("masked_fill", value, x), x)


def _filling(name: str, value: Operand, x: Tensor) -> Operand:
    """A value that suits `x`. A number stays one, and takes that dtype by promotion."""
    if (kind := scalar_kind(type(value))) is None:
        return writing.as_value(name, value, x, x._spec.shape)
    writing.check_kind(name, kind, x._spec.dtype)
    if x._spec.dtype in dtypes.INTEGER:  # or an error for its range would name `where`
        scalar_array(name, x._spec.dtype, value)
    return value


def write_where(name: str, x: Tensor, mask: Tensor, value: Operand) -> None:
    """`masked_fill` in place, for a mask that suits `x`."""
    value = _filling(name, value, x)
    recorded = writing.is_recorded(name, x, value)
    if recorded or writing.overlap(x, value) or writing.overlap(x, mask):
        # The mask is the caller's to change, and a history that kept `x` itself would be a cycle.
        old = x.clone() if isinstance(value, Tensor) and value.requires_grad else x
        writing.assign(name, x, apply(_WHERE, mask.clone(), value, old), reads_old=True)
    else:
        apply_in_place(_WHERE, (2,), mask, value, x, name=name)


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


_MAXIMUM = Maximum()


def maximum(x1: Operand, x2: Operand, /) -> Tensor:
    """The larger of each pair, or NaN if either is. Equal values share the gradient."""
    return apply(_MAXIMUM, x1, x2)


class Minimum(Elementwise):
    accepts = dtypes.ORDERED
    numpy = np.minimum

    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar:
        return x if (x < y) | (x != x) else y

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: _shares(grad, ~(x > y), x == y), lambda: _shares(grad, ~(y > x), x == y)


_MINIMUM = Minimum()


def minimum(x1: Operand, x2: Operand, /) -> Tensor:
    """The smaller of each pair, or NaN if either is. Equal values share the gradient."""
    return apply(_MINIMUM, x1, x2)


class AtLeast(Maximum):
    """A lower bound. Unlike `maximum`, a value that lies on the bound keeps all its gradient."""

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: where(x < y, 0, grad), lambda: where(x < y, grad, 0)


class AtMost(Minimum):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return lambda: where(x > y, 0, grad), lambda: where(x > y, grad, 0)


_at_least, _at_most = Maximum.scalar, Minimum.scalar


class Clip(Elementwise):
    """AtLeast and then AtMost."""

    accepts = dtypes.ORDERED

    @staticmethod
    def scalar(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
        return _at_most(_at_least(x, low), high)

    def numpy(self, x: Array, low: Array, high: Array) -> Array:
        return np.minimum(np.maximum(x, low), high)

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        return self.numpy if result.ndim and all(x.contiguous for x in operands) else None

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Gradients:
        below, above = x < low, maximum(x, low) > high
        return (
            lambda: where(below | above, 0, grad),
            lambda: where(below & ~above, grad, 0),
            lambda: where(above, grad, 0),
        )


_CLIP = Clip()


def clip(x: Tensor, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`x` held between two bounds, either of which may be None."""
    x = as_tensor("clip", x)
    if x._spec.dtype in dtypes.INTEGER:  # a bound that the dtype cannot reach is no bound
        limits = mt.iinfo(x)
        min = None if isinstance(min, int) and min < limits.min else min
        max = None if isinstance(max, int) and max > limits.max else max
    if min is None:
        return x.clone() if max is None else apply(AtMost(), x, max)
    return apply(AtLeast(), x, min) if max is None else apply(_CLIP, x, min, max)

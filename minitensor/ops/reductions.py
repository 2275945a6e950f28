"""Sums, products, extremes and counts. `axis=None` reduces every axis, and `axis=()` none."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, DTypeLike, Kind, as_dtype
from minitensor.core.op import Gradients, Keep, Reduction
from minitensor.core.plan import planned
from minitensor.core.promotion import Promote
from minitensor.core.registry import SMALL
from minitensor.core.shapes import Axes, Shape, as_axes, as_int, as_ints
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, conjugate
from minitensor.scalar_math import Scalar, by_type
from minitensor.scalar_math.primitives import larger, regrouped_sum, smaller


def reduce(op: type[Reduction], x: Tensor, axis: Axes, keepdims: bool, *more: Any) -> Tensor:
    """Apply a reduction, from the arguments that a user gives."""
    x = as_tensor(op.name, x)
    axes = axis if axis is None or type(axis) is int else _listed_axes(op.name, axis)
    if more:  # numbers, which must not be taken for their equals
        return apply(op(_sorted_axes(op.name, axes, x._spec.ndim), bool(keepdims), *more), x)
    return apply(_made(op, axes, x._spec.ndim, bool(keepdims)), x)


def _listed_axes(name: str, axis: Any) -> tuple[int, ...]:
    if name in ("max", "min") and _is_an_operand(axis):
        raise TypeError(
            f"{name}: the second argument is an axis; to compare two tensors, or a tensor and a "
            f"number, write mt.{name}imum(x, y)"
        )
    return as_ints(name, axis)


def _is_an_operand(axis: object) -> bool:
    if isinstance(axis, Tensor):
        return axis.ndim > 0 or axis.dtype not in dtypes.INTEGER
    return isinstance(axis, (float, np.floating, np.ndarray)) and np.asarray(axis).dtype.kind == "f"


@planned
def _sorted_axes(name: str, axes: Axes, ndim: int) -> tuple[int, ...]:
    return tuple(sorted(as_axes(name, axes, ndim)))


@planned
def _made(op: type[Reduction], axes: Axes, ndim: int, keepdims: bool) -> Reduction:
    return op(_sorted_axes(op.name, axes, ndim), keepdims)


def restored(op: Reduction, result: Tensor, shape: Shape) -> Tensor:
    """A reduction's result, or its gradient, in a form that broadcasts against the operand."""
    return result if op.keepdims or not result._spec.ndim else mt.reshape(result, _kept(op, shape))


_kept = planned(Reduction.kept_shape)


# What sums and products run in, by NumPy's letter for the kind of dtype ("V" is bfloat16).
WIDEST: dict[str, Any] = {
    "b": np.int64,
    "i": np.int64,
    "u": np.uint64,
    "f": np.float64,
    "V": np.float64,
    "c": np.complex128,
}


def accumulator(dtype: DType) -> Any:
    """The NumPy type that sums and products of a dtype run in."""
    return WIDEST[dtype._numpy.kind]


class Accumulation(Reduction):
    def result_dtype(self, dtype: DType) -> DType:
        return dtype if dtype._kind >= Kind.REAL else as_dtype(accumulator(dtype))


_ONES = np.ones(SMALL)
_plus = by_type(real=regrouped_sum, other=lambda total, x: total + x)
larger_of: by_type = by_type(real=larger, other=lambda a, b: b if b > a else a)
smaller_of: by_type = by_type(real=smaller, other=lambda a, b: b if b < a else a)


class Sum(Accumulation):
    keeps = Keep.NOTHING
    vectorises = dtypes.ORDERED

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return accumulator(dtype)(0)

    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar:
        return _plus(total, x)

    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar:
        return a + b

    def numpy(self, x: Array) -> Any:
        return self.fold(np.add, x, WIDEST[x.dtype.kind])

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        if type(self) not in (Sum, Mean) or result.dtype is not dtypes.float32:
            return None
        fold: Any = np.add.reduce
        axes = None if len(self.axes) == operands[0].ndim else self.axes  # which is quicker
        keepdims, wide = self.keepdims, np.dtype(np.float64)
        narrow, count = result.dtype._numpy, self.count(operands[0].shape)
        if total := self._by_dot(operands[0]):
            if type(self) is Sum:
                return lambda x: np.asarray(total(x), narrow)
            return lambda x: np.asarray(total(x) / count, narrow)
        if type(self) is Sum:
            return lambda x: np.asarray(fold(x, axes, wide, None, keepdims), narrow, order="C")
        return lambda x: np.asarray(fold(x, axes, wide, None, keepdims) / count, narrow, order="C")

    def _by_dot(self, x: Spec) -> Callable[[Array], Any] | None:
        """A product with ones in float64, which starts in half the time of NumPy's sum."""
        if self.keepdims or not 1 < x.size < SMALL:
            return None
        ones = _ONES[: int(self.count(x.shape))]
        if self.axes == (0,) and x.ndim <= 2:
            return ones.dot
        if self.axes == (1,) and x.ndim == 2:
            return lambda x: x.dot(ones)
        return (lambda x: ones.dot(x.ravel())) if len(self.axes) == x.ndim else None

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        shape = x._spec.shape
        return (mt.broadcast_to(restored(self, grad, shape), shape),)


def _in_dtype(
    op: type[Reduction], x: Tensor, axis: Axes, dtype: DTypeLike, keepdims: bool
) -> Tensor:
    return cast(reduce(op, mt.astype(x, dtype, copy=False), axis, keepdims), as_dtype(dtype))


def sum(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The sum, accumulated in 64 bits. Integers and booleans give int64, or uint64 if unsigned.

    >>> mt.sum(mt.ones(2, 3), axis=0)
    tensor([2., 2., 2.], shape=(3,), dtype=float32)
    """
    if dtype is None:
        return reduce(Sum, x, axis, keepdims)
    return _in_dtype(Sum, x, axis, dtype, keepdims)


_over = by_type(
    real=lambda total, count: total / count,
    complex=lambda total, count: complex(total.real / count, total.imag / count),
)


class Mean(Sum):
    promote = Promote.TO_FLOAT

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        return _over(state, count)

    def numpy(self, x: Array) -> Any:
        if x.dtype.kind != "c":
            return self.real_mean(x)
        result = np.array(self.real_mean(x.real), np.complex128)
        result.imag = self.real_mean(x.imag)
        return result

    def real_mean(self, x: Array) -> Any:
        return self.fold(np.add, x, np.float64) / self.count(x.shape)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return super().vjp(grad / self.count(x._spec.shape), out, x)


class ScaledMean(Mean):
    """Mean in double precision. A second, scaled-down sum answers if the plain one overflows."""

    name = "mean"
    vectorises = frozenset()

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return Sum.start(dtype), Sum.start(dtype)

    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar:
        return total[0] + x, total[1] + _over(x, 2.0**64)

    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar:
        return a[0] + b[0], a[1] + b[1]

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        finite = state[0] - state[0] == 0
        return _over(state[0], count) if finite else _over(state[1], count / 2.0**64)

    def real_mean(self, x: Array) -> Any:
        plain = super().real_mean(x)
        if np.isfinite(plain).all():
            return plain
        return np.where(np.isfinite(plain), plain, super().real_mean(x / 2.0**64) * 2.0**64)


_DOUBLE = frozenset({dtypes.float64, dtypes.complex128})


def mean(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The arithmetic mean; NaN of no elements. Integers give float32."""
    double = as_tensor("mean", x)._spec.dtype in _DOUBLE
    return reduce(ScaledMean if double else Mean, x, axis, keepdims)


class Prod(Accumulation):
    prefers_order = True  # large and small factors that alternate would overflow in separate lanes

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return accumulator(dtype)(1)

    @staticmethod
    def step(product: Scalar, x: Scalar, position: int) -> Scalar:
        return product * x

    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar:
        return a * b

    def numpy(self, x: Array) -> Any:
        return self.fold(np.multiply, x, WIDEST[x.dtype.kind])

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        last = tuple(range(x.ndim - len(self.axes), x.ndim))
        moved = mt.moveaxis(x, self.axes, last)
        rows = moved.reshape(*moved.shape[: x.ndim - len(last)], int(self.count(x.shape)))
        others = mt.moveaxis(product_of_others(rows).reshape(moved.shape), last, self.axes)
        return (restored(self, grad, x.shape) * conjugate(others),)


def product_of_others(x: Tensor) -> Tensor:
    """For each element, the product of the rest of its row. Dividing would fail at a zero."""
    before = mt.cumulative_prod(x, axis=-1, include_initial=True)[..., :-1]
    after = mt.cumulative_prod(x.flip(-1), axis=-1, include_initial=True)[..., :-1]
    return before * after.flip(-1)


def prod(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The product. Integers and booleans give int64, or uint64 if unsigned."""
    if dtype is None:
        return reduce(Prod, x, axis, keepdims)
    return _in_dtype(Prod, x, axis, dtype, keepdims)


def _limits(dtype: DType) -> tuple[Scalar, Scalar]:
    """The lowest and highest values of a dtype, as a kernel found them."""
    if dtype is dtypes.bool_:
        return np.uint8(0), np.uint8(1)
    held = dtypes.compute_dtype(dtype)._numpy.type
    if dtype in dtypes.REAL:
        return held(-math.inf), held(math.inf)
    return held(mt.iinfo(dtype).min), held(mt.iinfo(dtype).max)


class Extreme(Reduction):
    accepts = dtypes.ORDERED
    keeps = Keep.OPERANDS | Keep.RESULT
    vectorises = dtypes.ORDERED
    needs_elements = True

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        chosen = (x == restored(self, out, x.shape)) | mt.isnan(x)
        ties = cast(sum(chosen, self.axes, keepdims=True), dtypes.compute_dtype(x.dtype))
        return (mt.where(chosen, restored(self, grad, x.shape) / ties, 0),)


class Max(Extreme):
    @staticmethod
    def start(dtype: DType) -> Scalar:
        return _limits(dtype)[0]

    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return larger_of(best, x)

    merge = step

    def numpy(self, x: Array) -> Any:
        return self.fold(np.maximum, x)


def max(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The largest value, or NaN if there is one. Equal values share the gradient."""
    return reduce(Max, x, axis, keepdims)


class Min(Extreme):
    @staticmethod
    def start(dtype: DType) -> Scalar:
        return _limits(dtype)[1]

    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return smaller_of(best, x)

    merge = step

    def numpy(self, x: Array) -> Any:
        return self.fold(np.minimum, x)


def min(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The smallest value, or NaN if there is one. Equal values share the gradient."""
    return reduce(Min, x, axis, keepdims)


def _better(a: Scalar, b: Scalar, b_is_ahead: bool) -> Scalar:
    """Of two (value, position) pairs, the one ahead. NaN leads, and a tie goes to the first."""
    a_is_nan, b_is_nan = a[0] != a[0], b[0] != b[0]
    tied = (a[0] == b[0]) | (a_is_nan & b_is_nan)
    take = b[1] < a[1] if tied else b_is_ahead | b_is_nan
    return (b[0] if take else a[0]), (b[1] if take else a[1])


class ArgExtreme(Reduction):
    extreme: ClassVar[type[Extreme]]
    accepts = dtypes.ORDERED
    needs_elements = True

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar:
        return state[1]

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        find = getattr(np.ndarray, self.name)
        return self.numpy if result.ndim else lambda x: np.asarray(find(x))

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.int64


class Argmax(ArgExtreme):
    extreme = Max

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return _limits(dtype)[0], np.int64(2**63 - 1)

    @staticmethod
    def step(best: Scalar, x: Scalar, position: int) -> Scalar:
        return _better(best, (x, position), x > best[0])

    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar:
        return _better(a, b, b[0] > a[0])

    def numpy(self, x: Array) -> Any:
        return x.argmax(self.axes[0], keepdims=self.keepdims)


class Argmin(ArgExtreme):
    extreme = Min

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return _limits(dtype)[1], np.int64(2**63 - 1)

    @staticmethod
    def step(best: Scalar, x: Scalar, position: int) -> Scalar:
        return _better(best, (x, position), x < best[0])

    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar:
        return _better(a, b, b[0] < a[0])

    def numpy(self, x: Array) -> Any:
        return x.argmin(self.axes[0], keepdims=self.keepdims)


def _position(op: type[ArgExtreme], x: Tensor, axis: int | None, keepdims: bool) -> Tensor:
    x = as_tensor(op.name, x)
    if axis is not None:
        return apply(_made(op, as_int(op.name, axis), x._spec.ndim, bool(keepdims)), x)
    found = apply(_made(op, 0, 1, False), x if x._spec.ndim == 1 else mt.flatten(x))
    return found.reshape((1,) * x.ndim) if keepdims else found


def argmax(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The position of the first largest value, or first NaN; in row-major order if no axis."""
    return _position(Argmax, x, axis, keepdims)


def argmin(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The position of the first smallest value, or first NaN; in row-major order if no axis."""
    return _position(Argmin, x, axis, keepdims)


class CountNonzero(Reduction):
    merge = staticmethod(Sum.merge)

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return np.int64(0)

    @staticmethod
    def step(count: Scalar, x: Scalar, position: int) -> Scalar:
        return count + (x != 0)

    def numpy(self, x: Array) -> Any:
        return self.fold(np.add, x != 0, np.int64)

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.int64


def count_nonzero(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The number of elements that are true, or not zero."""
    return reduce(CountNonzero, x, axis, keepdims)


class AnyTrue(Reduction):
    name = "any"
    vectorises = frozenset([dtypes.bool_])

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return np.uint8(0)

    @staticmethod
    def step(found: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return found | np.uint8(x != 0)

    merge = step

    def numpy(self, x: Array) -> Any:
        return x.any(self.axes, keepdims=self.keepdims)

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.bool_


def any(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Whether some element is true, or not zero."""
    return reduce(AnyTrue, x, axis, keepdims)


class AllTrue(AnyTrue):
    name = "all"

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return np.uint8(1)

    @staticmethod
    def step(found: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return found & np.uint8(x != 0)

    merge = step

    def numpy(self, x: Array) -> Any:
        return x.all(self.axes, keepdims=self.keepdims)


def all(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Whether every element is true, or not zero."""
    return reduce(AllTrue, x, axis, keepdims)

# Made from the source by tools/make_stubs.py.
"""Sums, products, extremes and counts. `axis=None` reduces every axis, and `axis=()` none."""

from collections.abc import Callable
from typing import Any, ClassVar
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Gradients, Reduction
from minitensor.core.plan import planned
from minitensor.core.shapes import Axes, Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

def reduce(op: type[Reduction], x: Tensor, axis: Axes, keepdims: bool, *more: Any) -> Tensor:
    """Apply a reduction, from the arguments that a user gives."""

def _listed_axes(name: str, axis: Any) -> tuple[int, ...]: ...
def _is_an_operand(axis: object) -> bool: ...
@planned
def _sorted_axes(name: str, axes: Axes, ndim: int) -> tuple[int, ...]: ...
@planned
def _made(op: type[Reduction], axes: Axes, ndim: int, keepdims: bool) -> Reduction: ...
def restored(op: Reduction, result: Tensor, shape: Shape) -> Tensor:
    """A reduction's result, or its gradient, in a form that broadcasts against the operand."""

WIDEST: dict[str, Any] = ...

def accumulator(dtype: DType) -> Any:
    """The NumPy type that sums and products of a dtype run in."""

class Accumulation(Reduction):
    def result_dtype(self, dtype: DType) -> DType: ...

class Sum(Accumulation):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def _by_dot(self, x: Spec) -> Callable[[Array], Any] | None:
        """A product with ones in float64, which starts in half the time of NumPy's sum."""

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def _in_dtype(
    op: type[Reduction], x: Tensor, axis: Axes, dtype: DTypeLike, keepdims: bool
) -> Tensor: ...
def sum(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The sum, accumulated in 64 bits. Integers and booleans give int64, or uint64 if unsigned.

    >>> mt.sum(mt.ones(2, 3), axis=0)
    tensor([2., 2., 2.], shape=(3,), dtype=float32)
    """

class Mean(Sum):
    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def real_mean(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class ScaledMean(Mean):
    """Mean in double precision. A second, scaled-down sum answers if the plain one overflows."""

    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar: ...
    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def real_mean(self, x: Array) -> Any: ...

def mean(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The arithmetic mean; NaN of no elements. Integers give float32."""

class Prod(Accumulation):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(product: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def product_of_others(x: Tensor) -> Tensor:
    """For each element, the product of the rest of its row. Dividing would fail at a zero."""

def prod(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The product. Integers and booleans give int64, or uint64 if unsigned."""

def _limits(dtype: DType) -> tuple[Scalar, Scalar]:
    """The lowest and highest values of a dtype, as a kernel found them."""

class Extreme(Reduction):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Max(Extreme):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

def max(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The largest value, or NaN if there is one. Equal values share the gradient."""

class Min(Extreme):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

def min(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The smallest value, or NaN if there is one. Equal values share the gradient."""

def _better(a: Scalar, b: Scalar, b_is_ahead: bool) -> Scalar:
    """Of two (value, position) pairs, the one ahead. NaN leads, and a tie goes to the first."""

class ArgExtreme(Reduction):
    extreme: ClassVar[type[Extreme]]

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def result_dtype(self, dtype: DType) -> DType: ...

class Argmax(ArgExtreme):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

class Argmin(ArgExtreme):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

def _position(op: type[ArgExtreme], x: Tensor, axis: int | None, keepdims: bool) -> Tensor: ...
def argmax(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The position of the first largest value, or first NaN; in row-major order if no axis."""

def argmin(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The position of the first smallest value, or first NaN; in row-major order if no axis."""

class CountNonzero(Reduction):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(count: Scalar, x: Scalar, position: int) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def result_dtype(self, dtype: DType) -> DType: ...

def count_nonzero(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The number of elements that are true, or not zero."""

class AnyTrue(Reduction):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(found: Scalar, x: Scalar, position: int = 0) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def result_dtype(self, dtype: DType) -> DType: ...

def any(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Whether some element is true, or not zero."""

class AllTrue(AnyTrue):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(found: Scalar, x: Scalar, position: int = 0) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

def all(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Whether every element is true, or not zero."""

# Made from the source by tools/make_stubs.py.
"""Functions that pass over NaN, as over a missing value. A NaN's gradient is 0."""

from collections.abc import Callable
from typing import Any
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.shapes import Axes
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.reductions import Extreme, Sum
from minitensor.scalar_math import Scalar

class NanToNum(Elementwise):
    @staticmethod
    def scalar(x: Scalar, nan: Scalar, posinf: Scalar, neginf: Scalar) -> Scalar: ...
    def numpy(self, x: Array, nan: Array, posinf: Array, neginf: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *numbers: Tensor) -> Gradients: ...

def nan_to_num(
    x: Tensor, /, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`x` with numbers for NaN and the infinities: by default 0, and the dtype's limits.

    >>> mt.nan_to_num(mt.tensor([mt.nan, mt.inf, 1.0]), posinf=9.0)
    tensor([0., 9., 1.], shape=(3,), dtype=float32)
    """

def _either(choose: Callable[[Tensor, Tensor], Tensor], x1: Operand, x2: Operand) -> Tensor: ...
def fmax(x1: Operand, x2: Operand, /) -> Tensor:
    """The larger of each pair, or the one that is not NaN.

    >>> mt.fmax(mt.tensor([1.0, mt.nan]), 0.0)
    tensor([1., 0.], shape=(2,), dtype=float32)
    """

def fmin(x1: Operand, x2: Operand, /) -> Tensor:
    """The smaller of each pair, or the one that is not NaN.

    >>> mt.fmin(mt.tensor([1.0, mt.nan]), 2.0)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """

class Nansum(Sum):
    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def nansum(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """`sum` of the values that are not NaN.

    >>> mt.nansum(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(3., shape=(), dtype=float32)
    """

def nanmean(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """`mean` of the values that are not NaN; NaN if there are none.

    >>> mt.nanmean(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(1.5, shape=(), dtype=float32)
    """

class NanExtreme(Extreme):
    """Its state is NaN until it has met a number."""

    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Nanmax(NanExtreme):
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

class Nanmin(NanExtreme):
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

def _extreme(
    op: type[NanExtreme], plain: type[Extreme], x: Tensor, axis: Axes, keepdims: bool
) -> Tensor: ...
def nanmax(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """`max` of the values that are not NaN; NaN if there are none.

    >>> mt.nanmax(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(2., shape=(), dtype=float32)
    """

def nanmin(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """`min` of the values that are not NaN; NaN if there are none.

    >>> mt.nanmin(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(1., shape=(), dtype=float32)
    """

def _spread(name: str, x: Tensor, axis: Axes, correction: float, keepdims: bool) -> Tensor: ...
def nanvar(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """`var` of the values that are not NaN.

    >>> mt.nanvar(mt.tensor([1.0, mt.nan, 5.0]))
    tensor(4., shape=(), dtype=float32)
    """

def nanstd(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """`std` of the values that are not NaN.

    >>> mt.nanstd(mt.tensor([1.0, mt.nan, 5.0]))
    tensor(2., shape=(), dtype=float32)
    """

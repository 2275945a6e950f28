# Made from the source by tools/make_stubs.py.
"""Reductions that must take care over rounding and overflow: spreads, norms and logsumexp."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Reduction
from minitensor.core.shapes import Axes, Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

class MeanSquare(Reduction):
    """The sum of |x|², in float64, over a divisor."""

    divisor: float

    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def count(self, shape: Shape) -> float: ...
    def numpy(self, x: Array) -> Any: ...
    def result_dtype(self, dtype: DType) -> DType: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Norm(MeanSquare):
    """The root of MeanSquare, for dtypes whose squares float64 holds."""

    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class ScaledMeanSquare(MeanSquare):
    """MeanSquare in double precision: it sums at three scales, and uses one that fits."""

    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar: ...
    @staticmethod
    def merge(a: Scalar, b: Scalar) -> Scalar: ...
    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def scaled(self, x: Array) -> tuple[Array, Array]:
        """For the NumPy form: the mean square of x / scale, and the scale."""

    def numpy(self, x: Array) -> Any: ...

def _fitting(totals: Scalar) -> tuple[Scalar, Scalar]:
    """Of the three sums, one that is in range, and what its values were divided by."""

class ScaledNorm(ScaledMeanSquare, Norm):
    @staticmethod
    def finish(state: Scalar, count: Scalar) -> Scalar: ...
    def numpy(self, x: Array) -> Any: ...

def root_mean_square(x: Tensor, axis: Axes, keepdims: bool, divisor: float = 1.0) -> Tensor:
    """sqrt(sum(|x|²) / divisor), with no overflow or underflow. Its gradient at 0 is 0."""

class ScaledDivide(Elementwise):
    """x / y * scale in one pass, for a constant scale."""

    @staticmethod
    def scalar(x: Scalar, y: Scalar, scale: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor, scale: Tensor) -> Gradients: ...

def over_length(x: Tensor, axes: tuple[int, ...], least: float) -> Tensor:
    """x / max(‖x‖, least), by way of a fraction of the norm that is too small to overflow."""

class Centre(Elementwise):
    """(x - mean) / 4, since the difference itself may overflow. Only x has a gradient."""

    @staticmethod
    def scalar(x: Scalar, mean: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, mean: Tensor) -> Gradients: ...

def _spread(name: str, x: Tensor, axis: Axes, correction: float, keepdims: bool) -> Tensor:
    """The variance, or if the name is "std" its root."""

def var(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """The variance, with divisor N - correction. `correction=1` gives the sample variance."""

def std(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """The standard deviation, with divisor N - correction. Where it is 0, so is its gradient."""

def logsumexp(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow. Where it is infinite, its gradient is 0."""

# Made from the source by tools/make_stubs.py.
"""Running extremes, and running sums of exponentials."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Reduction
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.reductions import Max
from minitensor.ops.scans import Scan
from minitensor.ops.sorting import ValuesAndIndices
from minitensor.scalar_math import Scalar

class Record(Max):
    """Max by a plain comparison, which is quicker where each step must wait for the last."""

    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar: ...

class CumulativeMax(Scan):
    def numpy(self, x: Array) -> Any: ...

class Leading(Elementwise):
    """A value's place if it is the best so far, or NaN; and otherwise 0."""

    @staticmethod
    def scalar(key: Scalar, best: Scalar, place: Scalar) -> Scalar: ...
    def result_dtype(self, dtype: DType) -> DType: ...

def _running_best(name: str, x: Tensor, axis: int) -> ValuesAndIndices: ...
def cummax(x: Tensor, /, axis: int) -> ValuesAndIndices:
    """The largest value so far along an axis, or NaN after one, and its latest index.

    >>> mt.cummax(mt.tensor([1, 3, 2]), 0).values
    tensor([1, 3, 3], shape=(3,), dtype=int64)
    """

def cummin(x: Tensor, /, axis: int) -> ValuesAndIndices:
    """The smallest value so far along an axis, or NaN after one, and its latest index.

    >>> mt.cummin(mt.tensor([2, 3, 1]), 0).indices
    tensor([0, 0, 2], shape=(3,), dtype=int64)
    """

class LogOfSum(Reduction):
    @staticmethod
    def start(dtype: DType) -> Scalar: ...
    @staticmethod
    def step(total: Scalar, x: Scalar, position: int = 0) -> Scalar: ...

class Logcumsumexp(Scan):
    def numpy(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def logcumsumexp(x: Tensor, /, axis: int) -> Tensor:
    """log(cumulative_sum(exp(x))), without overflow. Where it is infinite, its gradient is 0.

    >>> mt.logcumsumexp(mt.tensor([-mt.inf, 1000.0, 0.0]), 0)
    tensor([ -inf, 1000., 1000.], shape=(3,), dtype=float32)
    """

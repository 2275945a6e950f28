# Made from the source by tools/make_stubs.py.
"""Drawing indices in proportion to their weights."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.random import Generator
from minitensor.scalar_math import Scalar

class Shares(Op):
    """`_shares` as one op, for the CPU."""

    needed: int
    summed: bool

    def infer(self, dtype: DType, weights: Spec) -> Spec: ...
    def numpy(self, weights: Array) -> Array: ...
    def fault(self, weights: Array) -> ValueError: ...

def _shares(weights: Tensor, needed: int, summed: bool) -> Tensor:
    """The weights, checked and in float64. If `summed`, each row's running sums, which end at 1."""

class Arrival(Elementwise):
    """The logarithm of an exponential wait at the rate of a weight, from a number in [0, 1)."""

    @staticmethod
    def scalar(u: Scalar, weight: Scalar) -> Scalar: ...
    def numpy(self, u: Array, weights: Array) -> Any: ...

def multinomial(
    weights: Tensor,
    /,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Indices drawn in proportion to a vector of weights, or to each row of a matrix of them."""

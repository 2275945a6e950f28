# Made from the source by tools/make_stubs.py.
"""Measures of every pair of rows: distances, covariances and correlations."""

from typing import Literal, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

ComputeMode: TypeAlias = Literal[
    "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"
]
BLOCK: int = ...

def cdist(
    x1: Tensor,
    x2: Tensor,
    /,
    p: float = 2.0,
    compute_mode: ComputeMode = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The `p`-norm of the difference of each row of x1 and each row of x2. Stacks broadcast.

    For p=2, a matrix product in float64 is much faster than the differences. By default it serves
    narrower dtypes with over 25 rows; `compute_mode` can demand or forbid it.

    >>> mt.cdist(mt.tensor([[0.0, 0.0]]), mt.tensor([[3.0, 4.0], [0.0, 1.0]]))
    tensor([[5., 1.]], shape=(1, 2), dtype=float32)
    """

class Distance(Elementwise):
    """|a - b| from |a|², |b|² and 2 a·b, in float64. Squares within `noise` of 0 are rounding."""

    dtype: DType

    @staticmethod
    def scalar(of_a: Scalar, of_b: Scalar, of_both: Scalar, noise: Scalar) -> Scalar: ...
    def numpy(self, of_a: Array, of_b: Array, of_both: Array, noise: Array) -> Array: ...
    def result_dtype(self, dtype: DType) -> DType: ...
    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients: ...

def _by_product(a: Tensor, b: Tensor, dtype: DType) -> Tensor: ...
def _weights(name: str, weights: Tensor, count: int) -> Tensor: ...
def _variables(name: str, x: Tensor) -> Tensor:
    """As a matrix, in double precision."""

def _centred(rows: Tensor, may_overflow: bool) -> Tensor: ...
def _rounded(matrix: Tensor, x: Tensor) -> Tensor: ...
def cov(
    x: Tensor,
    /,
    *,
    correction: float = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of variables in rows, with divisor N - correction. One gives a 0-d result.

    `fweights` says how often each observation was made, and `aweights` how much it counts.

    >>> mt.cov(mt.tensor([[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]]))
    tensor([[ 1., -2.],
            [-2.,  4.]], shape=(2, 2), dtype=float32)
    """

def corrcoef(x: Tensor, /) -> Tensor:
    """Pearson's correlations of variables in rows. A constant variable's are NaN.

    >>> mt.corrcoef(mt.tensor([[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]]))
    tensor([[ 1., -1.],
            [-1.,  1.]], shape=(2, 2), dtype=float32)
    """

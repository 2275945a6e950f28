# Made from the source by tools/make_stubs.py.
"""The matrix exponential."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack

def _norm(a: Array) -> Array: ...

class MatrixExp(Lapack):
    """By scaling and squaring, each matrix by its own count."""

    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def compute(self, a: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

def matrix_exp(x: Tensor, /) -> Tensor:
    """The sum of xᵏ / k! for each square matrix. One with an infinity or a NaN gives NaN.

    >>> mt.linalg.matrix_exp(mt.tensor([[0.0, 2.0], [0.0, 0.0]]))
    tensor([[1., 2.],
            [0., 1.]], shape=(2, 2), dtype=float32)
    """

# Made from the source by tools/make_stubs.py.
"""Checks of tensors' values. They are ops, so that a compiled function repeats them."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

class Require(Elementwise):
    rule: str
    error: type[Exception]

    @staticmethod
    def scalar(holds: Scalar, value: Scalar) -> Scalar: ...
    def fault(self, holds: Array, values: Array) -> Exception: ...
    def numpy(self, holds: Array, values: Array) -> Array: ...
    def result_dtype(self, dtype: DType) -> DType: ...

def require(holds: Tensor, values: Tensor, rule: str, error: type[Exception] = ValueError) -> None:
    """Raise an error, with the rule and the first value that breaks it, unless all hold.

    A GPU does not wait to find out. It raises at the next wait, with any of the values.
    """

# Made from the source by tools/make_stubs.py.
"""The commonest check, that values lie between two numbers, as one op."""

from collections.abc import Callable
from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.spec import Array
from minitensor.scalar_math import Scalar

class Within(Elementwise):
    """Raises ValueError for a value outside an interval. An infinite bound refuses only NaN."""

    low: float
    high: float
    ends: str
    whole: bool
    rule: str

    def result_dtype(self, dtype: DType) -> DType: ...
    def formula(self, dtype: DType) -> Any: ...
    def numpy(self, x: Array) -> bool: ...
    def fault(self, x: Array) -> ValueError: ...

def _test(op: Within) -> Callable[[Scalar], Scalar]: ...
def _raising(holds: Callable[[Scalar], Scalar]) -> Callable[[Scalar], bool]: ...

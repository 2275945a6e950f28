# Made from the source by tools/make_stubs.py.
"""Python's numbers as 0-d arrays, which is how kernels take them."""

from collections.abc import Callable
from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.spec import Array

MAX_KEPT: int = ...

def scalar_array(name: str, dtype: DType, value: Any) -> Array:
    """A number as a 0-d array. A float may round; an integer must be in the dtype's range."""

def _read_only(name: str, dtype: DType, value: Any) -> Array: ...

class _Kept(dict[object, Array]):
    """The arrays of recent numbers. All are of one type, so 1 never meets 1.0."""

    def __init__(self, name: str, dtype: DType) -> None: ...
    def __missing__(self, value: Any) -> Array: ...

def scalar_operands(name: str, dtype: DType, kind: type) -> Callable[[Any], Array]:
    """`scalar_array` for numbers of one type that are operands, which nothing writes to."""

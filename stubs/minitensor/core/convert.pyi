# Made from the source by tools/make_stubs.py.
"""Making tensors from Python values and from other libraries' arrays."""

from collections.abc import Callable
from typing import Any
from minitensor.core.device_array import DeviceArray
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

def from_array(array: Array) -> Tensor:
    """A tensor over an array that is ours alone: aligned, of a known dtype, in native order."""

def from_number(name: str, value: object, dtype: DType | None) -> Tensor:
    """A number as a 0-d tensor of a dtype, or of its kind's default."""

def from_data(name: str, data: object, dtype: DType | None, copy: bool | None) -> Tensor:
    """A tensor with no history. `copy` is True for always, False for never, None for if needed."""

def with_history(name: str, data: object, dtype: DType | None) -> Tensor | None:
    """Nested lists that hold a tensor that requires grad, stacked; None for any other data."""

def _is_sample(x: Tensor) -> bool: ...
def _holds(test: Callable[[Tensor], bool], data: object, depth: int) -> bool: ...
def highest_kind(name: str, data: object) -> Kind:
    """The highest kind of number in a scalar or in nested lists."""

def check_cast(name: str, source: DType, target: DType) -> None:
    """Refuse to drop imaginary parts silently."""

def _as_array(name: str, data: Any) -> Array | DeviceArray: ...
def _from_python(name: str, data: Any, dtype: DType | None) -> Array:
    """An array from a number or from nested sequences of numbers, arrays and tensors."""

def _survey(name: str, data: Any, found: set[DType | Kind], depth: int) -> Any:
    """Add the dtypes and scalar kinds in `data` to `found`; return it in a form NumPy reads."""

def _unsupported(name: str, value: object) -> DTypeError: ...

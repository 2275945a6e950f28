# Made from the source by tools/make_stubs.py.
"""Making tensors from Python values and from other libraries' arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias
import numpy as np
from minitensor.core.device_array import DeviceArray
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

Found: TypeAlias = DType | type

def from_array(array: Array) -> Tensor:
    """A tensor over an array that is ours alone: aligned, of a known dtype, in native order."""

def from_number(name: str, value: object, dtype: DType | None) -> Tensor:
    """A number as a 0-d tensor of a dtype, or of its kind's default."""

@planned
def number_spec(name: str, number_type: type, dtype: DType | None) -> Spec:
    """The spec that `from_number` gives a number of some type."""

def from_data(name: str, data: object, dtype: DType | None, copy: bool | None) -> Tensor:
    """A tensor with no history. `copy` is True for always, False for never, None for if needed."""

def _from_numpy(name: str, array: Array, dtype: DType | None, copy: bool | None) -> Tensor: ...
@planned
def _array_specs(
    name: str, shape: Shape, strides: Shape, given: np.dtype[Any], dtype: DType | None
) -> tuple[Spec | None, Spec] | None:
    """The specs of a tensor that shares an array, if one can, and of a copy; None if no dtype."""

def with_history(name: str, data: object, dtype: DType | None) -> Tensor | None:
    """Nested lists that hold a tensor that requires grad, stacked; None for any other data."""

def _is_sample(x: Tensor) -> bool: ...
def _holds(test: Callable[[Tensor], bool], data: object, depth: int) -> bool: ...
def highest_kind(name: str, data: object) -> Kind:
    """The highest kind of number in a scalar or in nested lists."""

def check_cast(name: str, source: DType, target: DType) -> None:
    """Refuse to drop imaginary parts silently."""

def _as_array(name: str, data: Any) -> Array | DeviceArray: ...
def _from_python(name: str, data: Any, dtype: DType | None) -> Tensor:
    """A tensor from a number or from nested sequences of numbers, arrays and tensors."""

@planned
def _listed_dtype(name: str, found: frozenset[Found], dtype: DType | None) -> DType: ...
def _promotable(found: Found) -> DType | Kind: ...
def _survey(name: str, data: Any, found: set[Found], depth: int) -> Any:
    """Add the dtypes and the types of number in `data` to `found`; return it as NumPy reads it."""

def _unsupported(name: str, value: object) -> DTypeError: ...

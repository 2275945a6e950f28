# Made from the source by tools/make_stubs.py.
"""`torch.FloatTensor` and its kin, which stand for a dtype on a kind of device."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import function

def construct(dtype: DType, *args: Any, device: Any = None, size: Any = None) -> Any:
    """A tensor from some data, or else one of the lengths given, whose values are not set."""

def _name_of(dtype: DType, device: str) -> str: ...

class TensorType(type):
    """Calling one makes a plain tensor, and every tensor of its dtype and device is an instance."""

    dtype: DType
    is_cuda: bool

    def __call__(cls, *args: Any, **kwargs: Any) -> Any: ...
    def __instancecheck__(cls, x: Any) -> bool: ...

def _tensor_type(dtype: DType, device: str) -> TensorType: ...

TYPES: dict[str, TensorType] = ...

def _parts(kind: Any) -> tuple[str, DType]:
    """The device and the dtype that a tensor's type, or its name, stands for."""

@extends(Tensor)
class _Tensor:
    def type(self: Any, dtype: Any = None, non_blocking: bool = False) -> Any: ...

@function
def set_default_tensor_type(t: Any) -> None:
    """Set the default dtype by a tensor's type."""

@function
def typename(obj: Any) -> str:
    """A tensor's type, or anything else's class, as text."""

"""`torch.FloatTensor` and its kin, which stand for a dtype on a kind of device."""

from __future__ import annotations

from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import device_of
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import NAMES, constants, function
from minitensor.torch.objects.devices import set_default_device
from minitensor.torch.objects.size import Size

_PREFIXES = {
    mt.bool: "Bool",
    mt.uint8: "Byte",
    mt.int8: "Char",
    mt.int16: "Short",
    mt.int32: "Int",
    mt.int64: "Long",
    mt.float16: "Half",
    mt.bfloat16: "BFloat16",
    mt.float32: "Float",
    mt.float64: "Double",
    mt.complex64: "ComplexFloat",
    mt.complex128: "ComplexDouble",
}


def construct(dtype: DType, *args: Any, device: Any = None, size: Any = None) -> Any:
    """A tensor from some data, or else one of the lengths given, whose values are not set."""
    if len(args) == 1 and isinstance(args[0], (Tensor, np.ndarray)):
        return mt.asarray(args[0], dtype=dtype, device=device_of(device))
    if len(args) == 1 and not isinstance(args[0], int | np.integer | Size):
        if isinstance(args[0], float):
            raise TypeError("a tensor's class takes a sequence or lengths; use torch.tensor")
        return NAMES["tensor"](args[0], dtype=dtype, device=device)
    # Zeros, since programs that forget to fill these in tend to get away with it in PyTorch.
    return NAMES["zeros"](*(args or [0 if size is None else size]), dtype=dtype, device=device)


def _name_of(dtype: DType, device: str) -> str:
    prefix = _PREFIXES.get(dtype) or dtype.name.replace("uint", "UInt")
    return f"torch.{'cuda.' * (device == 'cuda')}{prefix}Tensor"


class TensorType(type):
    """Calling one makes a plain tensor, and every tensor of its dtype and device is an instance."""

    dtype: DType
    is_cuda: bool

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return construct(cls.dtype, *args, **{"device": "cuda" if cls.is_cuda else None, **kwargs})

    def __instancecheck__(cls, x: Any) -> bool:
        if not isinstance(x, Tensor):
            return False
        return x.dtype is cls.dtype and (x.device.type == "cuda") == cls.is_cuda


def _tensor_type(dtype: DType, device: str) -> TensorType:
    module, _, name = _name_of(dtype, device).rpartition(".")
    return TensorType(name, (), {"__module__": module, "dtype": dtype, "is_cuda": device == "cuda"})


TYPES: dict[str, TensorType] = {
    _name_of(dtype, device): _tensor_type(dtype, device)
    for dtype in _PREFIXES
    for device in ("cpu", "cuda")
}


def _parts(kind: Any) -> tuple[str, DType]:
    """The device and the dtype that a tensor's type, or its name, stands for."""
    if kind is Tensor or kind == "torch.Tensor":
        return "cpu", mt.get_default_dtype()
    found = TYPES.get(kind, kind)
    if not isinstance(found, TensorType):
        raise TypeError(f"{kind!r} is not a dtype or a tensor's type, such as torch.FloatTensor")
    return "cuda" if found.is_cuda else "cpu", found.dtype


@extends(Tensor)
class _Tensor:
    def type(self: Any, dtype: Any = None, non_blocking: bool = False) -> Any:
        if dtype is None:
            return _name_of(self.dtype, self.device.type)
        if isinstance(dtype, DType):
            return self.to(dtype)
        device, dtype = _parts(dtype)
        return self.to(self.device if device == self.device.type else device, dtype)


@function
def set_default_tensor_type(t: Any) -> None:
    """Set the default dtype by a tensor's type."""
    device, dtype = _parts(t)
    set_default_device(device)
    mt.set_default_dtype(dtype)


@function
def typename(obj: Any) -> str:
    """A tensor's type, or anything else's class, as text."""
    if isinstance(obj, Tensor):
        return _name_of(obj.dtype, obj.device.type)
    return mt.core.errors.type_name(type(obj))


constants({kind.__name__: kind for kind in TYPES.values() if not kind.is_cuda})

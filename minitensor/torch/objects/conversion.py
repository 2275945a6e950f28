"""Moving and casting a tensor, copying into one, and handing one to NumPy or Python."""

from __future__ import annotations

from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes, numpy_protocols
from minitensor.core.devices import CPU, Device
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError
from minitensor.core.promotion import scalar_kind
from minitensor.core.tensor import Tensor
from minitensor.ops import writing
from minitensor.torch.door.arguments import MemoryFormat, device_of, dtype_of
from minitensor.torch.door.classes import add_member, extends, native
from minitensor.torch.door.tables import Function, methods

_CASTS = {
    "bool": mt.bool,
    "byte": mt.uint8,
    "char": mt.int8,
    "short": mt.int16,
    "int": mt.int32,
    "long": mt.int64,
    "half": mt.float16,
    "bfloat16": mt.bfloat16,
    "float": mt.float32,
    "double": mt.float64,
    "cfloat": mt.complex64,
    "cdouble": mt.complex128,
}
# NumPy's functions that call a method of PyTorch's tensors, or wrap their result in one.
_KEEP_THE_CLASS = frozenset({
    "argmax", "argmin", "argsort", "around", "clip", "cumprod", "cumsum", "repeat", "reshape",
    "round", "squeeze", "swapaxes", "take", "transpose",
})  # fmt: skip
_COMPLEX = Kind.COMPLEX
_numpy = native(Tensor, "numpy")


def cast(x: Tensor, dtype: DType, device: Any = None, copy: bool = False) -> Tensor:
    """`astype`, except that complex numbers can become real: they lose their imaginary parts."""
    if x._spec.dtype._kind is _COMPLEX and dtypes.as_dtype(dtype) not in dtypes.COMPLEX:
        x = x != 0 if dtype is mt.bool else mt.real(x)
    return mt.astype(x, dtype, copy=copy, device=device)


def storable(value: Any, dtype: DType) -> Any:
    """What is to be written to a tensor, cast down to its kind, which the engine would not do."""
    if isinstance(value, Tensor):
        return cast(value, dtype) if value._spec.dtype._kind > dtype._kind else value
    kind = scalar_kind(type(value))
    if kind is None:
        return storable(mt.asarray(value), dtype) if isinstance(value, np.ndarray) else value
    if kind > dtype._kind and dtype._kind < Kind.REAL:
        return bool(value) if dtype is mt.bool else int(value)
    return value


def in_order_of(x: Tensor, make: Function, memory_format: Any = None) -> Any:
    """`make(x)`, with its axes in memory in the order of those of `x`."""
    spec = x._spec
    if spec.contiguous or spec.overlaps_itself or memory_format is MemoryFormat.contiguous_format:
        return make(x)
    order = sorted(range(spec.ndim), key=lambda axis: -abs(spec.strides[axis]))
    if order == sorted(order):
        return make(x)
    made = make(mt.permute_dims(x, order))
    return mt.permute_dims(made, [order.index(axis) for axis in range(spec.ndim)])


def _casting(dtype: DType) -> Function:
    return lambda self, *, memory_format=None: cast(self, dtype)


for _name, _dtype in _CASTS.items():
    add_member(Tensor, _name, _casting(_dtype))


@extends(Tensor)
class _Tensor:
    def to(
        self: Any,
        *args: Any,
        device: Any = None,
        dtype: Any = None,
        non_blocking: bool = False,
        copy: bool = False,
        memory_format: Any = None,
    ) -> Tensor:
        flags = []  # non_blocking and copy
        for arg in args:
            if isinstance(arg, bool):
                flags.append(arg)
            elif isinstance(arg, (Device, str, int)):
                device = arg
            elif isinstance(arg, (DType, type)):
                dtype = arg
            elif isinstance(arg, Tensor):
                device, dtype = arg.device, arg.dtype
            elif arg is not None:
                raise TypeError(f"to: expected a device, a dtype or a tensor, got {arg!r:.40}")
        dtype = self._spec.dtype if dtype is None else dtype_of(dtype)
        return cast(self, dtype, device_of(device), copy or True in flags[1:])

    def type_as(self: Any, other: Tensor) -> Tensor:
        return cast(self, other.dtype, other.device)

    def cpu(self: Any, memory_format: Any = None) -> Tensor:
        return mt.astype(self, self._spec.dtype, copy=False, device=CPU)

    def cuda(
        self: Any, device: Any = None, non_blocking: bool = False, memory_format: Any = None
    ) -> Any:
        return self.to(device if device is not None else self.device if self.is_cuda else "cuda")

    def to_dense(self: Any) -> Any:
        return self

    def pin_memory(self: Any) -> Any:
        return self.clone()

    def contiguous(self: Any, memory_format: Any = None) -> Any:
        return self if self._spec.contiguous else mt.astype(self, self.dtype)

    def copy_(self: Any, other: Any, non_blocking: bool = False) -> Any:
        writing.assign("copy_", self, storable(other, self.dtype))
        return self

    def numpy(self: Any, *, force: bool = False) -> Any:
        return _numpy(self.detach().cpu() if force else self)

    def apply_(self: Any, callable: Function) -> Any:
        values = [callable(value) for value in self.reshape(-1).tolist()]
        return self.copy_(self.new_tensor(values).reshape(self.shape))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = numpy_protocols.call_function(function, args, kwargs)
        is_kept = function.__name__ in _KEEP_THE_CLASS and args and args[0] is self
        return mt.asarray(result) if is_kept else result

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        result = numpy_protocols.call_ufunc(ufunc, method, inputs, kwargs)
        is_new = isinstance(result, np.ndarray | np.generic) and "out" not in kwargs
        return mt.asarray(result) if is_new and method == "__call__" else result


# The engine reads a program's lengths and bounds, so it must take these too.
@extends(Tensor, shared=True)
class _Integer:
    def __index__(self: Any) -> int:
        if self.dtype in dtypes.FLOATING or self._spec.size != 1:
            raise DTypeError(f"only a tensor of one integer serves as an index, not {self._spec}")
        return int(self.item())


def _fill(input: Tensor, value: Any) -> Tensor:
    writing.assign("fill_", input, storable(value, input.dtype))
    return input


def _copy(x: Tensor) -> Tensor:
    return mt.astype(x, x._spec.dtype)


def _clone(input: Tensor, *, memory_format: Any = None) -> Any:
    return _copy(input) if input._spec.contiguous else in_order_of(input, _copy, memory_format)


methods({"clone": _clone, "fill_": _fill})

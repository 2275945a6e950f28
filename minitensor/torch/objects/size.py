"""`torch.Size`, and what a tensor says of its shape and its memory."""

from __future__ import annotations

import math
from typing import Any

from minitensor.core import dtypes
from minitensor.core.device_array import address_of
from minitensor.core.shapes import as_axis
from minitensor.core.tensor import Tensor
from minitensor.core.watching import opaque
from minitensor.torch.door.arguments import Layout, MemoryFormat
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import constants, functions, methods


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()

    # With this it passes for a named tuple, which `compile` and the loader can take apart.
    _make = classmethod(tuple.__new__)  # type: ignore[var-annotated]

    def numel(self) -> int:
        """The product of the lengths."""
        return math.prod(self)

    def __repr__(self) -> str:
        return f"torch.Size({[int(length) for length in self]})"

    def __getitem__(self, index: Any) -> Any:
        item = tuple.__getitem__(self, index)
        return Size(item) if type(index) is slice else item

    def __add__(self, other: Any) -> Any:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: Any) -> Any:
        return Size(tuple(self) * count)

    __rmul__ = __mul__


def _always(value: object) -> property:
    return property(lambda self: value)


@extends(Tensor)
class _Tensor:
    shape = property(lambda self: Size(self._spec.shape))
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self._spec.size * self.dtype.itemsize)
    is_cpu = property(lambda self: self.device.type == "cpu")
    is_cuda = property(lambda self: self.device.type == "cuda")
    is_meta = is_mps = is_xpu = is_xla = is_mkldnn = _always(False)
    is_sparse = is_sparse_csr = is_quantized = is_nested = _always(False)
    layout = _always(Layout.strided)

    def size(self: Any, dim: int | None = None) -> Any:
        shape = self._spec.shape
        return Size(shape) if dim is None else shape[as_axis("size", dim, len(shape))]

    def dim(self: Any) -> Any:
        return self._spec.ndim

    def nelement(self: Any) -> Any:
        return self._spec.size

    ndimension = dim

    def element_size(self: Any) -> Any:
        return self.dtype.itemsize

    def stride(self: Any, dim: int | None = None) -> Any:
        strides = tuple([step // self.dtype.itemsize for step in self._spec.strides])
        return strides if dim is None else strides[as_axis("stride", dim, len(strides))]

    def is_contiguous(self: Any, memory_format: Any = MemoryFormat.contiguous_format) -> Any:
        if memory_format in (MemoryFormat.contiguous_format, MemoryFormat.preserve_format):
            return self._spec.contiguous
        ndim = 4 if memory_format is MemoryFormat.channels_last else 5
        return self.ndim == ndim and self.moveaxis(1, -1)._spec.contiguous

    def data_ptr(self: Any) -> int:
        opaque("reading a tensor's address")
        return address_of(self._data)

    def storage_offset(self: Any) -> Any:
        base = self if self._base is None else self._base
        return (self.data_ptr() - base.data_ptr()) // self.dtype.itemsize

    def is_pinned(self) -> bool:
        return False

    is_shared = is_pinned

    def record_stream(self, stream: Any) -> None:
        """All work runs on one stream."""


constants({"Size": Size})
functions({"is_tensor": lambda obj: isinstance(obj, Tensor)})
methods(
    {
        "numel": lambda input: input._spec.size,
        "is_floating_point": lambda input: input.dtype in dtypes.REAL,
        "is_complex": lambda input: input.dtype in dtypes.COMPLEX,
        "is_signed": lambda input: input.dtype.is_signed,
        "is_conj is_neg is_inference": lambda input: False,
        "is_nonzero": lambda input: bool(input),
        "is_same_size": lambda input, other: input.shape == other.shape,
        "get_device": lambda input: input.device.index if input.is_cuda else -1,
    }
)

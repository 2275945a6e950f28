"""PyTorch's ways of giving dtypes, devices, axes and operands, in the engine's terms."""

from __future__ import annotations

import enum
import functools
from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DType, Kind
from minitensor.core.shapes import as_axes, as_ints
from minitensor.core.tensor import Tensor
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.tables import Function

_PYTHON_TYPES: dict[Any, DType] = {
    bool: dtypes.bool_,
    int: dtypes.int64,
    float: dtypes.float64,
    complex: dtypes.complex128,
}


class _Named(enum.Enum):
    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__


class MemoryFormat(_Named):
    """An order of the elements in memory. It changes no value."""

    contiguous_format = enum.auto()
    preserve_format = enum.auto()
    channels_last = enum.auto()
    channels_last_3d = enum.auto()


class Layout(_Named):
    """Every tensor is strided. The others are here for programs to compare with."""

    strided = enum.auto()
    sparse_coo = enum.auto()
    sparse_csr = enum.auto()


def dtype_of(dtype: Any) -> Any:
    """A `dtype` argument, which may be one of Python's types."""
    return _PYTHON_TYPES.get(dtype, dtype) if isinstance(dtype, type) else dtype


def in_dtype(x: Tensor, dtype: Any) -> Tensor:
    """An operand, cast first if the call has a `dtype`."""
    return x if dtype is None else mt.astype(x, dtype_of(dtype), copy=False)


def device_of(device: Any) -> Any:
    """A `device` argument, which may be a GPU's number."""
    return f"cuda:{device}" if type(device) is int else device


def check_layout(layout: Layout) -> None:
    if layout is not Layout.strided:
        raise NotImplementedError(lacks(f"tensors whose layout is {layout}"))


def factory(make: Function) -> Function:
    """A function that takes `dtype` and `device`, with the other options of PyTorch's factories."""

    @functools.wraps(make, updated=())
    def call(
        *args: Any,
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool = False,
        layout: Layout | None = None,
        pin_memory: bool = False,
        **kwargs: Any,
    ) -> Any:
        if layout is not None:
            check_layout(layout)
        if dtype is not None or device is not None:
            dtype, device = dtype_of(dtype), device_of(device)
        made = make(*args, dtype=dtype, device=device, **kwargs)
        return made.requires_grad_() if requires_grad else made

    return call


def lengths(name: str, spread_out: tuple[Any, ...], by_keyword: Any) -> tuple[int, ...]:
    """Integers given one by one, as one sequence, or by keyword."""
    return as_ints(name, unchecked_lengths(name, spread_out, by_keyword))


def unchecked_lengths(name: str, spread_out: tuple[Any, ...], by_keyword: Any) -> Any:
    """The same as one argument, for a native function that will check it."""
    if spread_out and by_keyword is None:
        return spread_out[0] if len(spread_out) == 1 else spread_out
    if spread_out or by_keyword is None:
        raise TypeError(f"{name}: give the lengths or axes once, by position or by keyword")
    return by_keyword


def axes(x: Tensor, dim: Any) -> Any:
    """The axes of a reduction. None of them means all, and a 0-d tensor counts as having one."""
    if dim is None or (type(dim) is int and x._spec.ndim):
        return dim
    given = as_axes("dim", dim, x._spec.ndim or 1)
    return given if given and x._spec.ndim else None


def reduction(native: Function) -> Function:
    """A reduction that takes only `dim` and `keepdim`."""
    return lambda input, dim=None, keepdim=False: native(input, axes(input, dim), keepdims=keepdim)


def scalars_too(f: Function) -> Function:
    """A function along an axis, extended to a 0-d tensor, which counts as having one axis."""

    @functools.wraps(f, updated=())
    def call(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        if input._spec.ndim:
            return f(input, *args, **kwargs)
        result = f(mt.reshape(input, 1), *args, **kwargs)
        if isinstance(result, Tensor):
            return mt.squeeze(result)
        return type(result)(*map(mt.squeeze, result))

    return call


def agreed(*operands: Any, to_float: bool = False) -> tuple[Any, ...]:
    """Operands whose 0-d tensors cannot widen the others: only their kind counts.

    With `to_float`, integers are left to become floats.
    """
    for x in operands:
        if isinstance(x, Tensor) and not x._spec.ndim:
            break
    else:
        return operands
    leaders = [x for x in operands if isinstance(x, Tensor) and x._spec.ndim]
    if not leaders:
        return operands
    dtype = mt.result_type(*leaders)
    if to_float and dtype._kind < Kind.REAL:
        return operands

    def follow(x: Tensor) -> Tensor:
        if x.dtype._kind <= dtype._kind:
            return mt.astype(x, dtype, copy=False)
        is_complex_of_real = dtype._kind == Kind.REAL
        return mt.astype(x, dtypes.complex_dtype(dtype)) if is_complex_of_real else x

    return tuple([follow(x) if isinstance(x, Tensor) and not x.ndim else x for x in operands])


def binary(native: Function, *, to_float: bool = False) -> Function:
    """An elementwise function of `input` and `other`, with PyTorch's promotion."""
    scales = native in (mt.multiply, mt.divide)

    def _binary(input: Any, other: Any) -> Any:
        if not (isinstance(input, Tensor) and isinstance(other, Tensor)):
            return native(input, other)
        if input._spec.dtype is other._spec.dtype:
            return native(input, other)
        is_factor = scales and input.ndim and not other.ndim and other.dtype in dtypes.REAL
        if is_factor and input.dtype in dtypes.HALF:  # it may be too large for a half
            return mt.astype(native(input, mt.astype(other, mt.float32)), input.dtype)
        return native(*agreed(input, other, to_float=to_float))

    return _binary


def read_only(x: Tensor) -> Tensor:
    """A copy that stands for one of PyTorch's views. A write would be lost, so it is refused."""
    x._data.flags.writeable = False
    return x

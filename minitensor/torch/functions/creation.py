"""Making tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import (
    check_layout,
    device_of,
    dtype_of,
    factory,
    unchecked_lengths,
)
from minitensor.torch.door.tables import Function, by_position, constants, function, functions
from minitensor.torch.objects.conversion import cast, in_order_of, storable

_NUMBERS = frozenset({int, float, bool})
_ARRAYS = (Tensor, np.ndarray, np.generic)


def _with_scalars(data: Any) -> Any:
    """Nested lists in which a tensor of one element counts as a number, whatever its shape."""
    if isinstance(data, Tensor):
        return mt.reshape(data.detach(), ()) if data._spec.size == 1 else data.detach()
    if isinstance(data, (list, tuple)) and not _NUMBERS.issuperset(map(type, data)):
        return [_with_scalars(item) for item in data]
    return data


def _tensor(data: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    if isinstance(data, Tensor):
        return cast(data.detach(), dtype or data.dtype, device, copy=True)
    if type(data) is list:
        data = _with_scalars(data)
    elif hasattr(data, "__getitem__") and not hasattr(data, "__array__"):
        is_listed = isinstance(data, (list, tuple, range, str, bytes, dict))
        data = _with_scalars(data if is_listed else list(data))  # a deque, perhaps
    return mt.tensor(data, dtype=dtype, device=device)


@function
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """`data` as a tensor, sharing its memory and its history where it can."""
    dtype, device = dtype_of(dtype), device_of(device)
    if isinstance(data, (Tensor, np.ndarray)):
        return mt.asarray(data, dtype=dtype, device=device)
    return _tensor(data, dtype=dtype, device=device)


@function
def from_numpy(ndarray: Any, /) -> Tensor:
    """A tensor over an array's memory."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy: expected an array, got {type(ndarray).__name__}")
    return convert.from_data("from_numpy", ndarray, None, None)


def _frombuffer(buffer: Any, *, dtype: Any, device: Any, count: int = -1, offset: int = 0) -> Any:
    return mt.asarray(np.frombuffer(buffer, dtype._numpy, count, offset), device=device)


def number(x: Any) -> Any:
    """An argument that may be a tensor of one element, as a number."""
    return x.item() if isinstance(x, _ARRAYS) else x


def sized(native: Function) -> Function:
    """A factory whose lengths are given one by one, as one sequence or as `size`."""

    # It does the work of `factory` itself, which takes a third off the time for a small tensor.
    def _sized(
        *sizes: Any,
        size: Any = None,
        dtype: Any = None,
        device: Any = None,
        layout: Any = None,
        pin_memory: bool = False,
        memory_format: Any = None,
        **options: Any,
    ) -> Any:
        if layout is not None:
            check_layout(layout)
        shape = unchecked_lengths(native.__name__, sizes, size)
        dtype = dtype if dtype is None or type(dtype) is DType else dtype_of(dtype)
        device = device if device is None else device_of(device)
        if options:
            return native(shape, dtype=dtype, device=device, **options)
        return native(shape, dtype=dtype, device=device)

    return by_position(native, _sized)


def like(make: Function, native: Function | None = None) -> Function:
    """The factory that takes a tensor in place of the shape that `make` takes first.

    A `native` function may do the same for a contiguous tensor, given nothing else.
    """

    @factory
    def in_full(
        input: Tensor, *args: Any, dtype: Any, device: Any, memory_format: Any = None, **kwargs: Any
    ) -> Any:
        kwargs |= {"dtype": dtype or input.dtype, "device": device or input.device}
        return in_order_of(input, lambda x: make(x._spec.shape, *args, **kwargs), memory_format)

    def _like(input: Tensor) -> Any:
        return native(input) if native and input._spec.contiguous else in_full(input)

    return by_position(_like, in_full) if native else in_full


def _full(size: Any, fill_value: Any, *, dtype: Any, device: Any) -> Tensor:
    value = number(fill_value)
    return mt.full(size, storable(value, dtype) if dtype else value, dtype=dtype, device=device)


def _arange(
    start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None, device: Any = None
) -> Tensor:
    bounds = [0, start, step] if end is None else [start, end, step]
    if not (type(start) is type(step) is type(bounds[1]) is int):
        bounds = [*map(number, bounds)]
    if (bounds[1] - bounds[0]) * bounds[2] < 0:
        raise ShapeError(f"arange: a step of {step} does not lead from {bounds[0]} to {bounds[1]}")
    if dtype in dtypes.INTEGER and float in map(type, bounds):
        start, end, step = map(int, bounds)
        if dtype is not mt.int64:  # only then do the fractions count towards the length
            end = start + step * len(mt.arange(*bounds, dtype=mt.float64))
        bounds = [start, end, step]
    return mt.arange(bounds[0], bounds[1], bounds[2], dtype=dtype, device=device)


def _range(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any, device: Any) -> Any:
    count = int((number(end) - number(start)) / step) + 1
    return _linspace(start, start + (count - 1) * step, count, dtype=dtype, device=device)


def _spaced(native: Function, *args: Any, dtype: Any, device: Any) -> Any:
    start, end, *rest = map(number, args)
    wide = dtype
    if dtype in dtypes.INTEGER:
        start, end, wide = int(start), int(end), mt.float64
    result = native(start, end, *rest, dtype=wide, device=device)
    return mt.astype(result, dtype or result.dtype, copy=False)


def _linspace(start: Any, end: Any, steps: int, **options: Any) -> Any:
    return _spaced(mt.linspace, start, end, steps, **options)


def _logspace(start: Any, end: Any, steps: int, base: float = 10.0, **options: Any) -> Any:
    return _spaced(mt.logspace, start, end, steps, base, **options)


functions(
    {
        "tensor": by_position(_tensor, factory(_tensor)),
        "scalar_tensor": factory(
            lambda s, *, dtype, device: _full(
                (), s, dtype=dtype or mt.get_default_dtype(), device=device
            )
        ),
        "asarray": factory(lambda obj, **options: mt.asarray(obj, **options)),
        "frombuffer": factory(_frombuffer),
        "from_dlpack": lambda ext_tensor, **options: mt.from_dlpack(ext_tensor, **options),
        "zeros": sized(mt.zeros),
        "ones": sized(mt.ones),
        "empty": sized(mt.empty),
        "full": factory(_full),
        "zeros_like": like(mt.zeros, mt.zeros_like),
        "ones_like": like(mt.ones, mt.ones_like),
        "empty_like": like(mt.empty),
        "full_like": like(_full),
        "eye": factory(lambda n, m=None, **options: mt.eye(n, m, **options)),
        "arange": by_position(_arange, factory(_arange)),
        "range": factory(_range),
        "linspace": factory(_linspace),
        "logspace": factory(_logspace),
        "tril_indices": factory(mt.tril_indices),
        "triu_indices": factory(mt.triu_indices),
    }
)
constants({"e": mt.e, "pi": mt.pi, "inf": mt.inf, "nan": mt.nan, "newaxis": None})

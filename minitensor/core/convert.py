"""Making tensors from Python values and from other libraries' arrays."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

import minitensor as mt
from minitensor.core import dlpack, dtypes, modes
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import cuda_runtime
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.memory import allocator
from minitensor.core.plan import scalar_array
from minitensor.core.promotion import promote, scalar_kind
from minitensor.core.quiet import quiet
from minitensor.core.shapes import MAX_AXES
from minitensor.core.spec import Array, dense, strided
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import made, opaque


def from_array(array: Array) -> Tensor:
    """A tensor over an array that is ours alone: aligned, of a known dtype, in native order."""
    return wrap(array, strided(array.shape, array.strides, dtypes.as_dtype(array.dtype)))


def from_number(name: str, value: object, dtype: DType | None) -> Tensor:
    """A number as a 0-d tensor of a dtype, or of its kind's default."""
    kind = scalar_kind(type(value))
    if kind is None:
        raise DTypeError(f"{name}: expected a number, got {type(value).__name__}")
    dtype = dtype or dtypes.DEFAULTS[kind]
    check_cast(name, dtypes.DEFAULTS[kind], dtype)
    return made(wrap(scalar_array(name, dtype, value), dense((), dtype)))


def from_data(name: str, data: object, dtype: DType | None, copy: bool | None) -> Tensor:
    """A tensor with no history. `copy` is True for always, False for never, None for if needed."""
    if isinstance(data, list | tuple | range) or type(data) in (bool, int, float, complex):
        if copy is False:
            raise ValueError(f"{name}: a {type(data).__name__} cannot be used with copy=False")
        if modes.active and _holds(_is_sample, data, 0):  # whose values cannot be read
            return mt.stack([mt.asarray(item, dtype=dtype) for item in data]).detach()  # type: ignore[attr-defined]
        return made(from_array(_from_python(name, data, dtype)))
    if not isinstance(data, np.generic):
        opaque("making a tensor from an array")
    array = _as_array(name, data)
    if isinstance(array, DeviceArray):
        return mt.asarray(wrap(cast("Any", array), array.spec), dtype=dtype, copy=copy)
    source = dtypes.from_numpy(array.dtype)
    if source is None:
        if array.dtype.kind == "O" and array.ndim and copy is not False:
            return from_array(_from_python(name, array.tolist(), dtype).reshape(array.shape))
        raise _unsupported(name, array.flat[0] if array.size else array.dtype.type())
    dtype = dtype or source
    check_cast(name, source, dtype)
    usable = (
        array.dtype == dtype._numpy
        and array.flags.aligned
        and not any(step % array.itemsize for step in array.strides)
    )
    if usable and not copy:
        shared = from_array(array.view())  # a view, so that the owner cannot reshape it under us
        return made(shared) if isinstance(data, np.generic) else shared
    if copy is False:
        raise ValueError(f"{name}: this {array.dtype} array needs a copy, but copy=False")
    if source in dtypes.REAL and dtype in dtypes.INTEGER:  # NumPy's result for NaN varies
        return mt.astype(from_data(name, array, None, None), dtype)
    spec = dense(array.shape, dtype)
    result = allocator(spec)()  # which, unlike NumPy's memory, begins on a cache line
    quiet().run(np.copyto, result, array, "unsafe")
    return made(wrap(result, spec))


def with_history(name: str, data: object, dtype: DType | None) -> Tensor | None:
    """Nested lists that hold a tensor that requires grad, stacked; None for any other data."""
    if not isinstance(data, list | tuple) or not _holds(lambda x: x.requires_grad, data, 0):
        return None
    dtype = dtype or from_data(name, data, None, None).dtype
    return mt.stack([mt.asarray(item, dtype=dtype) for item in data])


def _is_sample(x: Tensor) -> bool:
    return bool(x._spec.batch)


def _holds(test: Callable[[Tensor], bool], data: object, depth: int) -> bool:
    if not isinstance(data, list | tuple):
        return isinstance(data, Tensor) and test(data)
    if depth >= MAX_AXES or set(map(type, data)) <= _PYTHON_KINDS.keys():
        return False
    return any(_holds(test, item, depth + 1) for item in data)


def highest_kind(name: str, data: object) -> Kind:
    """The highest kind of number in a scalar or in nested lists."""
    found: set[DType | Kind] = set()
    _survey(name, data, found, 0)
    return max((x._kind if isinstance(x, DType) else x for x in found), default=Kind.BOOL)


def check_cast(name: str, source: DType, target: DType) -> None:
    """Refuse to drop imaginary parts silently."""
    if source._kind == Kind.COMPLEX and target._kind in (Kind.INTEGER, Kind.REAL):
        raise DTypeError(
            f"{name}: casting {source} to {target} would drop the imaginary parts; "
            "take real() or abs() first"
        )


def _as_array(name: str, data: Any) -> Array | DeviceArray:
    if isinstance(data, DeviceArray) or type(data) is np.ndarray:
        return data
    if isinstance(data, str):
        raise _unsupported(name, data)
    if isinstance(data, bytes):
        return np.frombuffer(data, np.uint8)
    if isinstance(data, np.ndarray) and np.ma.is_masked(data):
        raise ValueError(f"{name}: the array has masked values; replace them with its filled()")
    if not hasattr(data, "__dlpack__"):
        if hasattr(data, "__cuda_array_interface__"):
            shared: DeviceArray = cuda_runtime().from_interface(data)
            return shared
        return np.asarray(data)
    if hasattr(data, "__array__") and not hasattr(data, "__cuda_array_interface__"):
        with contextlib.suppress(TypeError):  # as PyTorch's raises for bfloat16
            return np.asarray(data)
    return dlpack.consume(data, None)


def _from_python(name: str, data: Any, dtype: DType | None) -> Array:
    """An array from a number or from nested sequences of numbers, arrays and tensors."""
    found: set[DType | Kind] = set()
    plain = _survey(name, data, found, 0)
    inferred = promote(found) if found else dtypes.default_float()
    if dtype is None:
        dtype = inferred
    check_cast(name, inferred, dtype)
    try:
        with np.errstate(all="ignore"):
            if dtype is dtypes.bfloat16:
                return np.array(plain, np.float64).astype(dtype._numpy)
            return np.array(plain, dtype._numpy)
    except OverflowError as error:
        raise OverflowError(f"{name}: a value is out of range for {dtype} ({error})") from None
    except ValueError as error:
        if "sequence" not in str(error):
            raise ValueError(f"{name}: {error}") from None
        raise ShapeError(
            f"{name}: the nested list is ragged; rows at one depth must have one length"
        ) from None


def _survey(name: str, data: Any, found: set[DType | Kind], depth: int) -> Any:
    """Add the dtypes and scalar kinds in `data` to `found`; return it in a form NumPy reads."""
    if isinstance(data, np.generic) and (dtype := dtypes.from_numpy(data.dtype)):
        found.add(dtype)
        return data
    if (kind := scalar_kind(type(data))) is not None:
        found.add(kind)
        return data
    if isinstance(data, str | bytes):
        raise _unsupported(name, data)
    if isinstance(data, Sequence):
        if depth >= MAX_AXES:
            raise ShapeError(f"{name}: the list is nested too deep; the limit is {MAX_AXES} axes")
        types = set(map(type, data))
        if types <= _PYTHON_KINDS.keys():
            found.update([_PYTHON_KINDS[t] for t in types])
            return data
        return [_survey(name, item, found, depth + 1) for item in data]
    tensor = data if isinstance(data, Tensor) else from_data(name, data, None, None)
    found.add(tensor.dtype)
    return tensor._on_host()


def _unsupported(name: str, value: object) -> DTypeError:
    if isinstance(value, str | bytes):
        return DTypeError(f"{name}: got text ({value!r:.40}), but a tensor holds only numbers")
    return DTypeError(f"{name}: a {type(value).__name__} is not a number that a tensor can hold")


_PYTHON_KINDS = {bool: Kind.BOOL, int: Kind.INTEGER, float: Kind.REAL, complex: Kind.COMPLEX}

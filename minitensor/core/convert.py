"""Making tensors from Python values and from other libraries' arrays."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np

import minitensor as mt
from minitensor.core import dlpack, dtypes, modes
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import cuda_runtime
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.memory import allocator
from minitensor.core.plan import planned
from minitensor.core.promotion import PYTHON_KINDS, promote, scalar_kind
from minitensor.core.quiet import quiet
from minitensor.core.scalars import scalar_array
from minitensor.core.shapes import MAX_AXES, Shape
from minitensor.core.spec import Array, Spec, dense, strided
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import made, opaque

Found: TypeAlias = DType | type  # in a list: the dtype of an array, or one of Python's numbers

_NUMBERS = frozenset(PYTHON_KINDS)
_LISTS = (list, tuple, range)


def from_array(array: Array) -> Tensor:
    """A tensor over an array that is ours alone: aligned, of a known dtype, in native order."""
    return wrap(array, strided(array.shape, array.strides, dtypes.as_dtype(array.dtype)))


def from_number(name: str, value: object, dtype: DType | None) -> Tensor:
    """A number as a 0-d tensor of a dtype, or of its kind's default."""
    spec = number_spec(name, type(value), dtype)
    return made(wrap(scalar_array(name, spec.dtype, value), spec))


@planned
def number_spec(name: str, number_type: type, dtype: DType | None) -> Spec:
    """The spec that `from_number` gives a number of some type."""
    kind = scalar_kind(number_type)
    if kind is None:
        raise DTypeError(f"{name}: expected a number, got {number_type.__name__}")
    dtype = dtype or dtypes.DEFAULTS[kind]
    check_cast(name, dtypes.DEFAULTS[kind], dtype)
    return dense((), dtype)


def from_data(name: str, data: object, dtype: DType | None, copy: bool | None) -> Tensor:
    """A tensor with no history. `copy` is True for always, False for never, None for if needed."""
    if type(data) is np.ndarray:
        opaque("making a tensor from an array")
        return _from_numpy(name, data, dtype, copy)
    if isinstance(data, _LISTS) or type(data) in _NUMBERS:
        if copy is False:
            raise ValueError(f"{name}: a {type(data).__name__} cannot be used with copy=False")
        if modes.active and _holds(_is_sample, data, 0):  # whose values cannot be read
            return mt.stack([mt.asarray(item, dtype=dtype) for item in data]).detach()  # type: ignore[attr-defined]
        return made(_from_python(name, data, dtype))
    if not isinstance(data, np.generic):
        opaque("making a tensor from an array")
    array = _as_array(name, data)
    if isinstance(array, DeviceArray):
        return mt.asarray(wrap(cast("Any", array), array.spec), dtype=dtype, copy=copy)
    x = _from_numpy(name, array, dtype, copy)
    return made(x) if isinstance(data, np.generic) and x._data.base is array else x


def _from_numpy(name: str, array: Array, dtype: DType | None, copy: bool | None) -> Tensor:
    specs = _array_specs(name, array.shape, array.strides, array.dtype, dtype)
    if specs is None:
        if array.dtype.kind == "O" and array.ndim and copy is not False:
            return from_array(_from_python(name, array.tolist(), dtype)._data.reshape(array.shape))
        raise _unsupported(name, array.flat[0] if array.size else array.dtype.type())
    shared, spec = specs
    if shared and not copy and array.flags.aligned:
        return wrap(array.view(), shared)  # a view, so that the owner cannot reshape it under us
    if copy is False:
        raise ValueError(f"{name}: this {array.dtype} array needs a copy, but copy=False")
    if spec.dtype in dtypes.INTEGER and dtypes.from_numpy(array.dtype) in dtypes.REAL:
        return mt.astype(from_data(name, array, None, None), spec.dtype)  # NumPy's NaN varies
    result = allocator(spec)()  # which, unlike NumPy's memory, begins on a cache line
    quiet().run(result.__setitem__, ..., array)
    return made(wrap(result, spec))


@planned
def _array_specs(
    name: str, shape: Shape, strides: Shape, given: np.dtype[Any], dtype: DType | None
) -> tuple[Spec | None, Spec] | None:
    """The specs of a tensor that shares an array, if one can, and of a copy; None if no dtype."""
    source = dtypes.from_numpy(given)
    if source is None:
        return None
    dtype = dtype or source
    check_cast(name, source, dtype)
    usable = given == dtype._numpy and not any(step % given.itemsize for step in strides)
    return strided(shape, strides, dtype) if usable else None, dense(shape, dtype)


def with_history(name: str, data: object, dtype: DType | None) -> Tensor | None:
    """Nested lists that hold a tensor that requires grad, stacked; None for any other data."""
    if not isinstance(data, (list, tuple)) or not _holds(lambda x: x.requires_grad, data, 0):
        return None
    dtype = dtype or from_data(name, data, None, None).dtype
    return mt.stack([mt.asarray(item, dtype=dtype) for item in data])


def _is_sample(x: Tensor) -> bool:
    return bool(x._spec.batch)


def _holds(test: Callable[[Tensor], bool], data: object, depth: int) -> bool:
    if not isinstance(data, list | tuple):
        return isinstance(data, Tensor) and test(data)
    if depth >= MAX_AXES or set(map(type, data)) <= _NUMBERS:
        return False
    return any(_holds(test, item, depth + 1) for item in data)


def highest_kind(name: str, data: object) -> Kind:
    """The highest kind of number in a scalar or in nested lists."""
    found: set[Found] = set()
    _survey(name, data, found, 0)
    kinds = [x._kind if isinstance(x, DType) else PYTHON_KINDS[x] for x in found]
    return max(kinds, default=Kind.BOOL)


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


def _from_python(name: str, data: Any, dtype: DType | None) -> Tensor:
    """A tensor from a number or from nested sequences of numbers, arrays and tensors."""
    found: set[Found] = set()
    plain = _survey(name, data, found, 0)
    dtype = _listed_dtype(name, frozenset(found), dtype)
    try:
        if dtype is dtypes.bfloat16:
            array = quiet().run(np.array(plain, np.float64).astype, dtype._numpy)
        else:
            array = quiet().run(np.array, plain, dtype._numpy)
    except OverflowError as error:
        raise OverflowError(f"{name}: a value is out of range for {dtype} ({error})") from None
    except ValueError as error:
        if "sequence" not in str(error):
            raise ValueError(f"{name}: {error}") from None
        raise ShapeError(
            f"{name}: the nested list is ragged; rows at one depth must have one length"
        ) from None
    return wrap(array, strided(array.shape, array.strides, dtype))


@planned
def _listed_dtype(name: str, found: frozenset[Found], dtype: DType | None) -> DType:
    inferred = promote(map(_promotable, found)) if found else dtypes.default_float()
    check_cast(name, inferred, dtype or inferred)
    return dtype or inferred


def _promotable(found: Found) -> DType | Kind:
    return found if isinstance(found, DType) else PYTHON_KINDS[found]


def _survey(name: str, data: Any, found: set[Found], depth: int) -> Any:
    """Add the dtypes and the types of number in `data` to `found`; return it as NumPy reads it."""
    if type(data) is not list:
        if type(data) in _NUMBERS:
            found.add(type(data))
            return data
        if isinstance(data, np.generic) and (dtype := dtypes.from_numpy(data.dtype)):
            found.add(dtype)
            return data
        if isinstance(data, (int, float, complex)):
            found.add(next(builtin for builtin in PYTHON_KINDS if isinstance(data, builtin)))
            return data
        if isinstance(data, (str, bytes)):
            raise _unsupported(name, data)
        if not isinstance(data, Sequence):
            tensor = data if isinstance(data, Tensor) else from_data(name, data, None, None)
            found.add(tensor.dtype)
            return tensor._on_host()
    if depth >= MAX_AXES:
        raise ShapeError(f"{name}: the list is nested too deep; the limit is {MAX_AXES} axes")
    types = set(map(type, data))
    if types <= _NUMBERS:
        found |= types
        return data
    return [_survey(name, item, found, depth + 1) for item in data]


def _unsupported(name: str, value: object) -> DTypeError:
    if isinstance(value, str | bytes):
        return DTypeError(f"{name}: got text ({value!r:.40}), but a tensor holds only numbers")
    return DTypeError(f"{name}: a {type(value).__name__} is not a number that a tensor can hold")

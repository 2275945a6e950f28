"""Python's numbers as 0-d arrays, which is how kernels take them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.quiet import quiet
from minitensor.core.spec import Array

MAX_KEPT: int = 64  # numbers, for each op, dtype and type of number
_LARGE = 2**48


def scalar_array(name: str, dtype: DType, value: Any) -> Array:
    """A number as a 0-d array. A float may round; an integer must be in the dtype's range."""
    if isinstance(value, np.generic):
        value = value.item()
    try:
        if dtype is dtypes.bfloat16:
            return quiet().run(np.array, float(value), dtype._numpy)
        return quiet().run(np.array, value, dtype._numpy)
    except OverflowError:
        raise OverflowError(
            f"{name}: {value} is out of range for {dtype}; cast the tensor to a wider dtype"
        ) from None


class _Kept(dict[object, Array]):
    """The read-only arrays of recent numbers. All are of one type, so 1 never meets 1.0."""

    def __init__(self, name: str, dtype: DType) -> None:
        self.name, self.dtype = name, dtype

    def __missing__(self, value: Any) -> Array:
        if type(value) is int and _LARGE <= value < 2**64 and self.dtype is dtypes.uint64:
            return np.array(value, self.dtype._numpy)  # a random stream's counter never recurs
        key = repr(value) if type(value) is float and not value else value  # 0.0 equals -0.0
        array = self.get(key)
        if array is None:
            if len(self) >= MAX_KEPT:
                self.clear()
            array = scalar_array(self.name, self.dtype, value)
            array.setflags(write=False)
            self[key] = array
        return array


@functools.lru_cache(maxsize=512)
def scalar_operands(name: str, dtype: DType, kind: type) -> Callable[[Any], Array]:
    """`scalar_array` for numbers of one type that are operands, which nothing writes to."""
    if kind in (bool, int, float):
        return _Kept(name, dtype).__getitem__
    return functools.partial(scalar_array, name, dtype)

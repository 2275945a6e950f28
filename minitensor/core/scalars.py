"""Python's numbers as 0-d arrays, which is how kernels take them."""

from __future__ import annotations

import functools
import math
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


def _read_only(name: str, dtype: DType, value: Any) -> Array:
    array = scalar_array(name, dtype, value)
    array.setflags(write=False)
    return array


class _Kept(dict[object, Array]):
    """The arrays of recent numbers. All are of one type, so 1 never meets 1.0."""

    def __init__(self, name: str, dtype: DType) -> None:
        self.name, self.dtype = name, dtype

    def __missing__(self, value: Any) -> Array:
        if len(self) >= MAX_KEPT:
            self.clear()
        array = self[value] = _read_only(self.name, self.dtype, value)
        return array


@functools.lru_cache(maxsize=512)
def scalar_operands(name: str, dtype: DType, kind: type) -> Callable[[Any], Array]:
    """`scalar_array` for numbers of one type that are operands, which nothing writes to."""
    if kind not in (bool, int, float):
        return functools.partial(scalar_array, name, dtype)
    kept, new, held = _Kept(name, dtype), np.array, dtype._numpy
    if kind is float:  # the two zeros would be one key
        zeros = _read_only(name, dtype, 0.0), _read_only(name, dtype, -0.0)
        return lambda value: kept[value] if value else zeros[math.copysign(1.0, value) < 0.0]
    if kind is int and dtype is dtypes.uint64:  # a random stream's counter never recurs
        return lambda value: new(value, held) if _LARGE <= value < 2**64 else kept[value]
    return kept.__getitem__

"""`torch.dtype`, with the dtypes' other names and their limits."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.promotion import promote_pair
from minitensor.torch.door.arguments import Layout, MemoryFormat, agreed, dtype_of
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import constants, functions


@extends(DType)
class _DType:
    is_floating_point = property(lambda self: self in dtypes.REAL)
    is_complex = property(lambda self: self in dtypes.COMPLEX)
    is_signed = property(lambda self: self not in dtypes.UNSIGNED | dtypes.BOOL)

    def __repr__(self: Any) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__

    def to_real(self: Any) -> DType:
        return dtypes.real_dtype(self)

    def to_complex(self: Any) -> DType:
        return dtypes.complex_dtype(self)


@dataclasses.dataclass(init=False)
class finfo:
    """The limits of a floating dtype."""

    resolution: float
    min: float
    max: float
    eps: float
    smallest_normal: float
    tiny: float
    dtype: str

    def __init__(self, type: Any = None) -> None:
        info = mt.finfo(dtype_of(type) or mt.get_default_dtype())
        vars(self).update(info._asdict(), tiny=info.smallest_normal, dtype=info.dtype.name)
        self.resolution = 10.0 ** -int(-math.log10(info.eps))


@dataclasses.dataclass(init=False)
class iinfo:
    """The limits of an integer dtype."""

    min: int
    max: int
    dtype: str

    def __init__(self, type: Any) -> None:
        info = mt.iinfo(dtype_of(type))
        vars(self).update(info._asdict(), dtype=info.dtype.name)


def _result_type(tensor: Any, other: Any) -> DType:
    if not isinstance(tensor, mt.Tensor) and not isinstance(other, mt.Tensor):
        tensor = mt.tensor(tensor)
    return mt.result_type(*agreed(tensor, other))


constants(dtypes.BY_NAME)
constants(MemoryFormat.__members__)
constants(Layout.__members__)
constants(
    {
        "dtype": DType,
        "memory_format": MemoryFormat,
        "layout": Layout,
        "short": mt.int16,
        "int": mt.int32,
        "long": mt.int64,
        "half": mt.float16,
        "float": mt.float32,
        "double": mt.float64,
        "cfloat": mt.complex64,
        "cdouble": mt.complex128,
        "finfo": finfo,
        "iinfo": iinfo,
    }
)
functions(
    {
        "get_default_dtype": mt.get_default_dtype,
        "set_default_dtype": lambda d: mt.set_default_dtype(d),
        "promote_types": lambda type1, type2: promote_pair(type1, type2),
        "can_cast": lambda from_, to: from_._kind <= to._kind,
        "result_type": _result_type,
    }
)

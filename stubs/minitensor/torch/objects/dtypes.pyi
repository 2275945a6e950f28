# Made from the source by tools/make_stubs.py.
"""`torch.dtype`, with the dtypes' other names and their limits."""

import dataclasses
from typing import Any
from minitensor.core.dtypes import DType
from minitensor.torch.door.classes import extends

@extends(DType)
class _DType:
    def __repr__(self: Any) -> str: ...
    __str__ = __repr__

    def to_real(self: Any) -> DType: ...
    def to_complex(self: Any) -> DType: ...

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

    def __init__(self, type: Any = None) -> None: ...

@dataclasses.dataclass(init=False)
class iinfo:
    """The limits of an integer dtype."""

    min: int
    max: int
    dtype: str

    def __init__(self, type: Any) -> None: ...

def _result_type(tensor: Any, other: Any) -> DType: ...

# Made from the source by tools/make_stubs.py.
"""PyTorch's ways of giving dtypes, devices, axes and operands, in the engine's terms."""

import enum
from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

_PYTHON_TYPES: dict[Any, DType] = ...

class _Named(enum.Enum):
    def __repr__(self) -> str: ...
    __str__ = __repr__

class MemoryFormat(_Named):
    """An order of the elements in memory. It changes no value."""

class Layout(_Named):
    """Every tensor is strided. The others are here for programs to compare with."""

def dtype_of(dtype: Any) -> Any:
    """A `dtype` argument, which may be one of Python's types."""

def device_of(device: Any) -> Any:
    """A `device` argument, which may be a GPU's number."""

def factory(make: Function) -> Function:
    """A function that takes `dtype` and `device`, with the other options of PyTorch's factories."""

def lengths(name: str, spread_out: tuple[Any, ...], by_keyword: Any) -> tuple[int, ...]:
    """Integers given one by one, as one sequence, or by keyword."""

def axes(x: Tensor, dim: Any) -> Any:
    """The axes of a reduction. None of them means all, and a 0-d tensor counts as having one."""

def scalars_too(f: Function) -> Function:
    """A function along an axis, extended to a 0-d tensor, which counts as having one axis."""

def agreed(*operands: Any, to_float: bool = False) -> tuple[Any, ...]:
    """Operands whose 0-d tensors cannot widen the others: only their kind counts.

    With `to_float`, integers are left to become floats.
    """

def binary(native: Function, *, to_float: bool = False) -> Function:
    """An elementwise function of `input` and `other`, with PyTorch's promotion."""

def read_only(x: Tensor) -> Tensor:
    """A copy that stands for one of PyTorch's views. A write would be lost, so it is refused."""

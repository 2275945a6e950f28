# Made from the source by tools/make_stubs.py.
"""Making tensors."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, function

def _with_scalars(data: Any) -> Any:
    """Nested lists in which a tensor of one element counts as a number, whatever its shape."""

def _tensor(data: Any, *, dtype: Any, device: Any) -> Tensor: ...
@function
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """`data` as a tensor, sharing its memory and its history where it can."""

@function
def from_numpy(ndarray: Any, /) -> Tensor:
    """A tensor over an array's memory."""

def _frombuffer(
    buffer: Any, *, dtype: Any, device: Any, count: int = -1, offset: int = 0
) -> Any: ...
def number(x: Any) -> Any:
    """An argument that may be a tensor of one element, as a number."""

def sized(native: Function) -> Function:
    """A factory whose lengths are given one by one, as one sequence or as `size`."""

def like(make: Function) -> Function:
    """The factory that takes a tensor in place of the shape that `make` takes first."""

def _full(size: Any, fill_value: Any, *, dtype: Any, device: Any) -> Tensor: ...
def _arange(
    start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any, device: Any
) -> Tensor: ...
def _range(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any, device: Any) -> Any: ...
def _spaced(native: Function, *args: Any, dtype: Any, device: Any) -> Any: ...
def _linspace(start: Any, end: Any, steps: int, **options: Any) -> Any: ...
def _logspace(start: Any, end: Any, steps: int, base: float = 10.0, **options: Any) -> Any: ...

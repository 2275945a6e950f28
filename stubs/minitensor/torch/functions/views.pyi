# Made from the source by tools/make_stubs.py.
"""Other shapes for a tensor's memory."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import function, method

def _as_bits(x: Tensor, dtype: DType) -> Tensor:
    """The same bytes as another dtype."""

def _expand(x: Tensor, shape: tuple[int, ...]) -> Tensor: ...

@extends(Tensor)
class _Tensor:
    def view(self: Any, *shape: Any, size: Any = None, dtype: Any = None) -> Tensor: ...
    def view_as(self: Any, other: Tensor) -> Any: ...
    def reshape_as(self: Any, other: Tensor) -> Tensor: ...
    def expand(self: Any, *sizes: Any, size: Any = None) -> Tensor: ...
    def expand_as(self: Any, other: Tensor) -> Tensor: ...

@method
def squeeze(input: Tensor, dim: Any = None, *dims: int) -> Tensor:
    """Without those of some axes whose length is 1."""

@method
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. Anything with fewer axes is unchanged."""

def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """With two axes swapped."""

@method
def unflatten(input: Tensor, dim: int, sizes: Any) -> Tensor:
    """With one axis split into several."""

@method
def narrow(input: Tensor, dim: int, start: Any, length: int) -> Tensor:
    """A run of elements along an axis."""

@method
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at one place along an axis."""

@method
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A diagonal of two axes, as the last axis."""

@method
def as_strided(input: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    """Any window on the memory that a tensor lies in. It is a read-only copy."""

@function
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Each vector broadcast along the axes of the others."""

def _listed(tensors: tuple[Any, ...]) -> Any: ...
def _broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]: ...
def _split(
    tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None
) -> Any: ...

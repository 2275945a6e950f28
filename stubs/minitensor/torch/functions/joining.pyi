# Made from the source by tools/make_stubs.py.
"""Joining, repeating and rearranging, which all copy."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, method

def _cat(tensors: Any, dim: int = 0) -> Tensor:
    """An empty vector joins anything, so that a loop can start from `torch.tensor([])`."""

def _at_least(x: Tensor, ndim: int) -> Tensor: ...
def _at_least_each(ndim: int) -> Function: ...
def _hstack(tensors: Any) -> Tensor: ...
def _repeat(self: Tensor, *counts: Any, repeats: Any = None) -> Tensor: ...
@method
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each element repeated; or, given only the counts, each of their indices."""

@method
def flip(input: Tensor, *axes: Any, dims: Any = None) -> Tensor:
    """A copy that is reversed along some axes."""

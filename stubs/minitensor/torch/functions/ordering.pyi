# Made from the source by tools/make_stubs.py.
"""Extremes, sorting, searching and distinct values."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, function, method

def _place(native: Function) -> Function: ...
def _extreme(value: Function, place: Function, of_two: Function) -> Function: ...
def _paired(native: Function) -> Function:
    """A function whose result, if it is values with indices, is of PyTorch's type."""

def _argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: Any = None
) -> Any: ...
def _sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: Any = None) -> Any: ...
@method
def aminmax(input: Tensor, *, dim: Any = None, keepdim: bool = False) -> Any:
    """The smallest and the largest values."""

@method
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The places of what is not zero: a row for each, or `as_tuple` a vector for each axis."""

@method
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along an axis, in order."""

@function
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Any = None,
    sorter: Any = None,
) -> Tensor:
    """Where values belong in a sorted vector, or in each row of a stack of them."""

# Made from the source by tools/make_stubs.py.
"""Reading and writing the elements that indices or masks choose."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import scalars_too
from minitensor.torch.door.tables import Function, in_place_method, method

_REDUCTIONS: dict[str, Any] = ...

def _vector(x: Any) -> Any:
    """In these functions a 0-d tensor counts as a vector of one element."""

def _writing(native: Function) -> Function: ...
def _writing_slices(native: Function) -> Function: ...
@method
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """The elements that `index` names along an axis."""

@in_place_method
@scalars_too
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: Any = None,
) -> Tensor:
    """With `src` written, added or multiplied at the places that `index` names along an axis."""

@method
@scalars_too
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices at some places along an axis."""

@method
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with broadcasting."""

@method
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where a mask is true, as a vector."""

@in_place_method
def index_put(input: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    """With `values` written, or added, at `input[indices]`."""

def _fill_diagonal(self: Any, fill_value: Any, wrap: bool = False) -> Any: ...

# Made from the source by tools/make_stubs.py.
"""The rarer ways to cut a tensor up, rearrange it, or replace a part of it."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, in_place_method, method

def _along(x: Tensor, dim: int, key: Any) -> Tensor: ...
@method
def tensor_split(
    input: Tensor,
    indices_or_sections: Any = None,
    dim: int = 0,
    *,
    sections: Any = None,
    indices: Any = None,
) -> tuple[Tensor, ...]:
    """So many parts, of which the first may be one longer; or the parts between some places."""

def _even_split(name: str, dim: int, fewest: int) -> Function: ...
@method
def rot90(input: Tensor, k: int = 1, dims: Any = (0, 1)) -> Tensor:
    """A copy that is turned `k` times, from the first of two axes towards the second."""

def _with_part(input: Tensor, src: Tensor, part_of: Function) -> Tensor: ...
@in_place_method
def put(input: Any, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """With `source` written, or added, at some places of the flattened tensor."""

@method
def nonzero_static(input: Any, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero`, cut or filled to so many rows."""

def _sum_to_size(self: Tensor, *sizes: Any, size: Any = None) -> Tensor: ...

# Made from the source by tools/make_stubs.py.
"""Arithmetic, comparisons and the elementary functions."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, function, in_place_method, method

def _rows(text: str) -> list[tuple[str, Function]]: ...
def _unary(f: Function) -> Function: ...
def _adding(f: Function) -> Function: ...
def _adding_result(add: Function, f: Function) -> Function: ...
def _div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Any: ...
def _clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor: ...
def _round(input: Tensor, *, decimals: int = 0) -> Tensor: ...
@in_place_method
def sign(input: Tensor) -> Tensor:
    """1, -1, or 0 for zero and NaN."""

@in_place_method
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`value` where the mask is true, and `input` elsewhere."""

@function
def where(condition: Any, input: Any = None, other: Any = None) -> Any:
    """`input` where the condition holds and `other` elsewhere; or, with neither, where it holds."""

@method
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have one shape and equal elements."""

@function
def view_as_complex(input: Tensor) -> Tensor:
    """Complex numbers from the pairs along the last axis. It is a read-only copy."""

def _of_complex(f: Function) -> Function: ...

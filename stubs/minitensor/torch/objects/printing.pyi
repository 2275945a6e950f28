# Made from the source by tools/make_stubs.py.
"""Tensors as text, in PyTorch's layout."""

from collections.abc import Callable
from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import function

_DEFAULTS: dict[str, Any] = ...
_PROFILES: dict[str, dict[str, Any]] = ...
_options: dict[str, Any] = ...

@function
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Choose how tensors print."""

def _style(values: Any) -> tuple[Callable[[Any], str], int]:
    """How to write each of some real numbers, and the width of their column."""

def _writer(values: Any) -> tuple[Callable[[Any], str], int]:
    """How to write each element in its column, and the room that one takes on a line."""

def _nested(values: Any, cuts: list[bool], write: Any, room: int, indent: int) -> str:
    """Some values in brackets. `cuts` tells for each axis whether its middle was left out."""

def _elements(x: Tensor) -> str: ...
def _remarks(x: Tensor) -> list[str]: ...

@extends(Tensor)
class _Tensor:
    def __repr__(self: Any) -> Any: ...
    def __format__(self: Any, format_spec: str) -> str: ...
    def _repr_html_(self) -> None:
        """A notebook shows the text."""

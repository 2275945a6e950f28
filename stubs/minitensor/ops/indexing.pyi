# Made from the source by tools/make_stubs.py.
"""x[key] and x[key] = value, by NumPy's rules.

Integers, slices, None and the ellipsis make a view. Integer and boolean arrays then select from it.
"""

from typing import Any, NamedTuple
from minitensor.core.tensor import Index, Tensor

class Selection(NamedTuple):
    """What the arrays in a key select, in the terms of Gather and Scatter."""

    walks: tuple[int | None, ...]
    picks: tuple[int, ...]
    indices: list[Tensor]

def read(x: Tensor, key: Index) -> Tensor:
    """x[key]."""

def write(x: Tensor, key: Index, value: Any) -> None:
    """x[key] = value."""

def _item(item: Any) -> Any:
    """One entry of a key as an int, a (start, stop, step), None, the ellipsis or a tensor."""

def _axes_taken(item: Any) -> int: ...
def _resolve(x: Tensor, key: Index) -> tuple[Tensor, Selection | None]:
    """The view that the key's plain entries make, and what its arrays select from that."""

def _indices(item: Tensor | int, x: Tensor, axis: int) -> tuple[Tensor, ...]:
    """The checked indices that one entry stands for: one for each axis of a mask."""

def _selection(window: Tensor, arrays: dict[int, Tensor], *, adjacent: bool) -> Selection: ...

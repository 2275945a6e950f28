# Made from the source by tools/make_stubs.py.
"""Between a tensor of samples and the whole batch, which lie in the same memory."""

from typing import Any
from minitensor.core.batches import Level
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor

def varies(x: object, level: Level) -> bool:
    """Whether something is a tensor that has a sample for each index of a level."""

def whole(x: Tensor, level: Level) -> Tensor:
    """The samples along a first axis, with no history and no write counter."""

def samples(x: Tensor, level: Level) -> Tensor:
    """The opposite of `whole`."""

def separate(name: str, x: Tensor, level: Level) -> None:
    """Give each sample its own copy of a tensor that they have shared, so that it can be written.

    All the views of its memory move with it.
    """

def _window(x: Tensor, shape: Shape, strides: Shape, offset: int = 0) -> tuple[Any, Any]:
    """An array of any layout, some bytes from the start of a tensor's; and its plain spec."""

def _span(x: Tensor) -> tuple[int, int]:
    """The first address that any sample covers, and the one after the last."""

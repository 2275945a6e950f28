# Made from the source by tools/make_stubs.py.
"""Padding the last axes of a tensor."""

from collections.abc import Sequence
from minitensor.core.tensor import Tensor
from minitensor.ops.padding import PadMode as PadMode

def pad(
    input: Tensor, pad: Sequence[int], mode: PadMode = "constant", value: float | None = None
) -> Tensor:
    """A copy with elements added before and after each of the last axes, the last axis first.

    So `pad` is (left, right, top, bottom) for an image. A negative amount cuts elements off.

    >>> nn.functional.pad(mt.tensor([1, 2, 3]), (2, 1), "reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """

def _check_room(x: Tensor, axis: int, before: int, after: int, mode: PadMode) -> None: ...
def _cut(x: Tensor, axis: int, before: int, after: int) -> Tensor: ...
def filler(name: str, x: Tensor, value: float, shape: Sequence[int] = ()) -> Tensor:
    """A new tensor like `x`, full of a number to pad it with. A whole one suits any dtype."""

def _number(name: str, x: Tensor, value: float) -> Tensor: ...
def _on_constant(x: Tensor, sides: list[tuple[int, int, int]], value: float) -> Tensor: ...
def _from_itself(x: Tensor, axis: int, before: int, after: int, mode: PadMode) -> Tensor: ...

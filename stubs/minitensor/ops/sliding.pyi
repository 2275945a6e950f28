# Made from the source by tools/make_stubs.py.
"""Windows that slide along an axis."""

from minitensor.core.op import Gradients, View
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

FEW: int = ...

class Unfold(View):
    axis: int
    size: int
    step: int

    def view(self, array: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

@planned
def _layout(op: Unfold, shape: Shape, strides: Shape) -> tuple[Shape, Shape, bool]:
    """The windows' shape and strides, and whether they overlap."""

def unfold(x: Tensor, /, axis: int, size: int, step: int) -> Tensor:
    """A view of the windows of `size` elements that begin every `step` along an axis.

    That axis counts the windows, and a new last axis runs through each. If the windows overlap,
    the view is read-only.

    >>> mt.unfold(mt.arange(5), 0, 3, 2)
    tensor([[0, 1, 2],
            [2, 3, 4]], shape=(2, 3), dtype=int64)
    """

@planned
def _unfolding(shape: Shape, axis: int, size: int, step: int) -> Unfold: ...
def overlap_add(windows: Tensor, axis: int, step: int, length: int) -> Tensor:
    """The adjoint of `unfold`: the sum of the windows, each at its place in an axis of `length`."""

# Made from the source by tools/make_stubs.py.
"""Gradients for writes through views.

A view follows the history of its base. A write through it is recorded on the base, as Overwrite.
Any other view of that base then gets a new history, Window, when it is next used. Both describe
the view by its place in memory, so any chain of views costs the same.
"""

from typing import Self
from minitensor.core.op import Gradients, Op
from minitensor.core.shapes import Shape
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.value import Value

def _places(base: Tensor, start: int, shape: Shape, strides: Shape) -> Tensor:
    """How many elements each of a window's lies from the base's first."""

class Window(Op):
    """A view, as a place in its base's memory. The numbers are in bytes."""

    start: int
    shape: Shape
    strides: Shape

    @classmethod
    def of(cls, view: Value, base: Value) -> Self: ...
    def positions(self, base: Tensor) -> Tensor:
        """Where each of the view's elements is in the flattened base."""

    def vjp(self, grad: Tensor, out: Tensor, base: Tensor, *unused: Tensor) -> Gradients: ...

class Overwrite(Window):
    """The base, with new values in a window."""

    def vjp(self, grad: Tensor, out: Tensor, base: Tensor, *unused: Tensor) -> Gradients: ...

def _as_slices(window: Window, base: Spec) -> tuple[slice, ...] | None:
    """The key of a window that is a plain block of its base, and so needs no table of places."""

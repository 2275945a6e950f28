# Made from the source by tools/make_stubs.py.
"""Bringing back what a node saved, for its gradient rule."""

from typing import Any
from minitensor.core.errors import AutogradError
from minitensor.core.graph import Node
from minitensor.core.op import Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

class Missing(Tensor):
    """A tensor with a shape and a dtype but no values: they were not kept, or have been changed.

    A rule gets this in its place, and so fails only if it really reads the values.
    """

    __slots__ = ("_reader", "_writer")
    _reader: str
    _writer: str

    def __init__(self, spec: Spec, reader: str, writer: str = "") -> None: ...
    @property
    def _data(self) -> Array:  # type: ignore[override]
        ...

def _not_kept(spec: Spec, op: Op) -> Missing: ...
def changed(reader: str, writer: str, spec: Spec) -> AutogradError:
    """The error for a saved tensor that has been written to."""

def operands_of(node: Node) -> list[Any]:
    """The operands as the kernel saw them: scalars as tensors, and all in their promoted dtypes."""

def results_of(node: Node) -> Any:
    """The result, or a tuple of them, with its history, so that a rule differentiates again."""

def release(node: Node) -> None:
    """Free what a node saved. One with no values, such as a parameter's view, can serve again."""

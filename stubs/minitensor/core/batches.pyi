# Made from the source by tools/make_stubs.py.
"""Tensors inside `vmap`: each stands for a batch of samples, and looks like one of them.

Such a tensor's array is its first sample's, and its spec adds the bytes from one sample to the
next. So views and autograd work on it unchanged, and no cached plan fits it, which is how dispatch
knows to hand the op to its `Level`.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias
from minitensor.core.graph import Node
from minitensor.core.modes import Region
from minitensor.core.op import Op
from minitensor.core.plan import Described, Plan
from minitensor.core.registry import Call
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

Batch: TypeAlias = "tuple[tuple[Level, int], ...]"

class Level(Region):
    """One call of `vmap`. The package `batching` fills in what it does."""

    size: int

    def __init__(self, size: int) -> None: ...
    def apply(self, plan: Plan, operands: Sequence[Any]) -> tuple[Tensor, ...]:
        """Run an op for every sample, unrecorded. An op in place has no results."""

    def stack(self, x: Tensor) -> Tensor:
        """The samples along a new first axis. Gradients flow through it."""

    def unstack(self, x: Tensor) -> Tensor:
        """The opposite of `stack`."""

    def total_share(self, node: Node, operands: list[Any], index: int, grad: Any) -> Tensor | None:
        """The gradient of an operand that all samples share, if there is a short way to it."""

class SampleSpec(Spec):
    """The spec of one sample, and where the others lie."""

    __slots__ = ("batch", "plain")
    plain: Spec

    def __init__(self, plain: Spec, batch: Batch) -> None: ...

def batched(plain: Spec, batch: Batch) -> Spec:
    """A sample's spec in some batches, of which there may be none."""

def levels_of(*operands: object) -> list[Level]:
    """The levels over which any of some tensors or specs vary, outermost first."""

def restrided(array: Array, shape: Shape, strides: Shape) -> Array:
    """A window of any layout that begins where an array does."""

class Outline(Plan):
    """One sample's plan, up to the choice of a kernel. It checks the op, and serves its rule."""

    __slots__ = ()

    def _choose(self, call: Call, *, native: bool) -> None: ...

def outline_for(op: Op, given: Sequence[Described], in_place: tuple[int, ...]) -> Plan:
    """The outline of an op of which some operands are samples."""

def _outline(op: Op, given: tuple[Described, ...], in_place: tuple[int, ...]) -> Plan: ...

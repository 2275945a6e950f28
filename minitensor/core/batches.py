"""Tensors inside `vmap`: each stands for a batch of samples, and looks like one of them.

Such a tensor's array is its first sample's, and its spec adds the bytes from one sample to the
next. So views and autograd work on it unchanged, and no cached plan fits it, which is how dispatch
knows to hand the op to its `Level`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from minitensor.core import registry
from minitensor.core.errors import MinitensorError
from minitensor.core.graph import Node
from minitensor.core.modes import Region
from minitensor.core.op import Op
from minitensor.core.plan import Described, Plan
from minitensor.core.registry import Call
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec

if TYPE_CHECKING:
    from minitensor.core.tensor import Tensor

Batch: TypeAlias = "tuple[tuple[Level, int], ...]"  # each with the stride of its samples


class Level(Region):
    """One call of `vmap`. The package `batching` fills in what it does."""

    size: int

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def apply(self, plan: Plan, operands: Sequence[Any]) -> tuple[Tensor, ...]:
        """Run an op for every sample, unrecorded. An op in place has no results."""
        raise NotImplementedError

    def stack(self, x: Tensor) -> Tensor:
        """The samples along a new first axis. Gradients flow through it."""
        raise NotImplementedError

    def unstack(self, x: Tensor) -> Tensor:
        """The opposite of `stack`."""
        raise NotImplementedError

    def total_share(self, node: Node, operands: list[Any], index: int, grad: Any) -> Tensor | None:
        """The gradient of an operand that all samples share, if there is a short way to it."""
        raise NotImplementedError


class SampleSpec(Spec):
    """The spec of one sample, and where the others lie."""

    __slots__ = ("batch", "plain")

    plain: Spec

    def __init__(self, plain: Spec, batch: Batch) -> None:
        self.plain, self.batch = plain, batch
        self.dtype, self.device = plain.dtype, plain.device
        self.shape, self.strides = plain.shape, plain.strides
        self.ndim, self.size = plain.ndim, plain.size
        self.contiguous, self.overlaps_itself = plain.contiguous, plain.overlaps_itself


def batched(plain: Spec, batch: Batch) -> Spec:
    """A sample's spec in some batches, of which there may be none."""
    return SampleSpec(plain, batch) if batch else plain


def levels_of(*operands: object) -> list[Level]:
    """The levels over which any of some tensors or specs vary, outermost first."""
    specs = [getattr(x, "_spec", x) for x in operands]
    found = {level for x in specs if type(x) is SampleSpec for level, _ in x.batch}
    return sorted(found, key=lambda level: level.order)


def restrided(array: Array, shape: Shape, strides: Shape) -> Array:
    """A window of any layout that begins where an array does."""
    raw = array.view(f"V{array.itemsize}")  # as_strided cannot describe bfloat16
    window: Array = np.lib.stride_tricks.as_strided(raw, shape, strides).view(array.dtype)
    return window


class Outline(Plan):
    """One sample's plan, up to the choice of a kernel. It checks the op, and serves its rule."""

    __slots__ = ()

    def _choose(self, call: Call, *, native: bool) -> None:
        self.call, self.allocators, self.make = call, (), None


def outline_for(op: Op, given: Sequence[Described], in_place: tuple[int, ...]) -> Plan:
    """The outline of an op of which some operands are samples."""
    return _outline(op, tuple([x.plain if type(x) is SampleSpec else x for x in given]), in_place)


@functools.lru_cache(maxsize=1024)
def _outline(op: Op, given: tuple[Described, ...], in_place: tuple[int, ...]) -> Plan:
    try:
        return Outline(op, given, in_place)
    except MinitensorError as error:
        error.args = (f"{op.name}: {error}",)
        raise


registry.listeners.append(_outline.cache_clear)

"""Gradients for writes through views.

A view follows the history of its base. A write through it is recorded on the base, as Overwrite.
Any other view of that base then gets a new history, Window, when it is next used. Both describe
the view by its place in memory, so any chain of views costs the same.
"""

from __future__ import annotations

import math
from typing import Self

import minitensor as mt
from minitensor.core.device_array import address_of
from minitensor.core.dispatch import apply
from minitensor.core.op import Gradients, Op
from minitensor.core.shapes import Shape
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.value import Value
from minitensor.ops.gathering import Gather, Scatter, on_zeros, scattered


def _places(base: Tensor, start: int, shape: Shape, strides: Shape) -> Tensor:
    """How many elements each of a window's lies from the base's first."""
    size = base.dtype.itemsize
    total = mt.full((), start // size, device=base.device)
    for length, step in zip(shape, strides, strict=True):
        total = total[..., None] + mt.arange(length, device=base.device) * (step // size)
    return total


class Window(Op):
    """A view, as a place in its base's memory. The numbers are in bytes."""

    start: int
    shape: Shape
    strides: Shape

    @classmethod
    def of(cls, view: Value, base: Value) -> Self:
        return cls(address_of(view._data) - address_of(base._data), view.shape, view._spec.strides)

    def positions(self, base: Tensor) -> Tensor:
        """Where each of the view's elements is in the flattened base."""
        wanted = _places(base, self.start, self.shape, self.strides)
        if base._spec.contiguous:
            return wanted
        present = _places(base, 0, base.shape, base._spec.strides).reshape(-1)
        order = mt.argsort(present)
        return mt.take(order, mt.searchsorted(present, wanted, sorter=order))

    def vjp(self, grad: Tensor, out: Tensor, base: Tensor, *unused: Tensor) -> Gradients:
        if self.start % base.dtype.itemsize:  # it is of imaginary parts, as a `Component` may be
            grad = grad * 1j
        op = Scatter((None,) * len(self.shape), (0,), True)
        return (on_zeros(op, (base.size,), grad, [self.positions(base)]).reshape(base.shape),)


class Overwrite(Window):
    """The base, with new values in a window."""

    def vjp(self, grad: Tensor, out: Tensor, base: Tensor, *unused: Tensor) -> Gradients:
        if (key := _as_slices(self, base._spec)) is not None:

            def of_base() -> Tensor:
                rest = grad.clone()
                rest[key] = 0
                return rest

            return of_base, lambda: grad[key].reshape(self.shape)
        walks, flat, positions = (None,) * len(self.shape), grad.reshape(-1), self.positions(base)
        zero = mt.zeros((), dtype=grad.dtype)
        return (
            lambda: scattered(Scatter(walks, (0,), False), flat, zero, [positions]).reshape(
                base.shape
            ),
            lambda: apply(Gather(walks, (0,)), flat, positions),
        )


def _as_slices(window: Window, base: Spec) -> tuple[slice, ...] | None:
    """The key of a window that is a plain block of its base, and so needs no table of places."""
    if not (base.contiguous and base.ndim and math.prod(window.shape)):
        return None
    axes = [(n, step) for n, step in zip(window.shape, window.strides, strict=True) if n > 1]
    key, offset, stride = [], window.start, base.size * base.dtype.itemsize
    for length in base.shape:
        stride //= length
        first, offset = divmod(offset, stride)
        count = axes.pop(0)[0] if length > 1 and axes and axes[0][1] == stride else 1
        if first + count > length:
            return None
        key.append(slice(first, first + count))
    return None if axes else tuple(key)

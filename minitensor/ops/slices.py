"""Views of some of a tensor's elements: slices, diagonals, and the pieces of a split."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from minitensor.core.batches import restrided
from minitensor.core.dispatch import as_tensor, view
from minitensor.core.errors import ShapeError
from minitensor.core.op import Gradients, Keep, Op, View
from minitensor.core.shapes import Shape, ShapeLike, as_axis, as_int, as_ints
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.views import matrices

ALL: slice = slice(None)

_new = object.__new__


class Part(View):
    """A view of some of the elements. The backward walk gathers such gradients with Assemble."""

    def keeps_order(self) -> bool:
        return True

    def span(self, shape: Shape) -> tuple[int, int, int] | None:
        """(axis, start, stop), if the part is all that lies in that range of one axis."""
        return None


class Assemble(Op):
    """Zeros, with each operand added to a part of them."""

    parts: tuple[Part, ...]

    keeps = Keep.NOTHING

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
        return [view(part, grad) for part in self.parts]


class Slice(Part):
    """NumPy's basic indexing. A loop over rows seldom repeats a key, so each use has its own op."""

    # Integers, slices of them and None, with one ellipsis, which keeps a 0-d result an array.
    key: tuple[Any, ...]

    keeps_specs = False
    specs: ClassVar[dict[Spec, Spec]] = {}

    if not TYPE_CHECKING:
        __setattr__ = object.__setattr__

    def keeps_order(self) -> bool:
        return all(type(item) is not slice or (item.step or 1) > 0 for item in self.key)

    def span(self, shape: Shape) -> tuple[int, int, int] | None:
        if None in self.key:
            return None
        at = self.key.index(...)
        key = self.key[:at] + (ALL,) * (len(shape) + 1 - len(self.key)) + self.key[at + 1 :]
        cuts = [(axis, range(shape[axis])[item]) for axis, item in enumerate(key) if item != ALL]
        if len(cuts) != 1:
            return None
        ((axis, taken),) = cuts
        if isinstance(taken, int):
            return axis, taken, taken + 1
        return (axis, taken.start, taken.stop) if taken and taken.step == 1 else None

    def view(self, array: Array) -> Array:
        return array[self.key]  # type: ignore[no-any-return]


class Row(Slice):
    """x[i], whose spec is the same for every i."""

    name = "slice"
    keeps_specs = True
    specs: ClassVar[dict[Spec, Spec]] = {}


def sliced(x: Tensor, key: tuple[Any, ...], kind: type[Slice] = Slice) -> Tensor:
    """The view that NumPy makes for a Slice's key."""
    op: Any = _new(kind)
    op.key = key
    return view(op, x)


def narrow(x: Tensor, axis: int, start: int | None, stop: int | None) -> Tensor:
    """x[..., start:stop, ...] along an axis that is counted from the front."""
    return sliced(x, (ALL,) * axis + (slice(start, stop), ...))


class Diagonal(Part):
    def view(self, array: Array) -> Array:
        shape = (*array.shape[:-2], min(array.shape[-2:]))
        strides = (*array.strides[:-2], sum(array.strides[-2:]))
        if array.size and array.flags.c_contiguous:  # which is several times as quick
            return np.ndarray(shape, array.dtype, array, 0, strides)
        return restrided(array, shape, strides)


def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    """A view of each matrix's diagonal, or of one above it (`offset` > 0) or below it."""
    x, offset = matrices("diagonal", x), as_int("diagonal", offset)
    return view(Diagonal(), x[..., max(-offset, 0) :, max(offset, 0) :] if offset else x)


def unstack(x: Tensor, /, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of each slice along an axis, without that axis."""
    x = as_tensor("unstack", x)
    axis = as_axis("unstack", axis, x.ndim)
    before, kind = (ALL,) * axis, Slice if axis else Row
    return tuple([sliced(x, (*before, i, ...), kind) for i in range(x._spec.shape[axis])])


def split(x: Tensor, sizes: ShapeLike, /, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces: of the listed lengths, or of one length and a shorter last."""
    x = as_tensor("split", x)
    axis = as_axis("split", axis, x._spec.ndim)
    length, pieces = x._spec.shape[axis], as_ints("split", sizes)
    is_one = type(sizes) is int or not (isinstance(sizes, Sequence) or np.ndim(sizes) > 0)
    if is_one and pieces[0] > 0:
        ends: Iterable[int] = range(pieces[0], max(length, 1) + pieces[0], pieces[0])
    elif sum(pieces) == length and min(pieces, default=0) >= 0:
        ends = itertools.accumulate(pieces)
    else:
        raise ShapeError(f"split: pieces of {sizes} do not make up axis {axis} of shape {x.shape}")
    before, start, views = (ALL,) * axis, 0, []
    for end in ends:
        views.append(sliced(x, (*before, slice(start, end), ...)))
        start = end
    return tuple(views)


def chunk(x: Tensor, /, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of at most `chunks` pieces of one length, but for a shorter last."""
    x = as_tensor("chunk", x)
    if (chunks := as_int("chunk", chunks)) < 1:
        raise ValueError(f"chunk: expected at least one chunk, got {chunks}")
    length = x._spec.shape[as_axis("chunk", axis, x._spec.ndim)]
    return split(x, -(-length // chunks) if length else [0] * chunks, axis)

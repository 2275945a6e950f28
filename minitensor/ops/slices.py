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
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, ShapeLike, as_axes, as_axis, as_int, as_ints
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.views import matrices

ALL: slice = slice(None)
FEW: int = 8  # pieces of a split that are worth keeping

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
    offset: int
    axis1: int
    axis2: int

    def view(self, array: Array) -> Array:
        line = array.diagonal(self.offset, self.axis1, self.axis2)
        try:
            line.setflags(write=array.flags.writeable)
        except ValueError:  # NumPy cannot tell, of memory that is not its own
            cut = self.axis2 if self.offset > 0 else self.axis1
            start = array.swapaxes(0, cut)[abs(self.offset) :]
            return restrided(start, line.shape, line.strides)
        return line


@planned
def _diagonal(shape: Shape, offset: int, axis1: int, axis2: int) -> Diagonal:
    axes = as_axes("diagonal", (axis1, axis2), len(shape))
    return Diagonal(max(-shape[axes[0]], min(offset, shape[axes[1]])), *axes)


def diagonal_of(x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    """A view of a diagonal of any two axes, which becomes the last axis."""
    if not type(offset) is type(axis1) is type(axis2) is int:
        offset, axis1, axis2 = as_ints("diagonal", (offset, axis1, axis2))
    return view(_diagonal(x._spec.shape, offset, axis1, axis2), x)


def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    """A view of each matrix's diagonal, or of one above it (`offset` > 0) or below it."""
    return diagonal_of(matrices("diagonal", x), offset, -2, -1)


def unstack(x: Tensor, /, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of each slice along an axis, without that axis."""
    x = as_tensor("unstack", x)
    axis = as_axis("unstack", axis, x.ndim)
    places, before = range(x._spec.shape[axis]), (ALL,) * axis
    if not axis:
        return tuple([sliced(x, (i, ...), Row) for i in places])
    return tuple([sliced(x, (*before, i, ...)) for i in places])


class Piece(Slice):
    """One of a split, whose op is kept with the others of that split."""

    name = "slice"
    keeps_specs = True


def split(x: Tensor, sizes: ShapeLike, /, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces: of the listed lengths, or of one length and a shorter last."""
    x = as_tensor("split", x)
    if type(sizes) is not int:
        is_one = not (isinstance(sizes, Sequence) or np.ndim(sizes) > 0)
        sizes = as_int("split", sizes) if is_one else as_ints("split", sizes)
    return _in_pieces(x, sizes, as_axis("split", axis, x._spec.ndim))


def chunk(x: Tensor, /, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of at most `chunks` pieces of one length, but for a shorter last."""
    x = as_tensor("chunk", x)
    if (chunks := as_int("chunk", chunks)) < 1:
        raise ValueError(f"chunk: expected at least one chunk, got {chunks}")
    length = x._spec.shape[axis := as_axis("chunk", axis, x._spec.ndim)]
    return _in_pieces(x, -(-length // chunks) if length else (0,) * chunks, axis)


def _in_pieces(x: Tensor, sizes: int | Shape, axis: int) -> tuple[Tensor, ...]:
    shape = x._spec.shape
    is_few = shape[axis] <= FEW * sizes if isinstance(sizes, int) else len(sizes) <= FEW
    views = []
    for op in (_kept_pieces if is_few else _pieces)(shape, sizes, axis):
        views.append(view(op, x))
    return tuple(views)


def _pieces(shape: Shape, sizes: int | Shape, axis: int) -> list[Piece]:
    length, listed = shape[axis], as_ints("split", sizes)
    if isinstance(sizes, int) and sizes > 0:
        ends: Iterable[int] = range(sizes, max(length, 1) + sizes, sizes)
    elif sum(listed) == length and min(listed, default=0) >= 0:
        ends = itertools.accumulate(listed)
    else:
        raise ShapeError(f"split: pieces of {sizes} do not make up axis {axis} of shape {shape}")
    pieces = []
    for start, end in itertools.pairwise([0, *ends]):
        op: Any = _new(Piece)
        op.key, op.specs = (*(ALL,) * axis, slice(start, end), ...), {}
        pieces.append(op)
    return pieces


_kept_pieces = planned(_pieces)

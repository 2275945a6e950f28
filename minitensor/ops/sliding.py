"""Windows that slide along an axis."""

from __future__ import annotations

import numpy as np

import minitensor as mt
from minitensor.core.dispatch import as_tensor, view
from minitensor.core.errors import ShapeError
from minitensor.core.op import Gradients, View
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, as_axis, as_int, check_shape, with_length
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, widened
from minitensor.ops.gathering import Scatter, scattered
from minitensor.ops.slices import narrow

FEW: int = 16  # windows that overlap, for which a pass for each is quicker than a scatter


class Unfold(View):
    axis: int
    size: int
    step: int

    def view(self, array: Array) -> Array:
        shape, strides, overlap = _layout(self, array.shape, array.strides)
        if array.size and array.flags.c_contiguous:  # which is several times as quick
            windows: Array = np.ndarray(shape, array.dtype, array, 0, strides)
        else:
            bits = array.view(f"V{array.itemsize}")  # as_strided cannot describe bfloat16
            windows = np.lib.stride_tricks.as_strided(bits, shape, strides).view(array.dtype)
        if overlap:
            windows.setflags(write=False)
        return windows

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (overlap_add(grad, self.axis, self.step, x.shape[self.axis]),)


@planned
def _layout(op: Unfold, shape: Shape, strides: Shape) -> tuple[Shape, Shape, bool]:
    """The windows' shape and strides, and whether they overlap."""
    count, stride = (shape[op.axis] - op.size) // op.step + 1, strides[op.axis]
    return (
        (*with_length(shape, op.axis, count), op.size),
        (*with_length(strides, op.axis, stride * op.step), stride),
        op.step < op.size and count > 1,
    )


def unfold(x: Tensor, /, axis: int, size: int, step: int) -> Tensor:
    """A view of the windows of `size` elements that begin every `step` along an axis.

    That axis counts the windows, and a new last axis runs through each. If the windows overlap,
    the view is read-only.

    >>> mt.unfold(mt.arange(5), 0, 3, 2)
    tensor([[0, 1, 2],
            [2, 3, 4]], shape=(2, 3), dtype=int64)
    """
    x, size, step = as_tensor("unfold", x), as_int("unfold", size), as_int("unfold", step)
    if not x._spec.ndim:
        return unfold(x[None], axis, size, step)[0]
    return view(_unfolding(x._spec.shape, as_int("unfold", axis), size, step), x)


@planned
def _unfolding(shape: Shape, axis: int, size: int, step: int) -> Unfold:
    axis = as_axis("unfold", axis, len(shape))
    if step < 1:
        raise ValueError(f"unfold: step must be positive, got {step}")
    if not 0 <= size <= shape[axis]:
        raise ShapeError(f"unfold: a window of {size} does not fit axis {axis} of shape {shape}")
    check_shape((*shape, 1))
    return Unfold(axis, size, min(step, shape[axis] + 1))


def overlap_add(windows: Tensor, axis: int, step: int, length: int) -> Tensor:
    """The adjoint of `unfold`: the sum of the windows, each at its place in an axis of `length`."""
    *shape, size = windows.shape
    axis, device = axis % len(shape), windows.device
    if size <= FEW * step:
        wide, dtype = widened(windows)
        total = mt.zeros(with_length(tuple(shape), axis, length), dtype=wide.dtype, device=device)
        for start in range(0, size, step):  # a piece of each window, so that none overlap
            piece = wide[..., start : start + step]
            targets = unfold(narrow(total, axis, start, None), axis, piece.shape[-1], step)
            targets = narrow(targets, axis, 0, shape[axis])
            targets += piece
        return cast(total, dtype)
    starts = mt.arange(0, shape[axis] * step, step, device=device)
    places = starts[:, None] + mt.arange(size, device=device)
    # A window's axis goes beside the one that counts them, so that rows stay whole.
    walks = (*range(axis), None, None, *range(axis + 1, len(shape)))
    zero = mt.zeros((), dtype=windows.dtype, device=device)
    return scattered(
        Scatter(walks, (axis,), True),
        mt.broadcast_to(zero, with_length(tuple(shape), axis, length)),
        mt.moveaxis(windows, -1, axis + 1),
        [places.reshape(places.shape + (1,) * (len(shape) - axis - 1))],
    )

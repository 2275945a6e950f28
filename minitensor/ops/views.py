"""Views of all of a tensor's elements. Each costs the same whatever the tensor's size."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from minitensor.core.device_array import window_of
from minitensor.core.dispatch import as_tensor, view
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.op import Gradients, View
from minitensor.core.plan import planned
from minitensor.core.shapes import (
    Axes,
    Shape,
    ShapeLike,
    as_axes,
    as_axis,
    as_int,
    as_ints,
    broadcast,
    broadcasts_to,
    check_shape,
)
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor


class Reshape(View):
    shape: Shape

    def view(self, array: Array) -> Array:
        return array.reshape(self.shape)  # `_reshaped` has seen that this needs no copy

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (_reshaped(Reshape(x._spec.shape), grad),)


def reshape(x: Tensor, /, shape: ShapeLike, *, copy: bool | None = None) -> Tensor:
    """The same elements in another shape, where one length may be -1. A view if strides allow.

    >>> mt.reshape(mt.arange(6), (2, -1)).shape
    (2, 3)
    """
    x = as_tensor("reshape", x)
    op = _reshaping(x._spec.shape, as_ints("reshape", shape))
    if not x._spec.size:  # any lengths will do, so they may be too large for the dtype
        check_shape(op.shape, x._spec.dtype.itemsize)
    return view(op, x) if x._spec.contiguous and not copy else _reshaped(op, x, copy)


@planned
def _reshaping(old: Shape, given: Shape) -> Reshape:
    shape, size = given, math.prod(old)
    if given.count(-1) == 1 and (known := -math.prod(given)) > 0:
        shape = tuple([size // known if n == -1 else n for n in given])
    if math.prod(shape) != size or (shape and min(shape) < 0):
        raise ShapeError(
            f"reshape: shape {old} has {size} elements, which do not fix a shape {given}; "
            "the lengths must multiply to that, and one -1 needs the others to be positive"
        )
    check_shape(shape)
    return Reshape(shape)


def _reshaped(op: Reshape, x: Tensor, copy: bool | None = None) -> Tensor:
    if copy or not (x._spec.contiguous or x._spec in op.specs or _reshapes_in_place(x, op.shape)):
        if copy is False:
            raise ValueError(
                f"reshape: these strides need a copy for shape {op.shape}, but copy=False"
            )
        x = x.clone()
    return view(op, x)


def _reshapes_in_place(x: Tensor, shape: Shape) -> bool:
    try:
        window_of(x._data, lambda array: array.reshape(shape, copy=False), x._spec.dtype)
    except ValueError:
        return False
    return True


def flatten(x: Tensor, /, start_axis: int = 0, end_axis: int = -1) -> Tensor:
    """`x` with the axes from `start_axis` to `end_axis`, inclusive, made one."""
    x = as_tensor("flatten", x)
    op = _flattening(x._spec.shape, as_int("flatten", start_axis), as_int("flatten", end_axis))
    return view(op, x) if x._spec.contiguous else _reshaped(op, x)


@planned
def _flattening(shape: Shape, start_axis: int, end_axis: int) -> Reshape:
    shape = shape or (1,)
    start = as_axis("flatten", start_axis, len(shape))
    end = as_axis("flatten", end_axis, len(shape))
    if start > end:
        raise ShapeError(f"flatten: start_axis {start_axis} comes after end_axis {end_axis}")
    return Reshape((*shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :]))


def expand_dims(x: Tensor, /, axis: ShapeLike = 0) -> Tensor:
    """A view with new axes of length 1, at the given places in the result."""
    x = as_tensor("expand_dims", x)
    return view(_expanding(x._spec.shape, *as_ints("expand_dims", axis)), x)


def unsqueeze(x: Tensor, /, axis: int) -> Tensor:
    """A view with one new axis of length 1."""
    x = as_tensor("unsqueeze", x)
    return view(_expanding(x._spec.shape, as_int("unsqueeze", axis)), x)


@planned
def _expanding(old: Shape, *added: int) -> Reshape:
    shape = list(old)
    for place in sorted(as_axes("expand_dims", added, len(old) + len(added))):
        shape.insert(place, 1)
    return _reshaping(old, tuple(shape))


def squeeze(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view without the given axes, each of which must have length 1; by default, all that do."""
    x = as_tensor("squeeze", x)
    axes = axis if axis is None or type(axis) is int else as_ints("squeeze", axis)
    return view(_squeezing(x._spec.shape, axes), x)


@planned
def _squeezing(shape: Shape, axis: int | tuple[int, ...] | None) -> Reshape:
    ones = [a for a, n in enumerate(shape) if n == 1]
    axes = as_axes("squeeze", ones if axis is None else axis, len(shape))
    if not set(axes) <= set(ones):
        raise ShapeError(f"squeeze: axis {axis} of shape {shape} does not have length 1")
    return Reshape(tuple([n for a, n in enumerate(shape) if a not in axes]))


class PermuteDims(View):
    axes: tuple[int, ...]

    def view(self, array: Array) -> Array:
        return array.transpose(self.axes)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (view(_inverse(self), grad),)


@planned
def _inverse(op: PermuteDims) -> PermuteDims:
    return PermuteDims(tuple(map(op.axes.index, range(len(op.axes)))))


def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    """A view whose i-th axis is axis `axes[i]` of `x`."""
    x = as_tensor("permute_dims", x)
    return view(_permuting(x._spec.shape, as_ints("permute_dims", axes)), x)


@planned
def _permuting(shape: Shape, axes: tuple[int, ...]) -> PermuteDims:
    order = as_axes("permute_dims", axes, len(shape))
    if len(order) != len(shape):
        raise ShapeError(f"permute_dims: {axes} does not name each axis of shape {shape} once")
    return PermuteDims(order)


def transpose(x: Tensor, axis0: int, axis1: int, /) -> Tensor:
    """A view with two axes swapped."""
    x = as_tensor("transpose", x)
    return view(_swapping(x._spec.ndim, as_int("transpose", axis0), as_int("transpose", axis1)), x)


@planned
def _swapping(ndim: int, axis0: int, axis1: int) -> PermuteDims:
    order = list(range(ndim))
    a, b = as_axis("transpose", axis0, ndim), as_axis("transpose", axis1, ndim)
    order[a], order[b] = b, a
    return PermuteDims(tuple(order))


def matrices(name: str, x: Tensor) -> Tensor:
    """An argument that must have at least two axes."""
    x = as_tensor(name, x)
    if x._spec.ndim < 2:
        raise ShapeError(f"{name}: expected a matrix or a stack of them, got shape {x.shape}")
    return x


def matrix_transpose(x: Tensor, /) -> Tensor:
    """A view with the last two axes swapped."""
    x = matrices("matrix_transpose", x)
    return view(_swapping(x._spec.ndim, -2, -1), x)


def moveaxis(x: Tensor, source: ShapeLike, destination: ShapeLike, /) -> Tensor:
    """A view with some axes moved to new places, and the rest in their order."""
    x = as_tensor("moveaxis", x)
    sources, places = as_ints("moveaxis", source), as_ints("moveaxis", destination)
    return view(_moving(x._spec.ndim, sources, places), x)


@planned
def _moving(ndim: int, source: tuple[int, ...], destination: tuple[int, ...]) -> PermuteDims:
    sources, places = as_axes("moveaxis", source, ndim), as_axes("moveaxis", destination, ndim)
    if len(sources) != len(places):
        raise ShapeError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    order = [axis for axis in range(ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return PermuteDims(tuple(order))


def flip(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view with the elements reversed along some axes; by default all."""
    x = as_tensor("flip", x)
    return view(Flip(as_axes("flip", axis, x.ndim)), x)


class Flip(View):
    axes: tuple[int, ...]

    def view(self, array: Array) -> Array:
        return np.flip(array, self.axes) if array.ndim else array.view()

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (view(self, grad),)


class BroadcastTo(View):
    shape: Shape

    def view(self, array: Array) -> Array:
        if array.shape == self.shape:
            return array.view()
        if not (array.flags.c_contiguous and array.size):
            return np.broadcast_to(array, self.shape)
        # The same in a fifth of the time. The gradient of every sum comes this way.
        strides = _stretched(array.shape, array.strides, self.shape)
        stretched: Array = np.ndarray(self.shape, array.dtype, array, 0, strides)
        stretched.setflags(write=False)
        return stretched

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad,)


def broadcast_to(x: Tensor, /, shape: ShapeLike) -> Tensor:
    """A view that repeats `x` to fill a shape. If the shape changes, the view is read-only."""
    x = as_tensor("broadcast_to", x)
    return view(broadcasting(x._spec.shape, x._spec.dtype, as_ints("broadcast_to", shape)), x)


@planned
def broadcasting(old: Shape, dtype: DType, shape: Shape) -> BroadcastTo:
    check_shape(shape, dtype.itemsize)
    if not broadcasts_to(old, shape):
        raise ShapeError(f"broadcast_to: shape {old} does not broadcast to {shape}")
    return BroadcastTo(shape)


@planned
def _stretched(old: Shape, strides: Shape, shape: Shape) -> Shape:
    own = [0 if n == 1 else step for n, step in zip(old, strides, strict=True)]
    return (0,) * (len(shape) - len(old)) + tuple(own)


@planned
def common_shape(name: str, *given: Shape) -> Shape:
    for shape in given:
        check_shape(shape)
    try:
        return broadcast(given)
    except ShapeError as error:
        raise ShapeError(f"{name}: {error}") from None


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that tensors of these shapes broadcast to."""
    given = [as_ints("broadcast_shapes", shape) for shape in shapes]
    return common_shape("broadcast_shapes", *given)


def broadcast_tensors(tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Views of a sequence of tensors, all of one shape. Each keeps its dtype, and none is copied.

    >>> a, b = mt.broadcast_tensors([mt.ones(2, 1), mt.tensor([True, False, True])])
    >>> b.shape, b.dtype
    ((2, 3), minitensor.bool)
    """
    given = tensor_list("broadcast_tensors", tensors)
    shape = common_shape("broadcast_tensors", *[x._spec.shape for x in given])
    return tuple([view(broadcasting(x._spec.shape, x._spec.dtype, shape), x) for x in given])


def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """`broadcast_tensors`, with the tensors as separate arguments."""
    return broadcast_tensors(arrays)


def tensor_list(name: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    """An argument that must be a sequence of tensors."""
    if not isinstance(tensors, (list, tuple, Sequence)):  # the first two are quicker to test
        raise TypeError(
            f"{name}: expected a list or tuple of tensors, got {type(tensors).__name__}"
        )
    return [as_tensor(name, x) for x in tensors]

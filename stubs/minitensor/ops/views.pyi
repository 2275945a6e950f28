# Made from the source by tools/make_stubs.py.
"""Views of all of a tensor's elements. Each costs the same whatever the tensor's size."""

from collections.abc import Sequence
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, View
from minitensor.core.plan import planned
from minitensor.core.shapes import Axes, Shape, ShapeLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

class Reshape(View):
    shape: Shape

    def view(self, array: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def reshape(x: Tensor, /, shape: ShapeLike, *, copy: bool | None = None) -> Tensor:
    """The same elements in another shape, where one length may be -1. A view if strides allow.

    >>> mt.reshape(mt.arange(6), (2, -1)).shape
    (2, 3)
    """

@planned
def _reshaping(old: Shape, given: Shape) -> Reshape: ...
def _reshaped(op: Reshape, x: Tensor, copy: bool | None = None) -> Tensor: ...
def _reshapes_in_place(x: Tensor, shape: Shape) -> bool: ...
def flatten(x: Tensor, /, start_axis: int = 0, end_axis: int = -1) -> Tensor:
    """`x` with the axes from `start_axis` to `end_axis`, inclusive, made one."""

@planned
def _flattening(shape: Shape, start_axis: int, end_axis: int) -> Reshape: ...
def expand_dims(x: Tensor, /, axis: ShapeLike = 0) -> Tensor:
    """A view with new axes of length 1, at the given places in the result."""

def unsqueeze(x: Tensor, /, axis: int) -> Tensor:
    """A view with one new axis of length 1."""

@planned
def _expanding(old: Shape, *added: int) -> Reshape: ...
def squeeze(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view without the given axes, each of which must have length 1; by default, all that do."""

@planned
def _squeezing(shape: Shape, axis: int | tuple[int, ...] | None) -> Reshape: ...

class PermuteDims(View):
    axes: tuple[int, ...]

    def view(self, array: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

@planned
def _inverse(op: PermuteDims) -> PermuteDims: ...
def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    """A view whose i-th axis is axis `axes[i]` of `x`."""

@planned
def _permuting(shape: Shape, axes: tuple[int, ...]) -> PermuteDims: ...
def transpose(x: Tensor, axis0: int, axis1: int, /) -> Tensor:
    """A view with two axes swapped."""

@planned
def _swapping(ndim: int, axis0: int, axis1: int) -> PermuteDims: ...
def matrices(name: str, x: Tensor) -> Tensor:
    """An argument that must have at least two axes."""

def matrix_transpose(x: Tensor, /) -> Tensor:
    """A view with the last two axes swapped."""

def moveaxis(x: Tensor, source: ShapeLike, destination: ShapeLike, /) -> Tensor:
    """A view with some axes moved to new places, and the rest in their order."""

@planned
def _moving(ndim: int, source: tuple[int, ...], destination: tuple[int, ...]) -> PermuteDims: ...
def flip(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view with the elements reversed along some axes; by default all."""

class Flip(View):
    axes: tuple[int, ...]

    def view(self, array: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class BroadcastTo(View):
    shape: Shape

    def view(self, array: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def broadcast_to(x: Tensor, /, shape: ShapeLike) -> Tensor:
    """A view that repeats `x` to fill a shape. If the shape changes, the view is read-only."""

@planned
def broadcasting(old: Shape, dtype: DType, shape: Shape) -> BroadcastTo: ...
@planned
def _stretched(old: Shape, strides: Shape, shape: Shape) -> Shape: ...
@planned
def common_shape(name: str, *given: Shape) -> Shape: ...
def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that tensors of these shapes broadcast to."""

def broadcast_tensors(tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Views of a sequence of tensors, all of one shape. Each keeps its dtype, and none is copied.

    >>> a, b = mt.broadcast_tensors([mt.ones(2, 1), mt.tensor([True, False, True])])
    >>> b.shape, b.dtype
    ((2, 3), minitensor.bool)
    """

def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """`broadcast_tensors`, with the tensors as separate arguments."""

def tensor_list(name: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    """An argument that must be a sequence of tensors."""

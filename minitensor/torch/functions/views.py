"""Other shapes for a tensor's memory."""

from __future__ import annotations

import math
from typing import Any

import minitensor as mt
from minitensor.core.device_array import window_of
from minitensor.core.dispatch import view
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.graph import version_of
from minitensor.core.op import View
from minitensor.core.plan import planned
from minitensor.core.shapes import (
    Shape,
    as_axes,
    as_axis,
    as_int,
    as_ints,
    with_axis_split,
    with_length,
)
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import opaque
from minitensor.ops import indexing, slices, views, windows
from minitensor.torch.door.arguments import lengths, read_only, unchecked_lengths
from minitensor.torch.door.classes import extends
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.tables import by_position, function, functions, method, methods
from minitensor.torch.objects.size import Size


def _as_bits(x: Tensor, dtype: DType) -> Tensor:
    """The same bytes as another dtype."""
    if dtype is x.dtype:
        return mt.reshape(x, x.shape)
    if x.device.type != "cpu" or x._spec.batch:
        raise NotImplementedError(lacks("view as another dtype on a GPU or inside vmap"))
    opaque("a view as another dtype")
    result = wrap(*window_of(x._data, lambda array: array.view(dtype._numpy), dtype))
    result._version = version_of(x)
    return result


def _expand(x: Tensor, shape: tuple[int, ...]) -> Tensor:
    return view(_expanding(x._spec.shape, x._spec.dtype, shape), x)


@planned
def _expanding(old: Shape, dtype: DType, given: Shape) -> View:
    own = (-1,) * (len(given) - len(old)) + old
    if len(own) > len(given):
        raise ShapeError(f"expand: shape {old} has more axes than {given}")
    shape = tuple([have if want == -1 else want for have, want in zip(own, given, strict=True)])
    op = views.broadcasting(old, dtype, shape)
    # Unless it repeats anything it can be written to, as a broadcast view cannot.
    return op if shape != tuple(map(abs, own)) else views.Reshape(shape)


def _reversed_axes(x: Tensor) -> Tensor:
    ndim = x._spec.ndim
    return mt.matrix_transpose(x) if ndim == 2 else mt.permute_dims(x, range(ndim)[::-1])


@extends(Tensor)
class _Tensor:
    T = property(_reversed_axes)
    H = property(lambda self: self.t().conj())
    mH = property(lambda self: self.mT.conj())

    def view(self: Any, *shape: Any, size: Any = None, dtype: Any = None) -> Tensor:
        if dtype is not None or (shape and isinstance(shape[0], DType)):
            return _as_bits(self, dtype or shape[0])
        result = mt.reshape(self, unchecked_lengths("view", shape, size))
        # PyTorch's results are laid out in other ways, so there this may well have been a view.
        return result if result._version is self._version else read_only(result)

    def view_as(self: Any, other: Tensor) -> Any:
        return self.view(other._spec.shape)

    def reshape_as(self: Any, other: Tensor) -> Tensor:
        return mt.reshape(self, other._spec.shape)

    def expand(self: Any, *sizes: Any, size: Any = None) -> Tensor:
        return _expand(self, lengths("expand", sizes, size))

    def expand_as(self: Any, other: Tensor) -> Tensor:
        return _expand(self, other._spec.shape)


@method
def squeeze(input: Tensor, dim: Any = None, *dims: int) -> Tensor:
    """Without those of some axes whose length is 1."""
    if dim is None:
        return mt.squeeze(input)
    shape = input._spec.shape
    if type(dim) is int and not dims and shape:
        return mt.squeeze(input, dim if shape[as_axis("squeeze", dim, len(shape))] == 1 else ())
    given = as_axes("squeeze", (dim, *dims) if dims else dim, len(shape) or 1)
    return mt.squeeze(input, tuple([axis for axis in given if shape and shape[axis] == 1]))


@method
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. Anything with fewer axes is unchanged."""
    if input._spec.ndim > 2:
        raise ShapeError(f"t: shape {input._spec.shape} has more than two axes; use transpose")
    return transpose(input, 0, -1)


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """With two axes swapped."""
    if input._spec.ndim:
        return mt.transpose(input, dim0, dim1)
    return mt.squeeze(mt.transpose(input[None], dim0, dim1))


@method
def unflatten(input: Tensor, dim: int, sizes: Any) -> Tensor:
    """With one axis split into several."""
    parts = as_ints("unflatten", sizes)
    return mt.reshape(input, with_axis_split("unflatten", input._spec.shape, dim, parts))


@method
def narrow(input: Tensor, dim: int, start: Any, length: int) -> Tensor:
    """A run of elements along an axis."""
    dim, start = as_axis("narrow", dim, input.ndim), as_int("narrow", start)
    whole = input._spec.shape[dim]
    if not -whole <= start <= whole:
        raise IndexError(f"narrow: the start {start} is out of range for a length of {whole}")
    start += whole * (start < 0)
    if not 0 <= length <= whole - start:
        raise ShapeError(f"narrow: {length} elements from {start} do not fit in {whole}")
    return slices.narrow(input, dim, start, start + as_int("narrow", length))


@method
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at one place along an axis."""
    return input[(slice(None),) * as_axis("select", dim, input.ndim) + (as_int("select", index),)]


@method
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A diagonal of two axes, as the last axis."""
    return slices.diagonal_of(input, offset, dim1, dim2)


@method
def as_strided(input: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    """Any window on the memory that a tensor lies in. It is a read-only copy."""
    base: Any = input if input._base is None else input._base
    if not base._spec.contiguous:
        raise NotImplementedError(lacks("as_strided of memory that is not contiguous"))
    if base.dtype is not input.dtype:  # these are the real or the imaginary parts
        base = mt.stack([mt.real(base), mt.imag(base)], -1)
    x: Any = input
    start, unit = x.storage_offset() if storage_offset is None else storage_offset, x.itemsize
    places = windows._places(base, start * unit, tuple(size), tuple([n * unit for n in stride]))
    return read_only(indexing.read(mt.reshape(base, -1), places))


@function
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Each vector broadcast along the axes of the others."""
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"meshgrid: indexing is 'ij' or 'xy', not {indexing!r}")
    vectors = _listed(tensors)
    shape, lines = _grid(indexing == "xy", *[x._spec.shape for x in vectors])
    return tuple([_expand(view(line, x), shape) for x, line in zip(vectors, lines, strict=True)])


@planned
def _grid(swaps: bool, *shapes: Shape) -> tuple[Shape, list[View]]:
    """A grid's shape, and what lays each vector along its axis."""
    if any(len(shape) > 1 for shape in shapes):
        raise ShapeError(f"meshgrid: expected vectors, got {list(shapes)}")
    order = list(range(len(shapes)))
    if swaps:
        order[:2] = order[1::-1]
    whole = tuple([math.prod(shapes[own]) for own in order])
    return whole, [views.Reshape(with_length((1,) * len(order), own, whole[own])) for own in order]


def _listed(tensors: tuple[Any, ...]) -> Any:
    return tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors


def _broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = views.common_shape("broadcast_tensors", *[x._spec.shape for x in tensors])
    return tuple([_expand(x, shape) for x in tensors])


def _split(
    tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None
) -> Any:
    return mt.split(tensor, split_size_or_sections if split_size is None else split_size, dim)


methods(
    {
        "reshape": lambda input, *sizes, shape=None: mt.reshape(
            input, unchecked_lengths("reshape", sizes, shape)
        ),
        "permute": lambda input, *order, dims=None: mt.permute_dims(
            input, unchecked_lengths("permute", order, dims)
        ),
        "transpose swapdims": transpose,
        "swapaxes": lambda input, axis0, axis1: transpose(input, axis0, axis1),
        "movedim moveaxis": lambda input, source, destination: mt.moveaxis(
            input, source, destination
        ),
        "adjoint": lambda input: input.mH,
        "unsqueeze": by_position(mt.unsqueeze, lambda input, dim: mt.unsqueeze(input, dim)),
        "flatten": lambda input, start_dim=0, end_dim=-1: mt.flatten(
            input if input._spec.ndim else input[None], start_dim, end_dim
        ),
        "ravel": lambda input: mt.reshape(input.contiguous(), -1),
        "broadcast_to": lambda input, size: _expand(input, as_ints("broadcast_to", size)),
        "split": _split,
        "split_with_sizes": lambda input, split_sizes, dim=0: mt.split(input, split_sizes, dim),
        "chunk": lambda input, chunks, dim=0: mt.chunk(input, chunks, dim),
        "unbind": lambda input, dim=0: mt.unstack(input, dim),
        "unfold": lambda input, dimension, size, step: mt.unfold(input, dimension, size, step),
    }
)
functions(
    {
        "broadcast_tensors": _broadcast_tensors,
        "broadcast_shapes": lambda *shapes: Size(
            mt.broadcast_shapes(*[as_ints("broadcast_shapes", shape) for shape in shapes])
        ),
    }
)

"""Reading and writing at positions that tensors of indices give."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, apply_in_place, as_tensor, view
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import record
from minitensor.core.op import Elementwise, Gradients, Keep, Op, Transform
from minitensor.core.plan import planned
from minitensor.core.registry import SMALL
from minitensor.core.shapes import Shape, as_axis, as_int, broadcast, with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.slices import ALL
from minitensor.ops.views import Reshape
from minitensor.scalar_math import Scalar

_SHAPE = operator.attrgetter("shape")
_MAX_PLACES = 256  # up to which NumPy is given each element's place in memory
_COUNTING = np.arange(SMALL)
_COUNTING.setflags(write=False)


def counting(length: int) -> Array:
    """0, 1, 2 and so on, in an array that is only to be read."""
    return _counted(length) if length <= SMALL else np.arange(length)


@functools.cache
def _counted(length: int) -> Array:
    return _COUNTING[:length]


class CheckIndex(Elementwise):
    """Indices as int64 counted from the front, or an IndexError.

    Gather and Scatter trust their indices, which are therefore always this op's private copy.
    """

    caller: str

    transforms = (Transform.NONE,)
    may_warn = False

    @staticmethod
    def scalar(index: Scalar, length: Scalar) -> Scalar:
        if not -length <= index < length:
            raise IndexError
        return np.int64(index) + (length if index < 0 else 0)

    def fault(self, index: Array, length: Array) -> IndexError:
        bad = index[(index < -int(length)) | (index >= int(length))].flat[0]
        return IndexError(
            f"{self.caller}: index {bad} is out of range for an axis of length {length}"
        )

    def numpy(self, index: Array, length: Array) -> Array:
        end, low = int(length), index.item(index.argmin()) if index.size else 0
        if index.size and not -end <= low <= index.item(index.argmax()) < end:
            raise self.fault(index, length)
        positions = index.astype(np.int64, order="C")
        return np.where(positions < 0, positions + end, positions) if low < 0 else positions

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        def looked_up(index: Array, length: Array) -> Array:
            if (end := length.item()) > SMALL:
                return self.numpy(index, length)
            try:
                return _counted(end)[index]
            except IndexError:
                raise self.fault(index, length) from None

        index = operands[0]
        is_plain = index.ndim and index.size and index.contiguous and index.dtype is dtypes.int64
        return looked_up if is_plain else self.numpy

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.int64


def checked(name: str, index: Tensor, length: int) -> Tensor:
    """Indices into an axis of some length, made safe for Gather and Scatter."""
    index = as_tensor(name, index)
    return apply(_checking(name, index._spec.dtype), index, length)


@planned
def _checking(name: str, dtype: DType) -> CheckIndex:
    if dtype not in dtypes.INTEGER:
        raise DTypeError(f"{name}: indices must be integers, not {dtype}")
    return CheckIndex(name)


class Lookup(Op):
    """A selection of a tensor's elements.

    Axis j of the selection runs along the tensor's axis `walks[j]`, if that is not None. The k-th
    index operand, broadcast against the selection, gives the position along axis `picks[k]`.
    """

    walks: tuple[int | None, ...]
    picks: tuple[int, ...]

    keeps = Keep.OTHERS
    computes = False

    def selection(self, shape: Shape, indices: Sequence[Shape]) -> Shape:
        return _selection(self.walks, shape, *indices)


@planned
def _selection(walks: tuple[int | None, ...], shape: Shape, *indices: Shape) -> Shape:
    return broadcast([tuple([1 if axis is None else shape[axis] for axis in walks]), *indices])


def _own_axes(op: Lookup, shape: Shape, indices: Sequence[Shape]) -> Shape | None:
    """If one index takes whole slices, as in x[:, index]: its shape without the padding."""
    axis, after = op.picks[0], len(shape) - op.picks[0] - 1
    own = op.selection(shape, indices)[axis : len(op.walks) - after]
    walks = (*range(axis), *[None] * len(own), *range(axis + 1, len(shape)))
    return own if op.walks == walks and list(indices) == [own + (1,) * after] else None


@planned
def _numpy_keys(op: Lookup, shape: Shape, *indices: Shape) -> Callable[[Any], tuple[Any, ...]]:
    """What makes NumPy's key from a tuple of the index operands."""
    if op.picks == tuple(range(len(shape))):
        return tuple
    if (own := _own_axes(op, shape, indices)) is not None:
        before = (ALL,) * op.picks[0]
        return lambda given: (*before, given[0].reshape(own))
    # Otherwise it has an array for every axis.
    axes, ones = [axis for axis in op.walks if axis is not None], (1,) * len(op.walks)
    shapes = [with_length(ones, op.walks.index(axis), shape[axis]) for axis in axes]
    in_order = operator.itemgetter(*map([*op.picks, *axes].index, range(len(shape))))

    def walked() -> tuple[Array, ...]:
        return tuple([counting(math.prod(own)).reshape(own) for own in shapes])

    if max(shape) > SMALL:  # too much to keep
        return lambda given: in_order(given + walked())
    kept = walked()
    return lambda given: in_order(given + kept)


class Gather(Lookup):
    transforms = (Transform.NONE, Transform.MOVE)
    may_warn = False

    def infer(self, dtype: DType, x: Spec, *indices: Spec) -> Spec:
        return dense(self.selection(x.shape, [index.shape for index in indices]), dtype)

    def numpy(self, x: Array, *indices: Array) -> Any:
        return x[_numpy_keys(self, x.shape, *map(_SHAPE, indices))(indices)]

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        x, *indices = operands
        axis, shapes = self.picks[0], [index.shape for index in indices]
        if not (result.ndim and result.size and x.size and all(y.contiguous for y in indices)):
            return None
        if (own := _own_axes(self, x.shape, shapes)) == shapes[0]:
            return operator.getitem if x.ndim == 1 else lambda x, index: x.take(index, axis)
        if own is not None and len(own) == 1:
            return lambda x, index: x.take(index.ravel(), axis)
        if own is not None:
            return lambda x, index: x.take(index.reshape(own), axis)
        is_in_rows = self.picks == (x.ndim - 1,) and self.walks == (*range(axis), None)
        if is_in_rows and x.contiguous and result.size <= _MAX_PLACES:
            rows = np.arange(0, x.size, x.shape[-1]).reshape(*x.shape[:-1], 1)
            starts = np.broadcast_to(rows, result.shape).copy()
            return lambda x, index: x.ravel()[starts + index]
        keys = _numpy_keys(self, x.shape, *shapes)
        if keys is not tuple:
            return lambda x, *indices: x[keys(indices)]
        return (lambda x, *indices: x[indices]) if result.ndim in map(len, shapes) else None

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *indices: Tensor) -> Gradients:
        op = Scatter(self.walks, self.picks, True)
        return on_zeros(op, x._spec.shape, grad, indices), *[None] * len(indices)


class Scatter(Lookup):
    """Write or add values to a selection. Its kernels work in place; `scattered` makes the copy."""

    add: bool

    transforms = (Transform.NONE, Transform.NONE, Transform.MOVE)

    @property
    def may_warn(self) -> bool:  # type: ignore[override]
        return self.add

    def infer(self, dtype: DType, x: Spec, values: Spec, *indices: Spec) -> Spec:
        return dense(x.shape, dtype)

    def numpy_into(self, x: Array, values: Array, *rest: Array) -> None:
        shapes = [*map(_SHAPE, rest[:-1])]
        key = _numpy_keys(self, x.shape, *shapes)(rest[:-1])
        if values.ndim:  # in row-major order, so that the last write wins
            ordered = np.empty(_selection(self.walks, x.shape, *shapes), x.dtype)
            ordered[...] = values
            values = ordered
        if self.add:
            np.add.at(x, key, values)
        else:
            x[key] = values

    def numpy_into_for(self, *operands: Spec) -> Callable[..., object] | None:
        x, values, *indices = operands
        if self.add or not all(y.contiguous for y in (values, *indices)):
            return None
        axis, shapes = self.picks[0], [index.shape for index in indices]
        count = math.prod(self.selection(x.shape, shapes))
        is_few = 0 < count <= _MAX_PLACES and x.size <= SMALL
        if is_few and x.ndim > 1 and x.contiguous and _own_axes(self, x.shape, shapes) is not None:
            # NumPy starts on a vector in a fifth of the time, unless it has to broadcast.
            places = counting(x.size).reshape(x.shape)

            def one(x: Array, value: Array, index: Array, out: Array) -> None:
                x.ravel()[places.take(index, axis)] = value

            def each(x: Array, values: Array, index: Array, out: Array) -> None:
                x.ravel()[places.take(index, axis).ravel()] = values.ravel()

            if not values.ndim or values.size == count:
                return each if values.ndim else one
        keys = _numpy_keys(self, x.shape, *shapes)
        return lambda x, values, *rest: x.__setitem__(keys(rest[:-1]), values)

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, values: Tensor, *indices: Tensor
    ) -> Gradients:
        gather = Gather(self.walks, self.picks)
        nothing = [None] * len(indices)
        if self.add:
            return grad, lambda: apply(gather, grad, *indices), *nothing

        def of_values() -> Tensor:
            # Where an index repeats, only the write that lasted has any effect.
            own = broadcast([(1,) * len(self.walks), *[index.shape for index in indices]])
            walked = dict(zip(self.walks, own, strict=True))  # 1 where the indices do not vary
            table = [walked.get(a, n) for a, n in enumerate(grad.shape)]
            # Writes at different places on a walked axis never meet, so they may share a number.
            rivals = [n if axis is None else 1 for n, axis in zip(own, self.walks, strict=True)]
            count = math.prod(rivals)
            dtype = dtypes.int32 if count < 2**31 else dtypes.int64
            writes = mt.arange(count, dtype=dtype, device=grad.device).reshape(rivals)
            last = mt.empty(table, dtype=dtype, device=grad.device)
            apply_in_place(self, (0,), last, writes, *indices)
            lasted = apply(gather, last, *indices) == writes
            return mt.where(lasted, apply(gather, grad, *indices), 0)

        return (
            lambda: scattered(self, grad, mt.zeros((), dtype=grad.dtype), indices),
            of_values,
            *nothing,
        )


def _sum_dtype(op: Scatter, shape: Shape, dtype: DType, indices: Sequence[Tensor]) -> DType:
    """A dtype in which the values that may meet at one element add up without stalling."""
    selection = op.selection(shape, [index._spec.shape for index in indices])
    return _wide_enough(op, selection, dtype)


@planned
def _wide_enough(op: Scatter, selection: Shape, dtype: DType) -> DType:
    meeting = math.prod(n for n, axis in zip(selection, op.walks, strict=True) if axis is None)
    if dtype not in dtypes.FLOATING:
        return dtypes.int32 if dtype.itemsize < 4 else dtype  # a GPU has no narrower atomics
    return mt.result_type(dtype, dtypes.float64 if meeting > 1024 else dtypes.float32)


def scattered(op: Scatter, x: Tensor, values: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """A copy of `x` with values, of its dtype, written or added at checked indices."""
    dtype = x._spec.dtype
    if op.add and (wide := _sum_dtype(op, x._spec.shape, dtype, indices)) is not dtype:
        return cast(scattered(op, cast(x, wide), cast(values, wide), indices), dtype)
    result = x.detach().clone()
    _scatter(op, result, x, values, indices)
    return result


def on_zeros(op: Scatter, shape: Shape, values: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """`scattered`, for zeros of some shape."""
    spec = values._spec
    wide = _sum_dtype(op, shape, spec.dtype, indices) if op.add else spec.dtype
    total = mt.zeros(shape, dtype=wide, device=spec.device)
    _scatter(op, total, total.detach(), cast(values, wide), indices)
    return cast(total, spec.dtype)


def _scatter(
    op: Scatter, out: Tensor, x: Tensor, values: Tensor, indices: Sequence[Tensor]
) -> None:
    """Make the op's result in a new tensor that has the values of `x`."""
    apply_in_place(op, (0,), out, values, *indices)
    if is_grad_enabled():
        record(op, (x, values, *indices), (out,), None)


def take(x: Tensor, indices: Tensor, /, axis: int | None = None) -> Tensor:
    """The slices at some indices along an axis, which only a vector may leave out.

    >>> mt.take(mt.tensor([10, 20, 30]), mt.tensor([2, -3]))
    tensor([30, 10], shape=(2,), dtype=int64)
    """
    x, indices = as_tensor("take", x), as_tensor("take", indices)
    shape = x._spec.shape
    if axis is None and len(shape) != 1:
        raise ShapeError(f"take: shape {shape} is not a vector's, so give an `axis`")
    axis = as_axis("take", axis or 0, len(shape))
    index = padded(checked("take", indices, shape[axis]), len(shape) - axis - 1)
    return apply(_taking(len(shape), axis, indices._spec.ndim), x, index)


@planned
def _taking(ndim: int, axis: int, index_ndim: int) -> Gather:
    return Gather((*range(axis), *[None] * index_ndim, *range(axis + 1, ndim)), (axis,))


def padded(index: Tensor, count: int) -> Tensor:
    """A checked index, with more axes of length 1 at its end. The index itself is used up."""
    if not count:
        return index
    op, spec = _padding(index._spec, count)
    if spec is None:
        return view(op, index)
    index._data, index._spec = index._data.reshape(op.shape), spec  # nothing else has seen it
    return index


@planned
def _padding(index: Spec, count: int) -> tuple[Reshape, Spec | None]:
    """The op, and its result's spec if NumPy can make that alone."""
    shape, is_plain = index.shape + (1,) * count, index.device is CPU and not index.batch
    return Reshape(shape), dense(shape, dtypes.int64) if is_plain else None


def index_along(
    name: str, x: Tensor, index: Tensor, axis: int
) -> tuple[int, Tensor, tuple[int | None, ...]]:
    """The axis, the checked index, and the walks for an index that has all the axes of `x`."""
    index = as_tensor(name, index)
    check, op, length, _ = _along(name, x._spec, index._spec, as_int(name, axis))
    return op.picks[0], apply(check, index, length), op.walks


@planned
def _along(name: str, x: Spec, index: Spec, axis: int) -> tuple[CheckIndex, Gather, int, bool]:
    """The two ops, the length of the axis, and whether the index covers all of the other axes."""
    axis, check = as_axis(name, axis, x.ndim), _checking(name, index.dtype)
    if index.ndim != x.ndim:
        raise ShapeError(f"{name}: the index, {index.shape}, needs as many axes as {x.shape}")
    op = Gather(tuple(None if a == axis else a for a in range(x.ndim)), (axis,))
    return check, op, x.shape[axis], with_length(index.shape, axis, x.shape[axis]) == x.shape


def take_along_axis(x: Tensor, indices: Tensor, /, axis: int = -1) -> Tensor:
    """The elements at `indices` along one axis. The other axes broadcast."""
    x = as_tensor("take_along_axis", x)
    axis, index, walks = index_along("take_along_axis", x, indices, axis)
    shape = with_length(index._spec.shape, axis, x._spec.shape[axis])
    if shape != x._spec.shape:
        shape = mt.broadcast_shapes(with_length(x.shape, axis, 1), index.shape)
        x = x.broadcast_to(with_length(shape, axis, x.shape[axis]))
    return apply(Gather(walks, (axis,)), x, index)


def take_trusted(x: Tensor, index: Tensor, axis: int) -> Tensor:
    """`take_along_axis`, for int64 indices that are known to be in range and that no user holds."""
    return apply(_along("take", x._spec, index._spec, axis)[1], x, index)


def corner(name: str, x: Tensor, shape: Shape) -> Tensor:
    """The part of `x` that an index of some shape covers."""
    if shape == x._spec.shape:
        return x
    if len(shape) != x.ndim or any(want > have for want, have in zip(shape, x.shape, strict=True)):
        raise ShapeError(f"{name}: an index that covers {shape} does not fit in shape {x.shape}")
    return x[tuple(map(slice, shape))]


def gather(x: Tensor, /, axis: int, index: Tensor) -> Tensor:
    """out[i, j] = x[index[i, j], j] for axis 0, and so on. The result has the index's shape."""
    x, index = as_tensor("gather", x), as_tensor("gather", index)
    check, op, length, covers = _along("gather", x._spec, index._spec, as_int("gather", axis))
    if not covers:
        x = corner("gather", x, with_length(index._spec.shape, op.picks[0], length))
    return apply(op, x, apply(check, index, length))

"""Reading and writing at positions that tensors of indices give."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_in_place, apply_many, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import record
from minitensor.core.op import Elementwise, Gradients, Keep, Op, Transform
from minitensor.core.shapes import Shape, as_axis, broadcast, with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.scalar_math import Scalar


class CheckIndex(Elementwise):
    """Indices as int64 counted from the front, or an IndexError.

    Gather and Scatter trust their indices, which are therefore always this op's private copy.
    """

    caller: str

    transforms = (Transform.NONE,)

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
        if index.size and not -int(length) <= int(index.min()) <= int(index.max()) < int(length):
            raise self.fault(index, length)
        return np.asarray(index.astype(np.int64) % max(int(length), 1))

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.int64


def checked(name: str, index: Tensor, length: int) -> Tensor:
    """Indices into an axis of some length, made safe for Gather and Scatter."""
    index = as_tensor(name, index)
    if index.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{name}: indices must be integers, not {index.dtype}")
    return apply(CheckIndex(name), index, length)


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
        walked = tuple([1 if axis is None else shape[axis] for axis in self.walks])
        return broadcast([walked, *indices])

    def numpy_key(self, shape: Shape, indices: Sequence[Array]) -> tuple[Array, ...]:
        key = dict(zip(self.picks, indices, strict=True))
        for j, axis in enumerate(self.walks):
            if axis is not None:
                key[axis] = np.arange(shape[axis]).reshape(
                    with_length((1,) * len(self.walks), j, -1)
                )
        return tuple(key[axis] for axis in range(len(shape)))


class Gather(Lookup):
    transforms = (Transform.NONE, Transform.MOVE)

    def infer(self, dtype: DType, x: Spec, *indices: Spec) -> Spec:
        return dense(self.selection(x.shape, [index.shape for index in indices]), dtype)

    def numpy(self, x: Array, *indices: Array) -> Any:
        return x[self.numpy_key(x.shape, indices)]

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *indices: Tensor) -> Gradients:
        zeros = mt.broadcast_to(mt.zeros((), dtype=grad.dtype, device=grad.device), x.shape)
        total = scattered(Scatter(self.walks, self.picks, True), zeros, grad, indices)
        return total, *[None] * len(indices)


class Scatter(Lookup):
    """Write or add values to a selection. Its kernels work in place; `scattered` makes the copy."""

    add: bool

    transforms = (Transform.NONE, Transform.NONE, Transform.MOVE)

    def infer(self, dtype: DType, x: Spec, values: Spec, *indices: Spec) -> Spec:
        return dense(x.shape, dtype)

    def numpy_into(self, x: Array, values: Array, *rest: Array) -> None:
        key = self.numpy_key(x.shape, rest[:-1])
        shape = self.selection(x.shape, [index.shape for index in rest[:-1]])
        values = np.array(np.broadcast_to(values, shape), order="C")  # so that the last write wins
        if self.add:
            np.add.at(x, key, values)
        else:
            x[key] = values

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, values: Tensor, *indices: Tensor
    ) -> Gradients:
        gather = Gather(self.walks, self.picks)
        nothing = [None] * len(indices)
        if self.add:
            return grad, lambda: apply_many(gather, grad, *indices)[0], *nothing

        def of_values() -> Tensor:
            # Where an index repeats, only the write that lasted has any effect.
            picked = apply_many(gather, grad, *indices)[0]
            writes = mt.arange(picked.size, device=grad.device).reshape(picked.shape)
            last = scattered(self, mt.empty_like(grad, dtype=dtypes.int64), writes, indices)
            return mt.where(apply_many(gather, last, *indices)[0] == writes, picked, 0)

        return (
            lambda: scattered(self, grad, mt.zeros((), dtype=grad.dtype), indices),
            of_values,
            *nothing,
        )


def _sum_dtype(op: Scatter, x: Tensor, indices: Sequence[Tensor]) -> DType:
    """A dtype in which the values that may meet at one element add up without stalling."""
    shape = op.selection(x.shape, [index.shape for index in indices])
    meeting = math.prod(n for n, axis in zip(shape, op.walks, strict=True) if axis is None)
    if x.dtype not in dtypes.FLOATING:
        return dtypes.int32 if x.dtype.itemsize < 4 else x.dtype  # a GPU has no narrower atomics
    return mt.result_type(x, dtypes.float64 if meeting > 1024 else dtypes.float32)


def scattered(op: Scatter, x: Tensor, values: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """A copy of `x` with values, of its dtype, written or added at checked indices."""
    if op.add and (wide := _sum_dtype(op, x, indices)) is not x.dtype:
        return cast(scattered(op, cast(x, wide), cast(values, wide), indices), x.dtype)
    result = x.detach().clone()
    apply_in_place(op, (0,), result, values, *indices)
    if is_grad_enabled():
        record(op, (x, values, *indices), (result,), None)
    return result


def take(x: Tensor, indices: Tensor, /, axis: int | None = None) -> Tensor:
    """The slices at some indices along an axis, which only a vector may leave out.

    >>> mt.take(mt.tensor([10, 20, 30]), mt.tensor([2, -3]))
    tensor([30, 10], shape=(2,), dtype=int64)
    """
    x = as_tensor("take", x)
    if axis is None and x.ndim != 1:
        raise ShapeError(f"take: shape {x.shape} is not a vector's, so give an `axis`")
    axis = as_axis("take", axis or 0, x.ndim)
    index = checked("take", indices, x.shape[axis])
    walks = (*range(axis), *[None] * index.ndim, *range(axis + 1, x.ndim))
    return apply(Gather(walks, (axis,)), x, index.reshape(index.shape + (1,) * (x.ndim - axis - 1)))


def index_along(
    name: str, x: Tensor, index: Tensor, axis: int
) -> tuple[int, Tensor, tuple[int | None, ...]]:
    """The axis, the checked index, and the walks for an index that has all the axes of `x`."""
    axis = as_axis(name, axis, x.ndim)
    index = checked(name, index, x.shape[axis])
    if index.ndim != x.ndim:
        raise ShapeError(f"{name}: the index, {index.shape}, needs as many axes as {x.shape}")
    return axis, index, tuple(None if a == axis else a for a in range(x.ndim))


def take_along_axis(x: Tensor, indices: Tensor, /, axis: int = -1) -> Tensor:
    """The elements at `indices` along one axis. The other axes broadcast."""
    x = as_tensor("take_along_axis", x)
    axis, index, walks = index_along("take_along_axis", x, indices, axis)
    shape = mt.broadcast_shapes(with_length(x.shape, axis, 1), index.shape)
    return apply(
        Gather(walks, (axis,)), x.broadcast_to(with_length(shape, axis, x.shape[axis])), index
    )


def corner(name: str, x: Tensor, shape: Shape) -> Tensor:
    """The part of `x` that an index of some shape covers."""
    if len(shape) != x.ndim or any(want > have for want, have in zip(shape, x.shape, strict=True)):
        raise ShapeError(f"{name}: an index that covers {shape} does not fit in shape {x.shape}")
    return x if shape == x.shape else x[tuple(map(slice, shape))]


def gather(x: Tensor, /, axis: int, index: Tensor) -> Tensor:
    """out[i, j] = x[index[i, j], j] for axis 0, and so on. The result has the index's shape."""
    x = as_tensor("gather", x)
    axis, index, walks = index_along("gather", x, index, axis)
    x = corner("gather", x, with_length(index.shape, axis, x.shape[axis]))
    return apply(Gather(walks, (axis,)), x, index)

"""Sorting and searching. NaN sorts as the largest value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, apply_many, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Gradients, Op, Transform
from minitensor.core.shapes import as_axis, as_int, with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.gathering import take_trusted
from minitensor.ops.sort_keys import WORTH_PACKING, stable_order


class Argsort(Op):
    """Always stable. Complex numbers, which only the set functions pass, go by their parts."""

    axis: int
    descending: bool

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(x.shape, dtypes.int64)

    def numpy(self, x: Array) -> Array:
        order = stable_order(x.swapaxes(self.axis, -1), self.descending)
        return order.swapaxes(self.axis, -1)

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        is_plain = type(self) is Argsort and not self.descending and result.size < WORTH_PACKING
        return (lambda x: x.argsort(0, "stable")) if is_plain and result.ndim == 1 else None


class TopK(Argsort):
    """The first `count` of Argsort's indices."""

    count: int

    name = "topk"
    transforms = (Transform.CAST | Transform.CONTIGUOUS,)

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(with_length(x.shape, self.axis, self.count), dtypes.int64)

    def numpy(self, x: Array) -> Array:
        return super().numpy(x)[(slice(None),) * self.axis + (slice(self.count),)]


class Sort(Argsort):
    accepts = dtypes.ORDERED

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(x.shape, dtype)

    def numpy(self, x: Array) -> Array:
        # An unstable sort is much faster, and only zeros of both signs could show the difference.
        if x.dtype.kind == "f" and np.signbit(x[x == 0]).any():
            return np.take_along_axis(x, super().numpy(x), self.axis)
        ascending = np.sort(x, self.axis)
        return np.flip(ascending, self.axis) if self.descending else ascending

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        order = apply(Argsort(self.axis, self.descending), x)
        return (mt.scatter_add(mt.zeros_like(grad), self.axis, order, grad),)


def ordered(name: str, x: Tensor) -> Tensor:
    """An argument whose values must have an order."""
    x = as_tensor(name, x)
    if x.dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: {x.dtype} has no order; take abs() or real() first")
    return x


def _sorted_by(op: type[Argsort], x: Tensor, axis: int, descending: bool) -> Tensor:
    x = ordered(op.name, x)
    if not x.ndim:
        return _sorted_by(op, x[None], axis, descending)[0]
    return apply(op(as_axis(op.name, axis, x.ndim), bool(descending)), x)


def argsort(
    x: Tensor, /, axis: int = -1, *, descending: bool = False, stable: bool = True
) -> Tensor:
    """The indices that sort `x` along an axis. Equal values always keep their order."""
    return _sorted_by(Argsort, x, axis, descending)


def sort(x: Tensor, /, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Tensor:
    """The values, sorted along an axis. Equal values always keep their order."""
    return _sorted_by(Sort, x, axis, descending)


class ValuesAndIndices(NamedTuple):
    """The values that a function found along an axis, and where."""

    values: Tensor
    indices: Tensor


def with_values(x: Tensor, indices: Tensor, axis: int) -> ValuesAndIndices:
    """Indices that an op has found, and what lies there. A gradient rule gets its own copy."""
    own = indices.clone() if x.requires_grad else indices
    return ValuesAndIndices(take_trusted(x, own, axis), indices)


def topk(
    x: Tensor, /, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
) -> ValuesAndIndices:
    """The `k` largest or smallest values along an axis, always in order, and their indices.

    >>> mt.topk(mt.tensor([1, 9, 4]), 2).indices
    tensor([1, 2], shape=(2,), dtype=int64)
    """
    x, k = ordered("topk", x), as_int("topk", k)
    axis = as_axis("topk", axis, x.ndim)
    if not 0 <= k <= x.shape[axis]:
        raise ShapeError(f"topk: cannot take {k} values along axis {axis} of shape {x.shape}")
    op = TopK(x.ndim - 1, bool(largest), k)
    if axis == op.axis:
        indices = apply(op, x)
    else:
        indices = apply(op, x.transpose(axis, -1)).transpose(axis, -1).contiguous()
    return with_values(x, indices, axis)


class Searchsorted(Op):
    """In a sorted vector; or in each row of a matrix, for the same row of the values."""

    side: Literal["left", "right"]

    accepts = dtypes.ORDERED
    transforms = (Transform.CAST | Transform.CONTIGUOUS,)

    def infer(self, dtype: DType, rows: Spec, values: Spec) -> Spec:
        return dense(values.shape, dtypes.int64)

    def numpy(self, rows: Array, values: Array) -> Any:
        if rows.ndim == 1:
            return rows.searchsorted(values, self.side)
        found = [rows[i].searchsorted(values[i], self.side) for i in range(len(rows))]
        return np.array(found).reshape(values.shape)


def searchsorted(
    x1: Tensor,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each of `x2` would go in the sorted vector `x1`, or in `x1[sorter]`."""
    x1 = as_tensor("searchsorted", x1)
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    if x1.ndim != 1 or (sorter is not None and sorter.shape != x1.shape):
        raise ShapeError(f"searchsorted: expected a vector, and a sorter like it; got {x1.shape}")
    return apply(Searchsorted(side), x1 if sorter is None else mt.take(x1, sorter), x2)


class Nonzero(Op):
    count: int

    computes = False

    def infer(self, dtype: DType, x: Spec) -> tuple[Spec, ...]:
        return (dense((self.count,), dtypes.int64),) * x.ndim

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array]:
        return lambda vector: vector.nonzero()[0]

    def numpy_into(self, x: Array, *indices: Array) -> None:
        """NumPy is far quicker to find the places in a flat mask, and to divide by a constant."""
        rest = x.astype(bool, copy=False).ravel().nonzero()[0]
        for length, index in zip(x.shape[:0:-1], indices[:0:-1], strict=True):
            outer = rest // length
            np.subtract(rest, np.multiply(outer, length, out=index), out=index)
            rest = outer
        indices[0][...] = rest


def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """The indices, one tensor for each axis, of the elements that are true or not zero."""
    x = as_tensor("nonzero", x)
    if not x._spec.ndim:
        raise ShapeError("nonzero: a 0-d tensor has no indices; reshape it to (1,) first")
    is_at_hand = x._spec.dtype is dtypes.bool_ and x._spec.device is CPU and not x._spec.batch
    count = np.count_nonzero(x._on_host()) if is_at_hand else mt.count_nonzero(x)
    return apply_many(Nonzero(int(count)), x)

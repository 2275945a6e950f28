"""Copies of a tensor with values written, added or folded in at some indices.

The `scatter` functions take an index for each value, and the `index` functions one for each slice.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.grad_mode import is_grad_enabled, no_grad
from minitensor.core.graph import record
from minitensor.core.op import Gradients, Keep, Op, Transform
from minitensor.core.promotion import scalar_kind
from minitensor.core.registry import SMALL
from minitensor.core.shapes import Shape, as_axis, broadcasts_to, with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Number, Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, conjugate, nonzero_divisor, widened
from minitensor.ops.gathering import Gather, Scatter, checked, corner, index_along, scattered

Reduce: TypeAlias = Literal["sum", "prod", "mean", "amax", "amin"]

_FOLDS: dict[str, np.ufunc] = {"prod": np.multiply, "amax": np.maximum, "amin": np.minimum}


class Places(NamedTuple):
    """Where some values go, in the terms of Scatter."""

    walks: tuple[int | None, ...]
    picks: tuple[int, ...]
    indices: list[Tensor]

    def put(self, x: Tensor, values: Tensor | Number, *, add: bool = False) -> Tensor:
        if not isinstance(values, Tensor):
            values = convert.from_number("scatter", values, x.dtype)
        return scattered(Scatter(self.walks, self.picks, add), x, values, self.indices)

    def flat(self, shape: Shape) -> Tensor:
        """For each value, its place in the flattened tensor."""
        total, stride = mt.zeros((), dtype=dtypes.int64), 1
        for axis in reversed(range(len(shape))):
            if axis in self.picks:
                index = self.indices[self.picks.index(axis)]
            else:
                index = _line(shape[axis], self.walks.index(axis), len(self.walks), self.indices[0])
            total, stride = total + index * stride, stride * shape[axis]
        return total


def _line(length: int, axis: int, ndim: int, like: Tensor) -> Tensor:
    return mt.arange(length, device=like.device).reshape(with_length((1,) * ndim, axis, length))


def _promoted(name: str, x: Tensor, values: Tensor | Number) -> tuple[Tensor, Tensor]:
    x = as_tensor(name, x)
    if scalar_kind(type(values)) is not None:
        values = convert.from_number(name, values, mt.result_type(x, values))
    values = as_tensor(name, values)
    dtype = mt.result_type(x, values)
    return cast(x, dtype), cast(values if values._spec.ndim else _beside(values, x), dtype)


def _beside(y: Tensor, x: Tensor) -> Tensor:
    return y if y._spec.device is x._spec.device else y.to(x.device)


def _by_element(
    name: str, x: Tensor, axis: int, index: Tensor, src: Tensor | Number
) -> tuple[Tensor, Tensor, Places]:
    """The tensor and the values in one dtype, and the places, for an index with all the axes."""
    x, src = _promoted(name, x, src)
    axis, index, walks = index_along(name, x, index, axis)
    shape, index = index._spec.shape, _beside(index, x)
    is_whole = corner(name, x, with_length(shape, axis, x._spec.shape[axis])) is x
    src = corner(name, src, shape) if src._spec.ndim else src.broadcast_to(shape)
    if is_whole:
        return x, src, Places(walks, (axis,), [index])
    picks = tuple(a for a in range(x.ndim) if a == axis or shape[a] != x.shape[a])
    walks = tuple(None if a in picks else a for a in range(x.ndim))
    indices = [index if a == axis else _line(shape[a], a, x.ndim, index) for a in picks]
    return x, src, Places(walks, picks, indices)


def _by_slice(
    name: str, x: Tensor, axis: int, index: Tensor, source: Tensor | Number
) -> tuple[Tensor, Tensor, Places]:
    """The same, for a vector of indices."""
    x, source = _promoted(name, x, source)
    axis = as_axis(name, axis, x.ndim)
    index = _beside(checked(name, index, x.shape[axis]), x)
    if index.ndim > 1:
        raise ShapeError(f"{name}: the index must be a vector, not of shape {index.shape}")
    shape = with_length(x.shape, axis, index.size)
    if source.ndim and source.shape != shape:
        raise ShapeError(
            f"{name}: {index.size} indices into axis {axis} of shape {x.shape} need a source of "
            f"shape {shape}, got {source.shape}"
        )
    walks = (*range(axis), None, *range(axis + 1, len(shape)))
    index = mt.reshape(index, with_length((1,) * len(shape), axis, index.size))
    return x, source if source.ndim else source.broadcast_to(shape), Places(walks, (axis,), [index])


def scatter(x: Tensor, /, axis: int, index: Tensor, src: Tensor | Number) -> Tensor:
    """A copy of `x` with src[i, j] written at [index[i, j], j] for axis 0, and so on.

    `src` may be one number. Where an index repeats, the last write wins.

    >>> mt.scatter(mt.zeros(2, 3), 1, mt.tensor([[2], [0]]), 1.0)
    tensor([[0., 0., 1.],
            [1., 0., 0.]], shape=(2, 3), dtype=float32)
    """
    x, src, places = _by_element("scatter", x, axis, index, src)
    return places.put(x, src)


def scatter_add(x: Tensor, /, axis: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy of `x` with src[i, j] added at [index[i, j], j] for axis 0, and so on.

    >>> mt.scatter_add(mt.zeros(2), 0, mt.tensor([1, 1]), mt.tensor([3.0, 4.0]))
    tensor([0., 7.], shape=(2,), dtype=float32)
    """
    x, src, places = _by_element("scatter_add", x, axis, index, src)
    return places.put(x, src, add=True)


def scatter_reduce(
    x: Tensor,
    /,
    axis: int,
    index: Tensor,
    src: Tensor,
    reduce: Reduce,
    *,
    include_self: bool = True,
) -> Tensor:
    """Like `scatter_add`, with "sum", "prod", "mean", "amax" or "amin" of the values that meet.

    Without `include_self`, an element of `x` counts only if no value goes there.

    >>> index, src = mt.tensor([0, 0, 2]), mt.tensor([-1.0, -2.0, 5.0])
    >>> mt.scatter_reduce(mt.zeros(3), 0, index, src, "amax", include_self=False)
    tensor([-1.,  0.,  5.], shape=(3,), dtype=float32)
    """
    name = "scatter_reduce"
    return _reduced(name, *_by_element(name, x, axis, index, src), reduce, include_self)


def index_add(
    x: Tensor, /, axis: int, index: Tensor, source: Tensor, *, alpha: Number = 1
) -> Tensor:
    """A copy of `x` with alpha * source[i] added to x[index[i]] for axis 0, and so on.

    >>> mt.index_add(mt.zeros(2, 2), 0, mt.tensor([1, 1]), mt.ones(2, 2))
    tensor([[0., 0.],
            [2., 2.]], shape=(2, 2), dtype=float32)
    """
    source = source if alpha == 1 else as_tensor("index_add", source) * alpha
    x, source, places = _by_slice("index_add", x, axis, index, source)
    return places.put(x, source, add=True)


def index_copy(x: Tensor, /, axis: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy of `x` with source[i] in place of x[index[i]] for axis 0, and so on.

    >>> mt.index_copy(mt.zeros(3), 0, mt.tensor([2, 0]), mt.tensor([1.0, 2.0]))
    tensor([2., 0., 1.], shape=(3,), dtype=float32)
    """
    x, source, places = _by_slice("index_copy", x, axis, index, source)
    return places.put(x, source)


def index_fill(x: Tensor, /, axis: int, index: Tensor, value: Tensor | Number) -> Tensor:
    """A copy of `x` with one value in the slices at some indices along an axis.

    >>> mt.index_fill(mt.zeros(2, 2), 1, mt.tensor([0]), 7.0)
    tensor([[7., 0.],
            [7., 0.]], shape=(2, 2), dtype=float32)
    """
    x, value, places = _by_slice("index_fill", x, axis, index, value)
    return places.put(x, value)


def index_reduce(
    x: Tensor,
    /,
    axis: int,
    index: Tensor,
    source: Tensor,
    reduce: Reduce,
    *,
    include_self: bool = True,
) -> Tensor:
    """Like `index_add`, with the reductions of `scatter_reduce`.

    >>> index, source = mt.tensor([0, 0]), mt.tensor([1.0, 2.0])
    >>> mt.index_reduce(mt.zeros(2), 0, index, source, "mean", include_self=False)
    tensor([1.5, 0. ], shape=(2,), dtype=float32)
    """
    name = "index_reduce"
    return _reduced(name, *_by_slice(name, x, axis, index, source), reduce, include_self)


def masked_scatter(x: Tensor, /, mask: Tensor, source: Tensor) -> Tensor:
    """A copy of `x` with the elements of `source`, one after another, where the mask is true.

    >>> mt.masked_scatter(mt.zeros(3), mt.tensor([True, False, True]), mt.tensor([1.0, 2.0]))
    tensor([1., 0., 2.], shape=(3,), dtype=float32)
    """
    name = "masked_scatter"
    (x, source), mask = _promoted(name, x, source), as_tensor(name, mask)
    if mask.dtype is not dtypes.bool_:
        raise DTypeError(f"{name}: the mask must be bool, not {mask.dtype}; try mask != 0")
    if not broadcasts_to(mask.shape, x.shape):
        raise ShapeError(f"{name}: a mask of shape {mask.shape} does not broadcast to {x.shape}")
    counts = mt.cumulative_sum(mask.broadcast_to(x.shape).reshape(-1), include_initial=True)
    rule = f"{name}: the mask may select at most the source's {source.size} elements"
    require(counts[-1] <= source.size, counts[-1], rule)
    values = mt.concat([mt.zeros(1, dtype=x.dtype, device=x.device), source], None)
    return mt.where(mask, mt.take(values, counts[1:].reshape(x.shape)), x)


def _reduced(
    name: str, x: Tensor, values: Tensor, places: Places, reduce: str, include_self: bool
) -> Tensor:
    if reduce not in ("sum", "mean", *_FOLDS):
        raise ValueError(
            f"{name}: reduce must be 'sum', 'prod', 'mean', 'amax' or 'amin', not {reduce!r}"
        )
    if reduce == "sum":
        return places.put(x if include_self else places.put(x, False), values, add=True)
    if reduce == "mean":
        x, dtype = widened(x)
        start = x if include_self else places.put(x, False)
        counts = places.put(mt.full_like(x, include_self, dtype=dtypes.int64), 1, add=True)
        return cast(places.put(start, cast(values, x.dtype), add=True) / mt.clip(counts, 1), dtype)
    if reduce != "prod" and x.dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: {x.dtype} has no order, so no {reduce}; take abs() or real()")
    dtype = dtypes.compute_dtype(x.dtype)
    given, x, values = x, cast(x, dtype), cast(values, dtype)
    if reduce == "prod":
        return cast(_folded(x, values, places, reduce, include_self), given.dtype)
    op = ScatterExtreme(places.walks, places.picks, False, reduce == "amax", bool(include_self))
    with no_grad():
        if x.device is CPU and values.size >= SMALL:
            start = x if include_self else places.put(x, values)
            out = scattered(op, start, values, places.indices)
        else:
            out = _folded(x, values, places, reduce, include_self).detach()
    if is_grad_enabled():
        record(op, (x, values, *places.indices), (out,), None)
    return cast(out, given.dtype)


class ScatterExtreme(Scatter):
    """The largest or smallest of the values that meet. Equal ones share the gradient.

    Only the CPU has a kernel. Elsewhere FoldGroups makes the result, and this is just its rule.
    """

    largest: bool
    include_self: bool

    keeps = Keep.OPERANDS | Keep.RESULT
    numpy_into = None  # type: ignore[assignment]

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, values: Tensor, *indices: Tensor
    ) -> Gradients:
        places, gather = Places(self.walks, self.picks, [*indices]), Gather(self.walks, self.picks)
        stays = (x == out) | mt.isnan(x)
        stays = stays if self.include_self else places.put(stays, False)
        chosen = (values == apply(gather, out.detach(), *indices)) | mt.isnan(values)
        share = grad / places.put(cast(stays, grad.dtype), cast(chosen, grad.dtype), add=True)
        return (
            lambda: mt.where(stays, share, 0),
            lambda: mt.where(chosen, apply(gather, share, *indices), 0),
            *[None] * len(indices),
        )


def _folded(x: Tensor, values: Tensor, places: Places, reduce: str, include_self: bool) -> Tensor:
    # The elements of `x` are members like any other. Those left out go to a spare group.
    own = mt.arange(x.size, device=x.device).reshape(x.shape)
    if not include_self:
        x, own = places.put(x, True), places.put(own, x.size)
    members, groups = mt.concat([x, values], None), mt.concat([own, places.flat(x.shape)], None)
    return apply(FoldGroups(reduce, x.size + 1), members, groups)[:-1].reshape(x.shape)


class FoldGroups(Op):
    """The product, largest or smallest of each group of a vector's elements."""

    reduce: str
    count: int

    transforms = (Transform.CAST, Transform.NONE)
    keeps = Keep.OPERANDS

    def infer(self, dtype: DType, members: Spec, groups: Spec) -> Spec:
        return dense((self.count,), dtype)

    def numpy(self, members: Array, groups: Array) -> Any:
        result = np.ones(self.count, members.dtype)
        if self.reduce != "prod":
            result[groups] = members
        _FOLDS[self.reduce].at(result, groups, members)
        return result

    def vjp(self, grad: Tensor, out: Tensor, members: Tensor, groups: Tensor) -> Gradients:
        def group_sum(x: Tensor) -> Tensor:
            zeros = mt.zeros(self.count, dtype=x.dtype, device=x.device)
            return mt.take(index_add(zeros, 0, groups, x), groups)

        grad = mt.take(grad, groups)
        # Only products are recorded. This is that of the others.
        # One zero among them stays a factor, for the second order.
        is_zero, factors = members == 0, nonzero_divisor(members)
        counted, zeros = cast(is_zero, dtypes.int64), mt.where(is_zero, members, 0)
        others = group_sum(counted) - counted
        of_zeros = mt.where(others == 0, 1, mt.where(others == 1, group_sum(zeros) - zeros, 0))
        rest = mt.take(apply(self, factors, groups), groups) / factors
        return grad * conjugate(rest * of_zeros), None

"""vmap: taking a function's arguments apart into samples, and putting its results together."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np

import minitensor as mt
from minitensor.batching.level import Mapping
from minitensor.core import modes, trees
from minitensor.core.batches import Level, levels_of
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import BatchError, DTypeError, ShapeError, type_name
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import LEAF, node_of, version_of
from minitensor.core.shapes import as_axis
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_R = TypeVar("_R")

# One for all the tensors of a nest, or a nest of them.
MappedAxes: TypeAlias = "int | Sequence[MappedAxes] | dict[Any, Any] | None"


def vmap(
    f: Callable[_P, _R], in_axes: MappedAxes = 0, out_axes: MappedAxes = 0
) -> Callable[_P, _R]:
    """The function that does to each sample of a batch what `f` does to one.

    `in_axes` says which axis of the arguments holds the samples, or is None for an argument that
    they share; a tuple has one for each argument. `out_axes` says where that axis goes in the
    results. Arguments and results may be nested tuples, lists and dicts. Keywords are shared.

    >>> mt.vmap(mt.matmul, in_axes=(None, 0))(mt.ones(2, 3), mt.ones(5, 3)).shape
    (5, 2)
    >>> mt.vmap(mt.grad(mt.square))(mt.tensor([1.0, 2.0]))
    tensor([2., 4.], shape=(2,), dtype=float32)
    """
    if not callable(f):
        raise TypeError(f"vmap: expected a function, got {type_name(type(f))}")
    for axis in trees.leaves([in_axes, out_axes]):
        if axis is not None and (isinstance(axis, bool) or not isinstance(axis, int | np.integer)):
            raise TypeError(f"vmap: an axis must be an integer or None, not {axis!r:.40}")

    @functools.wraps(f, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        given, axes = trees.leaves(args), trees.matched("vmap: in_axes", in_axes, args)
        batches = {
            i: _batch(x, axis)
            for i, (x, axis) in enumerate(zip(given, axes, strict=True))
            if axis is not None and x is not None
        }
        level = Mapping(_size(list(batches.values())))
        with modes.inside(*modes.regions.get(), level):
            entered = {i: _enter(level, x) for i, x in batches.items()}
            histories = {i: (node_of(x), version_of(x).count) for i, x in entered.items()}
            own = trees.rebuilt(args, [entered.get(i, x) for i, x in enumerate(given)])
            returned = f(*own, **kwargs)
        for i, x in entered.items():
            node, count = histories[i]
            if version_of(x).count != count and node_of(x) is not node:  # a recorded write
                batches[i].copy_(level.stack(x))
        places = trees.matched("vmap: out_axes", out_axes, returned)
        pairs = zip(trees.leaves(returned), places, strict=True)
        return trees.rebuilt(returned, [_leave(level, x, axis) for x, axis in pairs])

    return mapped


def _batch(x: object, axis: int) -> Tensor:
    """An argument with its samples along the first axis."""
    if not isinstance(x, Tensor | np.ndarray):
        raise DTypeError(
            f"vmap: cannot map over a {type_name(type(x))}; convert it with mt.tensor, or give it "
            "None in in_axes"
        )
    x = as_tensor("vmap", x)
    if not x.ndim:
        raise ShapeError("vmap: a 0-d tensor has no axis to map over; give it None in in_axes")
    return mt.moveaxis(x, axis, 0) if as_axis("vmap", axis, x.ndim) else x


def _size(batches: list[Tensor]) -> int:
    sizes = [x.shape[0] for x in batches]
    if not sizes:
        raise ValueError("vmap: in_axes maps no tensor; pass the batch by position, with an axis")
    if len(set(sizes)) > 1:
        raise ShapeError(
            f"vmap: the mapped axes have different lengths, {sizes}; give None in in_axes to the "
            "arguments that all samples share"
        )
    return sizes[0]


def _enter(level: Level, x: Tensor) -> Tensor:
    entered, history = level.unstack(x), node_of(x if x._base is None else x._base)
    if history is not None and history.op is LEAF and is_grad_enabled():
        entered._data.flags.writeable = False  # as a leaf that requires grad is, outside
    return entered


def _leave(level: Level, x: Any, axis: int | None) -> Any:
    if axis is None and level in levels_of(x):
        raise BatchError(
            "vmap: a result differs between the samples, so its out_axes cannot be None"
        )
    if axis is None or x is None:
        return x
    x = as_tensor("vmap", x)
    # What is shared, or is an argument, is copied: a write to the result must change nothing else.
    is_new = level in levels_of(x) and level.owns(x)
    stacked = level.stack(x) if is_new else level.stack(x).clone()
    return mt.moveaxis(stacked, 0, axis) if as_axis("vmap", axis, stacked.ndim) else stacked

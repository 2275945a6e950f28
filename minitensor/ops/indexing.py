"""x[key] and x[key] = value, by NumPy's rules.

Integers, slices, None and the ellipsis make a view. Integer and boolean arrays then select from it.
"""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.dispatch import apply_in_place, apply_many, check_writable, view
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import MAX_AXES, broadcast
from minitensor.core.tensor import Index, Tensor
from minitensor.ops import writing
from minitensor.ops.gathering import Gather, Scatter, checked, scattered
from minitensor.ops.views import Slice

_ALL = (None, None, None)


class Selection(NamedTuple):
    """What the arrays in a key select, in the terms of Gather and Scatter."""

    walks: tuple[int | None, ...]
    picks: tuple[int, ...]
    indices: list[Tensor]


def read(x: Tensor, key: Index) -> Tensor:
    """x[key]."""
    window, chosen = _resolve(x, key)
    if chosen is None:
        return window
    return apply_many(Gather(chosen.walks, chosen.picks), window, *chosen.indices)[0]


def write(x: Tensor, key: Index, value: Any) -> None:
    """x[key] = value."""
    name = "__setitem__"
    check_writable(name, x)
    window, chosen = _resolve(x, key)
    if chosen is None:
        writing.assign(name, window, value)
        return
    op = Scatter(chosen.walks, chosen.picks, False)
    shape = op.selection(window.shape, [index.shape for index in chosen.indices])
    source = writing.as_value(name, value, x, shape)
    if writing.is_recorded(name, window, source):
        writing.assign(name, window, scattered(op, window, source, chosen.indices), reads_old=True)
    else:
        source = source.clone() if writing.overlap(window, source) else source
        apply_in_place(op, (0,), window, source, *chosen.indices, name=name)


def _item(item: Any) -> Any:
    """One entry of a key as an int, a (start, stop, step), None, the ellipsis or a tensor."""
    if type(item) is int or item is None or item is Ellipsis:
        return item
    if type(item) is slice:
        try:
            parts = [
                n if n is None else operator.index(n) for n in (item.start, item.stop, item.step)
            ]
        except TypeError:
            raise IndexError(f"index: the parts of a slice must be integers, got {item}") from None
        if parts[2] == 0:
            raise ValueError("index: the step of a slice must not be zero")
        return tuple(parts)
    if not isinstance(item, Tensor | np.ndarray | bool | np.bool_) and hasattr(item, "__index__"):
        return operator.index(item)
    try:
        index = item if isinstance(item, Tensor) else convert.from_data("index", item, None, None)
    except (DTypeError, ShapeError, OverflowError) as error:
        raise IndexError(str(error)) from None
    if index.size == 0 and isinstance(item, list | tuple | range):
        return index.astype(dtypes.int64)
    if index.dtype in dtypes.FLOATING:
        raise IndexError(f"index: expected integers or booleans, got {index.dtype}")
    return index


def _axes_taken(item: Any) -> int:
    if isinstance(item, Tensor) and item.dtype is dtypes.bool_:
        return item.ndim
    return 0 if item is None or item is Ellipsis else 1


def _resolve(x: Tensor, key: Index) -> tuple[Tensor, Selection | None]:
    """The view that the key's plain entries make, and what its arrays select from that."""
    items = [_item(item) for item in key] if isinstance(key, tuple) else [_item(key)]
    shape = x._spec.shape
    spare = len(shape) - sum(map(_axes_taken, items))
    if spare < 0:
        raise IndexError(f"index: {len(shape) - spare} indices are too many for shape {shape}")
    if sum([item is Ellipsis for item in items]) > 1:
        raise IndexError("index: only one ellipsis is allowed")
    advanced = any([isinstance(item, Tensor) for item in items])

    plain: list[Any] = []  # with arrays, one entry for each axis of the view
    arrays: dict[int, Tensor] = {}
    places = []  # of the arrays in the key
    axis = 0
    for place, item in enumerate(items):
        if item is Ellipsis:
            plain += [_ALL] * spare
            axis += spare
            continue
        if type(item) is int and not -shape[axis] <= item < shape[axis]:
            raise IndexError(f"index: {item} is out of range for axis {axis} of shape {shape}")
        if isinstance(item, Tensor) or (advanced and type(item) is int):
            places.append(place)
            for index in _indices(item, x, axis):
                arrays[len(plain)] = index
                plain.append(_ALL if _axes_taken(item) else None)
        else:
            plain.append(item)
        axis += _axes_taken(item)
    if len(shape) + plain.count(None) - sum([type(item) is int for item in plain]) > MAX_AXES:
        raise ShapeError(f"index: the result would have more than {MAX_AXES} axes")
    if not advanced:
        return view(Slice(tuple(plain)), x), None
    window = x if all([item == _ALL for item in plain]) else view(Slice(tuple(plain)), x)
    return window, _selection(window, arrays, adjacent=places[-1] - places[0] < len(places))


def _indices(item: Tensor | int, x: Tensor, axis: int) -> tuple[Tensor, ...]:
    """The checked indices that one entry stands for: one for each axis of a mask."""
    shape = x.shape
    if isinstance(item, int):
        return (mt.full((), item % shape[axis], device=x.device),)
    if item.dtype is not dtypes.bool_:
        return (checked("index", item, shape[axis]),)
    covered = shape[axis : axis + item.ndim]
    if any(have not in (want, 0) for have, want in zip(item.shape, covered, strict=True)):
        raise IndexError(f"index: a mask of shape {item.shape} does not match the axes {covered}")
    return mt.nonzero(item if item.ndim else item[None])


def _selection(window: Tensor, arrays: dict[int, Tensor], *, adjacent: bool) -> Selection:
    try:
        count = len(broadcast(index.shape for index in arrays.values()))
    except ShapeError as error:
        raise IndexError(f"index: {error}") from None
    # The arrays' axes go where the arrays stood if they stood together, and otherwise first.
    others = [axis for axis in range(window.ndim) if axis not in arrays]
    before = min(arrays) if adjacent else 0
    padding = (1,) * (len(others) - before)
    indices = [x.reshape(x.shape + padding) if padding else x for x in arrays.values()]
    return Selection((*others[:before], *[None] * count, *others[before:]), tuple(arrays), indices)

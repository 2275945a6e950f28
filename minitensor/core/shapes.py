"""Checking and combining shapes and axes."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from minitensor.core.errors import ShapeError

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = int | np.integer[Any] | Sequence[int | np.integer[Any]]
"""What a shape or a list of axes may be given as: one integer, or a sequence of them."""
Axes: TypeAlias = ShapeLike | None

MAX_AXES: int = 32


def as_int(name: str, value: Any) -> int:
    """An integer argument of the op called `name`."""
    if type(value) is int:
        return value
    if not isinstance(value, bool):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise TypeError(f"{name}: expected an integer, got {value!r}")


def as_ints(name: str, values: Any) -> tuple[int, ...]:
    """One integer or a sequence of them, as a tuple."""
    if type(values) is tuple:
        for value in values:
            if type(value) is not int:
                break
        else:
            return values
    elif type(values) is int:
        return (values,)
    if isinstance(values, (tuple, list, range)) or getattr(values, "ndim", 0) == 1:
        return tuple([as_int(name, value) for value in values])
    return (as_int(name, values),)


def spread(name: str, arguments: tuple[ShapeLike, ...]) -> tuple[int, ...]:
    """Integers given either as one sequence or as separate arguments."""
    return as_ints(name, arguments[0] if len(arguments) == 1 else arguments)


def check_shape(shape: Shape, itemsize: int = 1) -> None:
    """Refuse a shape that no tensor can have."""
    if len(shape) > MAX_AXES:
        raise ShapeError(f"{len(shape)} axes are too many; the limit is {MAX_AXES}")
    if shape and min(shape) < 0:
        raise ShapeError(f"shape {shape} has a negative length")
    if math.prod([length or 1 for length in shape]) * itemsize >= 2**63:
        raise ShapeError(f"shape {shape} is too large: its size in bytes overflows 64 bits")


def as_axis(name: str, axis: int, ndim: int) -> int:
    """An axis counted from the front."""
    axis = axis if type(axis) is int else as_int(name, axis)
    if not -ndim <= axis < ndim:
        raise AxisError(f"{name}: axis {axis} is out of range for a tensor with {ndim} axes")
    return axis % ndim


def as_axes(name: str, axes: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from the front, in the order given; None is all of them."""
    if axes is None:
        return tuple(range(ndim))
    if type(axes) is int:
        return (as_axis(name, axes, ndim),)
    result = tuple([as_axis(name, axis, ndim) for axis in as_ints(name, axes)])
    if len(set(result)) != len(result):
        raise ShapeError(f"{name}: an axis is repeated in {axes}")
    return result


class AxisError(ShapeError, IndexError):
    """An axis is out of range. The array API standard asks for an IndexError here."""


def broadcast(shapes: Iterable[Shape]) -> Shape:
    """The shape that all of `shapes` broadcast to."""
    shapes = list(shapes)
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, length in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = length
            elif length not in (1, result[axis]):
                raise ShapeError(
                    f"shapes {' and '.join(map(str, shapes))} do not broadcast: counted from the "
                    f"last axis, lengths must match or be 1, but {result[axis]} meets {length}"
                )
    return tuple(result)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    """Whether `shape` stretches to `target` without changing it."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(have in (1, want) for have, want in pairs)


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    """`shape` with one length replaced."""
    axis %= len(shape)
    return (*shape[:axis], length, *shape[axis + 1 :])


def with_axis_split(name: str, shape: Shape, axis: int, lengths: Shape) -> Shape:
    """`shape` with one axis as several. A -1 is worked out, as `reshape` cannot if it is empty."""
    axis = as_axis(name, axis, len(shape))
    rest = shape[axis] // (abs(math.prod(lengths)) or 1)
    filled = [rest if n == -1 else n for n in lengths]
    if math.prod(filled) != shape[axis] or lengths.count(-1) > 1:
        raise ShapeError(f"{name}: axis {axis} of {shape} does not split into {lengths}")
    return (*shape[:axis], *filled, *shape[axis + 1 :])

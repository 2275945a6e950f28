# Made from the source by tools/make_stubs.py.
"""Checking and combining shapes and axes."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias
import numpy as np
from minitensor.core.errors import ShapeError

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = int | np.integer[Any] | Sequence[int | np.integer[Any]]
"What a shape or a list of axes may be given as: one integer, or a sequence of them."
Axes: TypeAlias = ShapeLike | None
MAX_AXES: int = ...

def as_int(name: str, value: Any) -> int:
    """An integer argument of the op called `name`."""

def as_ints(name: str, values: Any) -> tuple[int, ...]:
    """One integer or a sequence of them, as a tuple."""

def spread(name: str, arguments: tuple[ShapeLike, ...]) -> tuple[int, ...]:
    """Integers given either as one sequence or as separate arguments."""

def check_shape(shape: Shape, itemsize: int = 1) -> None:
    """Refuse a shape that no tensor can have."""

def as_axis(name: str, axis: int, ndim: int) -> int:
    """An axis counted from the front."""

def as_axes(name: str, axes: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from the front, in the order given; None is all of them."""

class AxisError(ShapeError, IndexError):
    """An axis is out of range. The array API standard asks for an IndexError here."""

def broadcast(shapes: Iterable[Shape]) -> Shape:
    """The shape that all of `shapes` broadcast to."""

def broadcasts_to(shape: Shape, target: Shape) -> bool:
    """Whether `shape` stretches to `target` without changing it."""

def with_length(shape: Shape, axis: int, length: int) -> Shape:
    """`shape` with one length replaced."""

def with_axis_split(name: str, shape: Shape, axis: int, lengths: Shape) -> Shape:
    """`shape` with one axis as several. A -1 is worked out, as `reshape` cannot if it is empty."""

"""Checking what the functions of layers are given."""

from __future__ import annotations

import contextlib
import functools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

from minitensor.core import convert, dtypes
from minitensor.core.devices import Device
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.core.watching import made
from minitensor.ops.families import cast
from minitensor.ops.primitive import Pair

Size: TypeAlias = ShapeLike
_P = ParamSpec("_P")
_R = TypeVar("_R")


def remembered(check: Callable[_P, _R]) -> Callable[_P, _R]:
    """A function of shapes and options, run once for each set of them that can be hashed."""
    cached: Any = functools.lru_cache(maxsize=1024, typed=True)(check)

    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            result: _R = cached(*args, **kwargs)
        except TypeError:
            pass
        else:
            return result
        return check(*args, **kwargs)

    return call


def per_axis(name: str, argument: str, value: Size, axes: int, least: int = 1) -> Shape:
    """An option that is one integer for all the spatial axes, or one for each."""
    given = tuple(value) if isinstance(value, Sequence) else (value,)
    try:
        numbers = [operator.index(n) for n in given] * (axes if len(given) == 1 else 1)
    except TypeError:
        raise TypeError(f"{name}: {argument} must hold integers, got {value!r}") from None
    if len(numbers) != axes or not all([least <= n < 2**31 for n in numbers]):
        wanted = "an integer", "one or two integers", "one or three integers"
        raise ValueError(
            f"{name}: {argument} must be {wanted[axes - 1]} of at least {least}, got {value!r}"
        )
    return tuple(numbers)


def sizes(name: str, argument: str, value: Size, axes: int, least: int = 1) -> Pair:
    """`per_axis` as a pair. A single axis is the columns."""
    numbers = per_axis(name, argument, value, axes, least)
    return (numbers[0] if axes == 2 else least), numbers[-1]


def grid_of(name: str, output_size: int | Sequence[int | None], lengths: Shape) -> Shape:
    """The size that an adaptive pooling is asked for, in which None keeps an axis."""
    axes = len(lengths)
    wanted = output_size if isinstance(output_size, Sequence) else [output_size] * axes
    filled = [lengths[i % axes] if n is None else n for i, n in enumerate(wanted)]
    return per_axis(name, "output_size", filled, axes, 0)


def check_choice(name: str, argument: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{name}: {argument} must be one of {choices}, not {value!r}")


@contextlib.contextmanager
def reported_as(name: str) -> Iterator[None]:
    """Have the errors of the functions that another is made of begin with that one's name."""
    try:
        yield
    except (ValueError, TypeError, IndexError) as error:
        if len(error.args) == 1:
            error.args = (re.sub(r"^\w+(?=: )", name, str(error.args[0])),)
        raise


def check_real(name: str, role: str, dtype: DType) -> None:
    if dtype not in dtypes.REAL:
        raise DTypeError(
            f"{name}: the {role} is {dtype}, not a real floating dtype; "
            "cast it with astype(mt.float32)"
        )


def in_working_precision(name: str, **tensors: Tensor | None) -> tuple[list[Tensor], DType]:
    """Those that are given, in at least float32, and the one real dtype that they must share."""
    given, dtype = of_one_dtype(name, **tensors)
    return [cast(x, dtypes.float32) for x in given] if dtype in dtypes.HALF else given, dtype


def of_one_dtype(name: str, **tensors: Tensor | None) -> tuple[list[Tensor], DType]:
    """Those that are given, and the one real dtype that they must share."""
    given = [as_tensor(name, x) for x in tensors.values() if x is not None]
    dtype = given[0]._spec.dtype
    if dtype not in dtypes.REAL:
        check_real(name, next(iter(tensors)), dtype)
    for x in given:
        if x._spec.dtype is not dtype:
            first, *others = [role for role, value in tensors.items() if value is not None]
            other = next(role for role, y in zip(others, given[1:], strict=True) if y is x)
            raise DTypeError(
                f"{name}: the {first} is {dtype} but the {other} is {x.dtype}; cast the {first} "
                f"with astype(mt.{x.dtype}), or the model with to(mt.{dtype})"
            )
    return given, dtype


def check_channels(name: str, shape: Shape, axes: int) -> None:
    """Refuse all but (batch, channels) or (channels,), followed by the spatial axes."""
    if not axes < len(shape) <= axes + 2:
        rest = ("length", "height, width", "depth, height, width")[axes - 1]
        raise ShapeError(
            f"{name}: expected an input of (batch, channels, {rest}) or (channels, {rest}), "
            f"got shape {shape}"
        )


def channels_first(name: str, input: Tensor, axes: int) -> tuple[Tensor, DType]:
    """An input with channels and then spatial axes, in at least float32; and its dtype."""
    (x,), dtype = in_working_precision(name, input=input)
    check_channels(name, x.shape, axes)
    return x, dtype


def constant(table: Array, device: Device) -> Tensor:
    """A new array that was worked out from shapes alone, so that `compile` may keep its values."""
    return made(convert.from_array(table)).to(device)

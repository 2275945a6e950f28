# Made from the source by tools/make_stubs.py.
"""Checking what the functions of layers are given."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import ParamSpec, TypeAlias, TypeVar
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Pair

Size: TypeAlias = ShapeLike
_P = ParamSpec("_P")
_R = TypeVar("_R")

def remembered(check: Callable[_P, _R]) -> Callable[_P, _R]:
    """A function of shapes and options, run once for each set of them that can be hashed."""

def per_axis(name: str, argument: str, value: Size, axes: int, least: int = 1) -> Shape:
    """An option that is one integer for all the spatial axes, or one for each."""

def sizes(name: str, argument: str, value: Size, axes: int, least: int = 1) -> Pair:
    """`per_axis` as a pair. A single axis is the columns."""

def grid_of(name: str, output_size: int | Sequence[int | None], lengths: Shape) -> Shape:
    """The size that an adaptive pooling is asked for, in which None keeps an axis."""

def check_choice(name: str, argument: str, value: object, *choices: object) -> None: ...
@contextlib.contextmanager
def reported_as(name: str) -> Iterator[None]:
    """Have the errors of the functions that another is made of begin with that one's name."""

def check_real(name: str, role: str, dtype: DType) -> None: ...
def in_working_precision(name: str, **tensors: Tensor | None) -> tuple[list[Tensor], DType]:
    """Those that are given, in at least float32, and the one real dtype that they must share."""

def of_one_dtype(name: str, **tensors: Tensor | None) -> tuple[list[Tensor], DType]:
    """Those that are given, and the one real dtype that they must share."""

def check_channels(name: str, shape: Shape, axes: int) -> None:
    """Refuse all but (batch, channels) or (channels,), followed by the spatial axes."""

def channels_first(name: str, input: Tensor, axes: int) -> tuple[Tensor, DType]:
    """An input with channels and then spatial axes, in at least float32; and its dtype."""

def constant(table: Array, device: Device) -> Tensor:
    """A new array that was worked out from shapes alone, so that `compile` may keep its values."""

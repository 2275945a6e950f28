"""A kernel's signature is its only interface. From it, each device generates the kernel's entry.

    def scale(row: int, x: Annotated[Dense, "rows", "n"], factor: float, out: ...) -> None:

After the parameters that say which piece of the work to do come:

- arrays. `Dense` ones are row-major, and any array of the right size will do. `Strided` ones have
  steps of their own. `Scratch` is a CPU thread's own memory, and `Shared` a GPU block's. An axis is
  a number or a name, and "*batch" stands for any number of axes. A NumPy type among the axes is the
  elements'; scratch and shared memory otherwise have that of the first array;
- numbers: `int`, `float`, `bool`, NumPy's scalars, and tuples of these, named or not. A parameter
  that is named after an axis gets its length.
"""

from __future__ import annotations

import enum
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec, dense_strides
from minitensor.machinery.instructions import Access, TupleType


class Memory(enum.Enum):
    DENSE = enum.auto()
    STRIDED = enum.auto()
    SCRATCH = enum.auto()
    SHARED = enum.auto()
    TABLE = enum.auto()  # a Dense array that was given by value, and lies among the words
    EPILOGUE = enum.auto()
    ADDRESSES = enum.auto()  # those of the call's buffers, for the machinery's own kernels


Dense: TypeAlias = Annotated[Array, Memory.DENSE]
Strided: TypeAlias = Annotated[Array, Memory.STRIDED]
Scratch: TypeAlias = Annotated[Array, Memory.SCRATCH]
Shared: TypeAlias = Annotated[Array, Memory.SHARED]
# What `mt.compile` has joined to the end of a CPU kernel. Bind it to the result that it follows.
Epilogue: TypeAlias = Annotated[Any, Memory.EPILOGUE]


class Region(NamedTuple):
    """An array that does not exist yet: where it will lie when the kernel runs."""

    buffer: int  # which of the call's operands and results; after those comes the workspace
    shape: Shape
    steps: Shape  # in elements
    element: Any  # a NumPy scalar type, or a TupleType of them
    offset: int = 0  # in bytes
    access: Access = Access.DIRECT

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def view(self, shape: Sequence[int], steps: Sequence[int] | None = None) -> Region:
        """The same memory in another shape, row-major unless there are steps."""
        steps = dense_strides(tuple(shape), 1) if steps is None else steps
        return self._replace(shape=tuple(shape), steps=tuple(steps))

    def broadcast_to(self, shape: Sequence[int]) -> Region:
        own = [0 if n == 1 else step for n, step in zip(self.shape, self.steps, strict=True)]
        return self.view(shape, [0] * (len(shape) - len(own)) + own)

    def as_bits(self) -> Region:
        """For a kernel that only moves values, and so needs one compile for each size of them."""
        return self._replace(element=bits_type(size_of(self.element)))


def stored_as(dtype: DType) -> type[np.generic]:
    """The type of a dtype's values in memory. Numba has no half precision."""
    if dtype in dtypes.HALF:
        return np.uint16
    return np.uint8 if dtype is dtypes.bool_ else dtype._numpy.type


def bits_type(size: int) -> type[np.generic]:
    return np.dtype("c16" if size == 16 else f"i{size}").type


def region(buffer: int, x: Spec) -> Region:
    steps = tuple([stride // x.dtype.itemsize for stride in x.strides])
    return Region(buffer, x.shape, steps, stored_as(x.dtype))


def regions(call: Call) -> list[Region]:
    """A call's operands, and then its results."""
    return [region(*pair) for pair in enumerate(call.operands + call.results)]


def workspace(call: Call, shape: Sequence[int], like: Any, after: Region | None = None) -> Region:
    """Memory that one kernel of a call leaves for the next. `like` is a Region, type or value."""
    start = 0 if after is None else -(-end_of(after) // 64) * 64
    buffer = len(call.operands) + len(call.results)
    return Region(buffer, (), (), type_of(like), start).view(shape)


def end_of(x: Region) -> int:
    """In bytes, for a dense one."""
    return x.offset + x.size * size_of(x.element)


def type_of(like: Any) -> Any:
    """The type of elements that are like a value, or like those of a Region."""
    if isinstance(like, Region):
        return like.element
    if isinstance(like, type | TupleType):
        return like
    if isinstance(like, tuple):
        return TupleType(type(like), tuple(map(type_of, like)))
    return np.asarray(like).dtype.type


def size_of(element: Any) -> int:
    """In bytes; for a tuple, with room for any padding."""
    if isinstance(element, TupleType):
        return sum(max(size_of(field), 8) for field in element.fields)
    return int(np.dtype(element).itemsize)


class Parameter(NamedTuple):
    name: str
    annotation: Any
    memory: Memory | None  # None for a number
    axes: tuple[int | str, ...]
    element: type | None


@functools.cache
def parameters_of(kernel: Callable[..., object]) -> list[Parameter]:
    """What a kernel's signature declares."""
    found = []
    for name, given in inspect.signature(kernel, eval_str=True).parameters.items():
        annotation = given.annotation
        if getattr(annotation, "__origin__", None) is tuple:  # perhaps of arrays
            annotation = annotation.__args__[0] if ... in annotation.__args__ else annotation
        notes = getattr(annotation, "__metadata__", ())
        memory = next((x for x in notes if isinstance(x, Memory)), None)
        axes = tuple(x for x in notes if isinstance(x, int | str))
        element = next((x for x in notes if isinstance(x, type)), None)
        found.append(Parameter(name, given.annotation, memory, axes, element))
    return found

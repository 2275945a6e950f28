"""Walking strided arrays: simplifying the loops in Python, and finding elements in kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.machinery.instructions import read_like, words
from minitensor.machinery.intrinsics import quotient
from minitensor.machinery.signatures import Region
from minitensor.scalar_math import Scalar, halves, identity

# A field of a kernel's parameters that is given as a list or an array of integers. The kernel finds
# there how many bytes past the parameters' start they lie.
Table: TypeAlias = Any
_Record = TypeVar("_Record", bound=NamedTuple)


class Loop(NamedTuple):
    """One level of a loop nest: its length, and each array's step along it."""

    length: int
    steps: tuple[int, ...]


def loops_over(shape: Sequence[int], *strides: Sequence[int]) -> list[Loop]:
    """A loop for each axis."""
    return [Loop(length, tuple(s[axis] for s in strides)) for axis, length in enumerate(shape)]


def merged(loops: Iterable[Loop]) -> list[Loop]:
    """The same walk in as few loops as may be: none of length 1, and neighbours joined."""
    result: list[Loop] = []
    for loop in loops:
        if loop.length == 1:
            continue
        if result and result[-1].steps == tuple(loop.length * step for step in loop.steps):
            loop = Loop(loop.length * result.pop().length, loop.steps)
        result.append(loop)
    return result


def pop_inner(loops: list[Loop], arrays: int) -> Loop:
    """Take off the innermost loop, or make up one of length 1."""
    return loops.pop() if loops else Loop(1, (0,) * arrays)


def padded(loops: Sequence[Loop], arrays: int, least: int = 1) -> list[Loop]:
    """The loops, brought up to 1, 2, 4, 8... so that few compiles serve all shapes."""
    rank = max(least, 1 << max(len(loops) - 1, 0).bit_length())
    return [Loop(1, (0,) * arrays)] * (rank - len(loops)) + list(loops)


def walked(x: Region, loops: Sequence[Loop], array: int) -> Region:
    """One of the arrays, with an axis for each loop. Kernels index it by way of `unravel`."""
    return x.view([loop.length for loop in loops], [loop.steps[array] for loop in loops])


def table(loops: Sequence[Loop], array: int) -> list[int]:
    """One array's way through some loops, in the form that `offset` reads."""
    return [len(loops), *(n for loop in reversed(loops) for n in (loop.length, loop.steps[array]))]


def offset(address: int, index: int) -> int:
    """In a kernel: where the index-th step of the loops in the table at `address` leads."""
    entries = words(address)
    total = 0
    for level in range(entries[0]):
        length = entries[1 + 2 * level]
        rest = 0 if index < length else quotient(index, length)
        total += (index - rest * length) * entries[2 + 2 * level]
        index = rest
    return total


def parts(length: int, size: int) -> int:
    """In a kernel too: how many parts of a size it takes to cover a length."""
    return (length + size - 1) // size


def even_part(length: int, most: int, multiple: int = 1) -> int:
    """The size of the fewest, nearly equal, parts of about `most` at most that cover `length`."""
    return max(1, parts(length, max(1, parts(length, most)) * multiple)) * multiple


def after(address: int) -> int:
    """In a kernel: the address that follows a table."""
    size: int = 8 + 16 * words(address)[0]
    return address + size


def reader(record: type[_Record]) -> Callable[[int], _Record]:
    """For a kernel: the function that reads a named tuple of parameters from `flattened` form."""
    example = record(*[0] * len(record._fields))  # type: ignore[call-overload]
    return lambda address: read_like(address, example)


def flattened(record: NamedTuple) -> list[int]:
    """A named tuple as words. A float becomes its bits, and a Table moves to the end."""
    fields: list[int] = []
    tables: list[int] = []
    for value in record:
        if isinstance(value, list | np.ndarray):
            fields.append(8 * (len(record) + len(tables)))
            tables += np.ravel(value).tolist()
        else:
            fields.append(int(np.float64(value).view(np.int64) if type(value) is float else value))
    return fields + tables


class Codec(NamedTuple):
    """How a dtype lies in memory: a value of the stored type, and formulas to read and write it."""

    stored: Any
    load: Any = identity
    store: Any = identity


def _to_bool(x: Scalar) -> Scalar:
    return x != 0


def codec(dtype: DType) -> Codec:
    if dtype is dtypes.float16:
        return Codec(np.uint16(0), halves.from_float16, halves.to_float16)
    if dtype is dtypes.bfloat16:
        return Codec(np.uint16(0), halves.from_bfloat16, halves.to_bfloat16)
    if dtype is dtypes.bool_:
        return Codec(np.uint8(0), _to_bool, _to_bool)
    return Codec(dtype._numpy.type(0))


def copied_as(size: int) -> Any:
    """A value of a type of so many bytes, for kernels that only move them."""
    return np.zeros((), {16: "c16"}.get(size, f"i{size}"))[()]

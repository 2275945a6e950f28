"""Binding arguments to a kernel's signature, once for each plan.

That gives the words that travel to the kernel, and the kinds that say where in them each argument
lies. Machine code depends on the kinds alone.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, dense_strides
from minitensor.machinery.instructions import Access, TupleType
from minitensor.machinery.signatures import (
    Memory,
    Parameter,
    Region,
    end_of,
    parameters_of,
    type_of,
)


class Number(NamedTuple):
    """A number that begins at some word."""

    word: int
    element: type[np.generic] = np.int64


class Laid(NamedTuple):
    """An array, as numbers that are either words or constants."""

    memory: Memory
    element: Any
    buffer: Number | int
    offset: Number | int  # in bytes from the start of the buffer, or of that kind of memory
    shape: tuple[Number | int, ...]
    steps: tuple[Number | int, ...] | None = None  # None if they are row-major
    access: Access = Access.DIRECT


class Group(NamedTuple):
    """A tuple."""

    kind: type
    fields: tuple[Any, ...]


Kind: TypeAlias = Number | Laid | Group | int


class Bound:
    """A kernel's arguments, after its first `skipped`.

    An array is a Region, or a list of them; a table is a NumPy array or a list of named tuples.
    Scratch and shared memory need no argument, unless it is to say what the elements are like. An
    axis that no array shows is given by name.
    """

    kinds: Group
    words: list[int]
    values: list[Any]  # for a run in Python; scratch and shared memory are Regions too
    reserved: int  # bytes of scratch or shared memory

    def __init__(
        self, kernel: Any, skipped: int, given: Sequence[Any], named: Any, words: Sequence[int] = ()
    ) -> None:
        parameters = parameters_of(kernel)[skipped:]
        self._name, self.words, self.values, self.reserved = kernel.__name__, list(words), [], 0
        self._known = named | dict(zip([p.name for p in parameters], given, strict=False))
        self._axes: dict[str, Any] = {}
        self._tables: list[tuple[int, Array]] = []
        arrays: Any = [(p, self._known.get(p.name)) for p in parameters if p.memory]
        for p, x in arrays:
            if p.memory in (Memory.DENSE, Memory.STRIDED):
                x = x[0] if _are_regions(x) else x
                self._learn_axes(p.axes, (len(x),) if type(x) is list else x.shape)
        self._like = next((x for _, x in arrays if type(x) is Region), Region(0, (), (), np.int8))
        self.kinds = Group(tuple, tuple(map(self._argument, parameters)))
        for word, table in self._tables:
            self.words[word] = 8 * len(self.words)
            self.words += table.ravel().view(np.int64).tolist()

    def _learn_axes(self, axes: Sequence[int | str], shape: Shape) -> None:
        """Read the lengths that were not given by name off an array that has the declared axes."""
        stars = [axis[1:] for axis in map(str, axes) if axis[0] == "*"]
        unknown = [name for name in stars if name not in self._known]
        spare = len(shape) - len(axes) - sum(len(self._known.get(name, ())) - 1 for name in stars)
        if len(unknown) > 1 or spare < 0 or (spare and not unknown):
            return
        lengths = iter(shape)
        for axis in map(str, axes):
            if axis[0] == "*":
                count = spare if axis[1:] in unknown else len(self._known[axis[1:]])
                self._known.setdefault(axis[1:], tuple(itertools.islice(lengths, count)))
            else:
                self._known.setdefault(axis, next(lengths))

    def _number(self, value: Any) -> Any:
        if type(value) is int:
            self.words.append(value)
            return Number(len(self.words) - 1)
        if isinstance(value, tuple):
            return Group(type(value), tuple(map(self._number, value)))
        value, word = np.asarray(value), len(self.words)
        self.words += np.frombuffer(value.tobytes().ljust(8, b"\0"), np.int64).tolist()
        return Number(word, value.dtype.type)

    def _axis(self, name: str) -> Any:
        """All arrays read an axis from the same word, so the compiler knows that they agree."""
        if name not in self._axes:
            if name not in self._known:
                raise TypeError(f"{self._name}: nothing gives the length of the axis {name!r}")
            self._axes[name] = self._number(self._known[name])
        return self._axes[name]

    def _argument(self, p: Parameter) -> Any:
        value: Any = self._known.get(p.name)
        if p.memory is None:
            if value is None:
                raise TypeError(f"{self._name}: {p.name} is not given")
            value = p.annotation(value) if p.annotation in (int, float, bool) else value
            self._known[p.name] = value
            self.values.append(value)
            return self._axis(p.name)
        if p.memory is Memory.EPILOGUE:
            self.values.append(value)
            return Laid(p.memory, None, self._number(value.buffer if value else 0), 0, ())
        shape, lengths = [], []
        for axis in p.axes:
            if isinstance(axis, int) or p.memory is Memory.SHARED:  # whose size is compiled in
                shape.append(axis if isinstance(axis, int) else self._known[axis])
                lengths.append(shape[-1])
            elif axis[0] == "*":
                lengths += self._axis(axis[1:]).fields
                shape += self._known[axis[1:]]
            else:
                lengths.append(self._axis(axis))
                shape.append(self._known[axis])
        if _are_regions(value):
            pairs = [self._array(p, x, tuple(shape), tuple(lengths)) for x in value]
            self.values.append(tuple(x for x, _ in pairs))
            return Group(tuple, tuple(kind for _, kind in pairs))
        value, kind = self._array(p, value, tuple(shape), tuple(lengths))
        self.values.append(value)
        return kind

    def _array(self, p: Parameter, x: Any, shape: Shape, lengths: Any) -> tuple[Any, Laid]:
        assert p.memory is not None
        if p.memory in (Memory.SCRATCH, Memory.SHARED):
            element = p.element or type_of(self._like if x is None else x)
            access = self._like.access & ~Access.READ_ONLY
            x = Region(-1, (), (), element, self.reserved, access).view(shape)
            alignment = 64 if p.memory is Memory.SCRATCH else 16
            self.reserved = -(-end_of(x) // alignment) * alignment
            offset = self._number(x.offset) if p.memory is Memory.SCRATCH else x.offset
            return x, Laid(p.memory, element, 0, offset, lengths, None, access)
        if not isinstance(x, Region):
            table = np.asarray(x, np.int64)
            record: Any = p.element
            element = TupleType(record, (np.int64,) * len(record._fields)) if record else np.int64
            self._tables.append((len(self.words), table))
            return x, Laid(Memory.TABLE, element, 0, self._number(0), lengths)
        if p.memory is Memory.DENSE and x.size == math.prod(shape) and _is_dense(x):
            x = x.view(shape)
        elif p.memory is Memory.DENSE or x.shape != shape:
            raise ValueError(f"{self._name}: {p.name} must have the axes {p.axes} = {shape}: {x}")
        place = self._number(x.buffer), self._number(x.offset)
        steps = tuple(map(self._number, x.steps)) if p.memory is Memory.STRIDED else None
        return x, Laid(p.memory, x.element, *place, lengths, steps, x.access)


def _are_regions(x: Any) -> bool:
    return type(x) is list and bool(x) and type(x[0]) is Region


def _is_dense(x: Region) -> bool:
    axes = zip(x.shape, x.steps, dense_strides(x.shape, 1), strict=True)
    return 0 in x.shape or all(n == 1 or have == want for n, have, want in axes)

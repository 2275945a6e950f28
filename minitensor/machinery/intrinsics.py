"""What kernels on either device may call besides formulas: index arithmetic, views, and hints.

Each is written twice: in Python, which says what it means, and as the LLVM IR that it compiles to.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir

from minitensor.core.spec import Array
from minitensor.machinery.instructions import (
    CHECKS_BOUNDS,
    I64,
    Builder,
    Register,
    TupleType,
    Window,
    compiled_as,
    fields_of,
    on_gpu,
    require,
)

# What indexing and `unravel` compute in. It is I32 while a GPU's kernel compiles for small arrays.
index_type: ContextVar[Any] = ContextVar("index_type", default=I64)


def moved(
    builder: Builder, start: Register, index: Iterable[Register], steps: Iterable[Register]
) -> Register:
    """The pointer to an element, from that to the first."""
    kind, offset = index_type.get(), None
    for i, step in zip(index, steps, strict=True):
        term = builder.mul(builder.trunc(i, kind), builder.trunc(step, kind), flags=["nsw"])
        if kind == I64:
            start = builder.gep(start, [term])
        else:
            offset = term if offset is None else builder.add(offset, term)
    return start if offset is None else builder.gep(start, [builder.sext(offset, I64)])


@compiled_as(lambda builder, a, b: builder.udiv(a, b), "int64")
def quotient(a: int, b: int) -> int:
    """a // b for a >= 0 and b > 0, without the tests that Python's rules need."""
    return a // b


def _parts(builder: Builder, length: Register, size: Register) -> Register:
    return builder.udiv(builder.add(length, builder.sub(size, I64(1))), size)


@compiled_as(_parts, "int64")
def parts(length: int, size: int) -> int:
    """How many parts of a size it takes to cover a length."""
    return (length + size - 1) // size


def _unravel(builder: Builder, number: Register, shape: Register) -> list[Register]:
    lengths, index = fields_of(builder, shape), []
    for length in lengths[:0:-1]:
        if on_gpu(builder):
            pair = (builder.trunc(n, index_type.get()) for n in (number, length))
            rest = builder.zext(builder.udiv(*pair), I64)
        else:  # outer axes are often padding, and a branch costs less than a division
            before = builder.block
            with builder.if_then(builder.icmp_unsigned(">=", number, length)):
                divided, after = builder.udiv(number, length), builder.block
            rest = builder.phi(I64)
            rest.add_incoming(I64(0), before)
            rest.add_incoming(divided, after)
        index.append(builder.sub(number, builder.mul(rest, length)))
        number = rest
    return [number, *index[::-1]] if lengths else []


@compiled_as(_unravel, "like")
def unravel(number: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index of an element, from its number in row-major order. The first may be too large."""
    index: list[int] = []
    for length in shape[:0:-1]:
        number, i = divmod(number, length)
        index.insert(0, i)
    return (number, *index) if shape else ()


def _each_at(builder: Builder, arrays: list[Window], index: Register) -> list[Register]:
    fields = fields_of(builder, index)
    return [builder.load(moved(builder, x.start, fields, x.steps)) for x in arrays]


@compiled_as(_each_at, lambda arrays, index: TupleType(tuple, tuple(x.dtype for x in arrays)))
def each_at(arrays: tuple[Array, ...], index: tuple[int, ...]) -> tuple[Any, ...]:
    """One element of each array."""
    return tuple(x[index] for x in arrays)


def row_major(builder: Builder, shape: list[Register]) -> list[Register]:
    """The steps of a dense array."""
    steps = [I64(1)]
    for length in shape[:0:-1]:
        steps.insert(0, builder.mul(steps[0], length, flags=["nsw"]))
    return steps[: len(shape)]


def _shaped(builder: Builder, x: Window, *shape: Register) -> Window:
    steps = row_major(builder, list(shape))
    if CHECKS_BOUNDS:
        require(builder, builder.icmp_unsigned("<=", builder.mul(steps[0], shape[0]), x.shape[0]))
    return Window(x.start, shape, steps)


@compiled_as(_shaped, lambda x, *shape: x.copy(ndim=len(shape)))
def shaped(x: Array, *shape: int) -> Array:
    """The start of a dense vector, as an array of some shape."""
    return x[: math.prod(shape)].reshape(shape)


def _spaced(builder: Builder, x: Window, shape: Register, steps: Register) -> Window:
    return Window(x.start, fields_of(builder, shape), fields_of(builder, steps))


@compiled_as(_spaced, lambda x, shape, steps: x.copy(ndim=len(shape)))
def spaced(x: Array, shape: tuple[int, ...], steps: tuple[int, ...]) -> Array:
    """A view from x's first element on, with so many elements between neighbours on each axis."""
    return np.lib.stride_tricks.as_strided(x, shape, [step * x.itemsize for step in steps])


def _disguised(builder: Builder, x: Window) -> Window:
    if on_gpu(builder):
        return x
    kind = ir.FunctionType(x.start.type, [x.start.type])
    return Window(builder.asm(kind, "", "=r,0", [x.start], False), x.shape, x.steps)


@compiled_as(_disguised, lambda x: x)
def disguised(x: Array) -> Array:
    """The same array, which LLVM takes for another.

    It would turn `x[i] = y if test else x[i]` into a masked store, which is slow on AMD's cores.
    """
    return x


# These mark all the loops of the function that calls them. The CPU's compiler reads the marks.


def _mark(name: str) -> Callable[[Callable[[], None]], Callable[[], None]]:
    return compiled_as(lambda builder: setattr(builder.function, name, True))


@_mark("interleaves")
def interleave() -> None:
    """A hint: work on four vectors at once, to hide a long formula's latency."""


@_mark("independent")
def independent() -> None:
    """A promise: no turn of an inner loop touches what another writes, so it may be vectorised."""


@_mark("unrolls")
def unroll() -> None:
    """A hint: the loops' lengths are constants, so write out every turn."""

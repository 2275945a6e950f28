"""The form that every CUDA kernel takes, and the instructions that its steps are written with.

A kernel is a list of items, which blocks take in turn, and a number of steps for each item with a
barrier between them. All that differs between kernels is one plain function,

    step(p, thread, item, number, shared, kept)

where `p` points to the integer parameters and `shared` is the address of the block's shared memory.
Across a barrier, a thread holds only the values that `kept` points to. So the same function can be
compiled for the GPU, where those are registers, or, for the simulator, for the CPU.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from minitensor.backends.layout import Loop
from minitensor.core.spec import Spec
from minitensor.machinery.instructions import (
    I8,
    I32,
    I64,
    Builder,
    Instruction,
    Pointer,
    Register,
    at,
    call_named,
    compare_and_swap,
    instruction,
    on_gpu,
    quotient,
    words,
)

# The parameters that every kernel has. Its own follow.
ITEMS, STEPS, BARRIERS, THREADS, FAULTS, OWN = range(6)
# The device's record of the first bad value, in words. UNFINISHED counts threads that raised.
KIND, VALUE, LIMIT, UNFINISHED, FAULT_WORDS = range(5)
BAD_INDEX, BAD_UNSIGNED_INDEX, BAD_TARGET, BAD_LABEL, BAD_ID = range(1, 6)

BLOCK: int = 256  # the threads in a block on a GPU
NARROW: int = 2**30  # below this, a sum of two indices fits 32 bits

_SIXTEEN_BYTES = ir.VectorType(I32, 4)


class Program(NamedTuple):
    """A kernel's code."""

    name: str
    step: Callable[[Pointer, int, int, int, int, Pointer], object]
    parameters: int  # how many it has of its own
    shared_bytes: int = 0
    # Examples, all of one type, of what a thread keeps. With any, a block always has BLOCK threads.
    kept: tuple[Any, ...] = ()


class Work(NamedTuple):
    """How a launch divides its work."""

    items: int
    steps: int = 1
    barriers: bool = False


def report(p: Pointer, kind: int, value: int, limit: int) -> None:
    """In a kernel: note a bad value for the next synchronisation, unless one is noted already."""
    if compare_and_swap(p[FAULTS] + 8 * KIND, 0, kind):
        words(p[FAULTS])[VALUE], words(p[FAULTS])[LIMIT] = value, limit


def each_element(name: str, parameters: int, element: Callable[[Pointer, int], None]) -> Program:
    """A grid-stride loop of `element(p, i)`. Its first parameter is the number of elements."""

    def step(p: Pointer, thread: int, item: int, number: int, shared: int, kept: Pointer) -> None:
        i = item * p[THREADS] + thread
        while i < p[OWN]:  # a range would first divide, to find its length
            element(p, i)
            i += p[ITEMS] * p[THREADS]

    return Program(name, step, parameters)


def index_type(*sizes: int) -> Any:
    """The type for indices up to these. A GPU works 64-bit integers out from 32-bit ones."""
    return np.int32 if max(sizes) < NARROW else np.int64


def as_word(number: float, kind: Any) -> int:
    """A float as the parameter from which `from_words` makes one of a NumPy type."""
    with np.errstate(over="ignore"):
        return int.from_bytes(kind(number).tobytes(), "little", signed=True)


def steps_of(x: Spec) -> list[int]:
    """An array's strides, in elements."""
    return [step // x.dtype.itemsize for step in x.strides]


def padded(loops: Sequence[Loop], arrays: int) -> list[Loop]:
    """The loops, brought up to 1, 2, 4, 8... so that few kernels serve all shapes."""
    rank = 1 << max(len(loops) - 1, 0).bit_length()
    return [Loop(1, (0,) * arrays)] * (rank - len(loops)) + list(loops)


def table(loops: Sequence[Loop]) -> list[int]:
    """The loops' lengths, then each array's steps, in the form that `offset` reads."""
    steps = zip(*[loop.steps for loop in loops], strict=True)
    return [loop.length for loop in loops] + [step for row in steps for step in row]


def offset(p: Pointer, start: int, rank: int, array: int, index: int) -> int:
    """In a kernel: where the index-th step of the loops in the table at p[start] leads an array."""
    steps = start + (1 + array) * rank
    total: int = 0
    for back in range(1, rank):
        rest = quotient(index, p[start + rank - back])
        total += (index - rest * p[start + rank - back]) * p[steps + rank - back]
        index = rest
    last: int = p[steps]
    return total + index * last


@instruction("like")
def divided(builder: Builder, a: Register, b: Register, example: Register) -> Register:
    """`quotient`, of numbers that fit the example's type."""
    return builder.udiv(builder.trunc(a, example.type), builder.trunc(b, example.type))


def _slot(builder: Builder, kind: Any) -> Register:
    with builder.goto_entry_block():
        builder.position_at_start(builder.block)
        slot = builder.alloca(kind)
    slot.align = 16
    return slot


@instruction("pointer")
def registers(builder: Builder, example: Register) -> Register:
    """Room for sixteen bytes of values of the example's type."""
    return builder.bitcast(_slot(builder, _SIXTEEN_BYTES), example.type.as_pointer())


@instruction("pointer")
def within(builder: Builder, shared: Register, start: Register, example: Register) -> Register:
    """`pointer(shared + start, example)`, in a form that the compiler knows for shared memory."""
    return builder.bitcast(builder.gep(at(builder, shared, I8), [start]), example.type.as_pointer())


@instruction("pointer")
def mutable(builder: Builder, values: Register, example: Register) -> Register:
    """A copy of a tuple of the example's type. It is in registers if every index is a constant."""
    slot = _slot(builder, values.type)
    builder.store(values, slot)
    return builder.bitcast(slot, example.type.as_pointer())


@instruction()
def copy_sixteen_bytes(
    builder: Builder, target: Register, i: Register, source: Register, j: Register
) -> None:
    """From source[j] to target[i], which are both aligned, in one access."""
    to, start = (
        builder.bitcast(builder.gep(base, [index]), _SIXTEEN_BYTES.as_pointer())
        for base, index in ((target, i), (source, j))
    )
    builder.store(builder.load(start, align=16), to, align=16)


@instruction("like")
def from_words(builder: Builder, low: Register, high: Register, example: Register) -> Register:
    """A value of the example's type that was passed as parameters."""
    slot = builder.bitcast(_slot(builder, _SIXTEEN_BYTES), I64.as_pointer())
    builder.store(low, slot)
    builder.store(high, builder.gep(slot, [I32(1)]))
    return builder.load(builder.bitcast(slot, example.type.as_pointer()))


def wide_access(size: int, *, stores: bool) -> Instruction:
    """`access(registers, address)`: one aligned load or store of up to sixteen bytes."""

    def emit(builder: Builder, values: Register, address: Register) -> None:
        unit = ir.VectorType(I32, size // 4) if size > 4 else ir.IntType(8 * size)
        near = builder.bitcast(values, unit.as_pointer())
        far = builder.inttoptr(address, unit.as_pointer(1 if on_gpu(builder) else 0))
        source, target = (near, far) if stores else (far, near)
        builder.store(builder.load(source, align=size), target, align=size)

    return Instruction(emit, "void")


@instruction("like")
def add_atomically(builder: Builder, address: Register, value: Register) -> Register:
    """Add to the number, or to each part of the complex number, at an address."""
    parts: list[Any] = [value]
    if isinstance(value.type, ir.BaseStructType):
        parts = [builder.extract_value(value, i) for i in range(2)]
    for i, part in enumerate(parts):
        place = builder.gep(at(builder, address, part.type), [I32(i)])
        if isinstance(part.type, ir.IntType):
            builder.atomic_rmw("add", place, part, "monotonic")
        elif on_gpu(builder):
            kind = part.type.intrinsic_name
            call_named(
                builder, f"llvm.nvvm.atomic.load.add.{kind}.p0{kind}", part.type, place, part
            )
        else:
            builder.atomic_rmw("fadd", place, part, "monotonic")
    return value


@instruction()
def raise_atomically(builder: Builder, address: Register, value: Register) -> None:
    """Make the word at an address at least `value`."""
    builder.atomic_rmw("max", at(builder, address), value, "monotonic")

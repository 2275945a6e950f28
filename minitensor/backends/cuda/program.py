"""The form that every CUDA kernel takes, and the instructions that its steps are written with.

A kernel is a list of items, which blocks take in turn, and a number of steps for each item with a
barrier between them. All that differs between kernels is one plain function,

    step(p, thread, item, number, shared)

where `p` points to the integer parameters and `shared` is the address of the block's shared memory.
A step keeps nothing in registers across a barrier. So the same function can be compiled for the GPU
or, for the simulator, for the CPU.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from minitensor.backends.instructions import (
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
from minitensor.backends.layout import Loop

# The parameters that every kernel has. Its own follow.
ITEMS, STEPS, BARRIERS, THREADS, FAULTS, OWN = range(6)
# The device's record of the first bad value, in words. UNFINISHED counts threads that raised.
KIND, VALUE, LIMIT, UNFINISHED, FAULT_WORDS = range(5)
BAD_INDEX, BAD_UNSIGNED_INDEX, BAD_LABEL = 1, 2, 3


class Program(NamedTuple):
    """A kernel's code."""

    name: str
    step: Callable[[Pointer, int, int, int, int], object]
    parameters: int  # how many it has of its own
    shared_bytes: int = 0


class Work(NamedTuple):
    """How a launch divides its work."""

    items: int
    steps: int = 1
    barriers: bool = False


def report(p: Pointer, kind: int, value: int, limit: int) -> None:
    """In a kernel: note a bad value for the next synchronisation, unless one is noted already."""
    if compare_and_swap(p[FAULTS] + 8 * KIND, 0, kind):
        words(p[FAULTS])[VALUE], words(p[FAULTS])[LIMIT] = value, limit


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


def _sixteen_bytes(builder: Builder) -> Register:
    with builder.goto_entry_block():
        builder.position_at_start(builder.block)
        slot = builder.alloca(ir.VectorType(I32, 4))
    slot.align = 16
    return slot


@instruction("pointer")
def registers(builder: Builder, example: Register) -> Register:
    """Room for sixteen bytes of values of the example's type."""
    return builder.bitcast(_sixteen_bytes(builder), example.type.as_pointer())


@instruction("like")
def from_words(builder: Builder, low: Register, high: Register, example: Register) -> Register:
    """A value of the example's type that was passed as parameters."""
    slot = builder.bitcast(_sixteen_bytes(builder), I64.as_pointer())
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

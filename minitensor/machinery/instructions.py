"""Instructions: what Python cannot say, such as atomics and calls through addresses.

Each is a few lines of LLVM IR. Those here are the machinery's own; kernels use `intrinsics`.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from llvmlite import ir

from minitensor.machinery.formulas import Opaque

Builder: TypeAlias = Any
Register: TypeAlias = Any

_Code: TypeAlias = Callable[..., Any]
_Function = TypeVar("_Function", bound=_Code)

I8: Any = ir.IntType(8)
I32: Any = ir.IntType(32)
I64: Any = ir.IntType(64)
ENDLESS: int = (1 << 63) - 1  # the end of a slice that has none
# Numba's own switch. It is part of every cache key, and makes our kernels check each index too.
CHECKS_BOUNDS: bool = os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


class Window(NamedTuple):
    """An array, as an instruction takes and gives it. Steps are in elements."""

    start: Register  # a pointer; or, in a result, an address
    shape: Sequence[Register]
    steps: Sequence[Register]
    element: Any = None  # in an argument, Numba's type for the elements


class Access(enum.Flag):
    """How a kernel may index an array. Users' kernels get more care than ours."""

    DIRECT = 0  # no negative indices, and no checks
    AS_NUMPY = enum.auto()
    CHECKED = enum.auto()
    READ_ONLY = enum.auto()


class ArrayType(NamedTuple):
    """The type of an array that an instruction gives."""

    element: Any  # a NumPy scalar type, or a TupleType of them
    ndim: int
    access: Access = Access.DIRECT


class TupleType(NamedTuple):
    kind: type  # `tuple`, or a named one
    fields: tuple[Any, ...]


class Instruction(Opaque):
    """A function for kernels to call, written as `emit(builder, *arguments)`.

    Integers arrive as 64 bits, and arrays as Windows. `returns` names one of Numba's types, or is
    one of: "widest", the widest argument's type, to which all are cast; "bits", an integer as wide
    as the argument; "like", the last argument's type; "words", a pointer to int64. Or it is a
    function of the arguments' types. `meaning` does the same in Python.
    """

    def __init__(self, emit: _Code, returns: str | _Code, meaning: _Code | None = None) -> None:
        self.emit, self.returns, self.meaning = emit, returns, meaning

    def __call__(self, *arguments: Any) -> Any:
        if self.meaning is None:
            raise RuntimeError("this instruction runs only inside a compiled kernel")
        return self.meaning(*arguments)

    def fingerprint(self) -> str:
        closure = [cell.cell_contents for cell in self.emit.__closure__ or ()]
        source = _digest(self.emit.__code__.co_filename)
        return f"{self.emit.__qualname__}:{self.emit.__code__.co_firstlineno}{closure}{source}"


@functools.cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def instruction(returns: str | _Code = "void") -> Callable[[_Code], Instruction]:
    """Make an instruction of a function that emits it."""
    return lambda emit: Instruction(emit, returns)


def compiled_as(emit: _Code, returns: str | _Code = "void") -> Callable[[_Function], _Function]:
    """Have the decorated function run as it is written in Python, and compile as `emit` says."""
    return lambda meaning: cast("Any", Instruction(emit, returns, meaning))


def fields_of(builder: Builder, group: Register) -> list[Register]:
    """The items of a tuple of numbers."""
    return [builder.extract_value(group, i) for i in range(len(group.type.elements))]


def is_constant(value: Register, number: int) -> bool:
    """Whether a value is known, as it is emitted, to be that integer."""
    known = getattr(value, "constant", None)
    return type(known) is int and known == number


def require(builder: Builder, condition: Register) -> None:
    """Unless the condition holds, leave the kernel as an exception would."""
    with builder.if_then(builder.not_(condition), likely=False):
        builder.ret(I32(-1))


@contextlib.contextmanager
def counting(builder: Builder, count: Register) -> Iterator[Register]:
    """What is emitted in this block runs for each number from 0 up to a count."""
    before, (test, body, after) = builder.block, (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    i = builder.phi(I64)
    builder.cbranch(builder.icmp_signed("<", i, count), body, after)
    builder.position_at_end(body)
    yield i
    i.add_incoming(I64(0), before)
    i.add_incoming(builder.add(i, I64(1), flags=["nsw"]), builder.block)
    builder.branch(test)
    builder.position_at_end(after)


def stack_slot(builder: Builder, kind: Any, alignment: int = 16) -> Register:
    """A local variable. If every index into it is a constant, LLVM keeps it in registers."""
    with builder.goto_entry_block():
        builder.position_at_start(builder.block)
        slot = builder.alloca(kind)
    slot.align = alignment
    return slot


def call_named(builder: Builder, name: str, result: Any, *arguments: Register) -> Register:
    """Call an LLVM intrinsic, or a function that the process already has."""
    function = builder.module.globals.get(name)
    if function is None:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = ir.Function(builder.module, signature, name)
    return builder.call(function, arguments)


def on_gpu(builder: Builder) -> bool:
    return bool(builder.module.triple.startswith("nvptx"))


def at(builder: Builder, address: Register, pointee: Any = I64) -> Register:
    return builder.inttoptr(address, pointee.as_pointer())


def word_at(builder: Builder, address: Register, index: Register) -> Register:
    return builder.load(builder.gep(at(builder, address), [index]))


@instruction("words")
def words(builder: Builder, address: Register) -> Register:
    """A pointer to 64-bit integers."""
    return at(builder, address)


@instruction("widest")
def fused_muladd(builder: Builder, a: Register, b: Register, c: Register) -> Register:
    name = "fma" if on_gpu(builder) else "fmuladd"
    return call_named(builder, f"llvm.{name}.{a.type.intrinsic_name}", a.type, a, b, c)


@instruction("widest")
def exact_muladd(builder: Builder, a: Register, b: Register, c: Register) -> Register:
    return call_named(builder, f"llvm.fma.{a.type.intrinsic_name}", a.type, a, b, c)


@instruction(lambda x, coefficients: max(x, coefficients.dtype, key=lambda kind: kind.bitwidth))
def horner(builder: Builder, x: Register, coefficients: Register) -> Register:
    """Written out: LLVM would not unroll a long one, and so not vectorise the loop around it."""
    values = [x, *fields_of(builder, coefficients)]
    if x.type != values[1].type:
        values = [builder.fpext(value, ir.DoubleType()) for value in values]
    x, total, *rest = values
    for coefficient in rest:
        total = fused_muladd.emit(builder, total, x, coefficient)
    return total


@instruction("bits")
def bits_of(builder: Builder, x: Register) -> Register:
    return builder.bitcast(x, I32 if isinstance(x.type, ir.FloatType) else I64)


@instruction("float32")
def float32_from_bits(builder: Builder, bits: Register) -> Register:
    return builder.bitcast(builder.trunc(bits, I32), ir.FloatType())


@instruction("float64")
def float64_from_bits(builder: Builder, bits: Register) -> Register:
    return builder.bitcast(bits, ir.DoubleType())


@instruction("widest")
def add_in_any_order(builder: Builder, total: Register, x: Register) -> Register:
    """A float sum that LLVM may regroup, and so vectorise."""
    return builder.fadd(total, x, flags=() if on_gpu(builder) else ("reassoc",))


@instruction("widest")
def multiply_in_any_order(builder: Builder, product: Register, x: Register) -> Register:
    return builder.fmul(product, x, flags=() if on_gpu(builder) else ("reassoc",))


def extreme(name: str, comparison: str) -> Instruction:
    """LLVM's "maximum" or "minimum", which NVIDIA's compiler lacks."""

    def emit(builder: Builder, a: Register, b: Register) -> Register:
        if not on_gpu(builder):
            return call_named(builder, f"llvm.{name}.{a.type.intrinsic_name}", a.type, a, b)
        beats, is_nan = builder.fcmp_ordered(comparison, b, a), builder.fcmp_unordered("!=", b, b)
        return builder.select(builder.or_(beats, is_nan), b, a)

    return Instruction(emit, "widest")


@instruction("int64")
def atomic_load(builder: Builder, address: Register) -> Register:
    return builder.load_atomic(at(builder, address), "seq_cst", 8)


@instruction("int64")
def atomic_swap(builder: Builder, address: Register, value: Register) -> Register:
    return builder.atomic_rmw("xchg", at(builder, address), value, "seq_cst")


@instruction("int64")
def atomic_add(builder: Builder, address: Register, value: Register) -> Register:
    return builder.atomic_rmw("add", at(builder, address), value, "seq_cst")


@instruction("boolean")
def compare_and_swap(builder: Builder, address: Register, old: Register, new: Register) -> Register:
    pair = builder.cmpxchg(at(builder, address), old, new, "seq_cst", "seq_cst")
    return builder.extract_value(pair, 1)


@instruction()
def relax(builder: Builder) -> None:
    """Tell the processor that this is a spin loop."""
    if builder.module.triple.startswith("x86_64"):
        call_named(builder, "llvm.x86.sse2.pause", ir.VoidType())
    elif builder.module.triple.startswith(("aarch64", "arm64")):
        call_named(builder, "llvm.aarch64.hint", ir.VoidType(), I32(1))


@instruction("int64")
def call(builder: Builder, address: Register, *arguments: Register) -> Register:
    """Call the native function at an address."""
    return builder.call(
        at(builder, address, ir.FunctionType(I64, [I64] * len(arguments))), arguments
    )


def c_function(name: str) -> Instruction:
    """A function of Python's C API or the C library that takes and returns words."""
    return Instruction(
        lambda builder, *arguments: call_named(builder, name, I64, *arguments), "int64"
    )

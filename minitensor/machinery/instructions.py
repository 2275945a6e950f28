"""What kernels need and Python cannot say: pointers, atomics, and calls through addresses.

Each is a few lines of LLVM IR. Kernels are otherwise plain Python, and import no Numba.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from llvmlite import ir

from minitensor.machinery.formulas import Opaque

# `p[i]` reads or writes the i-th value from an address. Nothing checks the bounds.
Pointer: TypeAlias = Any
Builder: TypeAlias = Any
Register: TypeAlias = Any

I8: Any = ir.IntType(8)
I32: Any = ir.IntType(32)
I64: Any = ir.IntType(64)


class Instruction(Opaque):
    """A function for kernels to call, written as `emit(builder, *arguments)`.

    Integer arguments arrive as 64 bits. `returns` names one of Numba's types, or is one of:
    "widest", the widest argument's type, to which all are cast; "bits", an integer as wide as the
    argument; "like", the last argument's type; "pointer", a pointer to that; "words", one to int64.
    """

    emit: Callable[..., Register]
    returns: str

    def __init__(self, emit: Callable[..., Register], returns: str) -> None:
        self.emit, self.returns = emit, returns

    def __call__(self, *arguments: Any) -> Any:
        raise RuntimeError("an instruction runs only inside a compiled kernel")

    def fingerprint(self) -> str:
        closure = [cell.cell_contents for cell in self.emit.__closure__ or ()]
        return f"{self.emit.__qualname__}{closure}{_digest(self.emit.__code__.co_filename)}"


@functools.cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def instruction(returns: str = "void") -> Callable[[Callable[..., Register]], Instruction]:
    return lambda emit: Instruction(emit, returns)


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


@instruction("pointer")
def pointer(builder: Builder, address: Register, example: Register) -> Register:
    """A pointer to values of the example's type."""
    return at(builder, address, example.type)


@instruction("words")
def words(builder: Builder, address: Register) -> Register:
    """A pointer to 64-bit integers."""
    return at(builder, address)


@instruction("pointer")
def inside(
    builder: Builder, buffers: Register, buffer: Register, start: Register, example: Register
) -> Register:
    """A pointer `start` values into one of the arrays whose addresses are listed at `buffers`."""
    array = builder.load(builder.gep(at(builder, buffers), [buffer]))
    return builder.gep(at(builder, array, example.type), [start])


@instruction("like")
def read_like(builder: Builder, address: Register, example: Register) -> Register:
    """The value at an address that has the example's type, which may be a tuple's."""
    return builder.load(at(builder, address, example.type))


@instruction("widest")
def fused_muladd(builder: Builder, a: Register, b: Register, c: Register) -> Register:
    name = "fma" if on_gpu(builder) else "fmuladd"
    return call_named(builder, f"llvm.{name}.{a.type.intrinsic_name}", a.type, a, b, c)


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


def extreme(name: str, comparison: str) -> Instruction:
    """LLVM's "maximum" or "minimum", which NVIDIA's compiler lacks."""

    def emit(builder: Builder, a: Register, b: Register) -> Register:
        if not on_gpu(builder):
            return call_named(builder, f"llvm.{name}.{a.type.intrinsic_name}", a.type, a, b)
        beats, is_nan = builder.fcmp_ordered(comparison, b, a), builder.fcmp_unordered("!=", b, b)
        return builder.select(builder.or_(beats, is_nan), b, a)

    return Instruction(emit, "widest")


def describe_loop(branch: Any, *hints: tuple[Any, ...]) -> None:
    """Give LLVM some hints about the loop that a branch closes."""
    module = branch.module
    node = module.add_metadata([f"loop {len(module.metadata)}"])
    node.operands = node, *map(module.add_metadata, hints)  # it must begin with itself
    branch.set_metadata("llvm.loop", node)


# These two mark all the loops of the function that calls them; the CPU's compiler reads the marks.


@instruction()
def interleave(builder: Builder) -> None:
    """Work on four vectors at once, to hide a long formula's latency."""
    builder.function.interleaves = True


@instruction()
def independent(builder: Builder) -> None:
    """No turn of a loop touches what another writes, so pointers need no test for overlap."""
    builder.function.independent = True


@instruction("int64")
def quotient(builder: Builder, a: Register, b: Register) -> Register:
    """a // b for a >= 0 and b > 0, without the tests that Python's rules need."""
    return builder.udiv(a, b)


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

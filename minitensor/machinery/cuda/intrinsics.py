"""What a CUDA kernel may call besides formulas: barriers, shuffles, registers and atomics."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from llvmlite import ir

from minitensor.core.spec import Array
from minitensor.machinery import formulas
from minitensor.machinery import instructions as emitting
from minitensor.machinery.instructions import I8, I32, I64, Builder, Register, Window, compiled_as
from minitensor.machinery.intrinsics import index_type, moved, row_major
from minitensor.machinery.signatures import Dense
from minitensor.scalar_math import Scalar, by_type

BLOCK: int = 256  # threads, in each of our own kernels
WARP: int = 32

# The device's record of the first bad value. RAISED is set by a thread that meets an exception.
REPORTS, KIND, VALUE, LIMIT, RAISED, FAULT_WORDS = range(6)
BAD_INDEX, BAD_UNSIGNED_INDEX, BAD_TARGET, BAD_LABEL, BAD_ID = range(1, 6)
Faults: TypeAlias = Annotated[Dense, FAULT_WORDS]

WAIT: str = "_minitensor_wait"  # in `sys`, where machine code finds it: see `greenlets.wait`
# For each of `struct`'s letters, LLVM's type and PTX's kind of register.
_REGISTERS = {"i": (I32, "r"), "q": (I64, "l"), "f": (ir.FloatType(), "f")}
_REGISTERS["d"] = ir.DoubleType(), "d"


class Collective(emitting.Instruction):
    """An instruction that threads run together: a barrier, or a warp's shuffle or `mma`.

    `operands` and `results` have one of `struct`'s letters i, q, f and d for each register. With no
    GPU, a thread waits here for the others. `combine` then gets an array for each operand, with a
    value for each lane, and returns one for each result. With no `combine`, this is a barrier.
    """

    known: ClassVar[dict[int, Collective]] = {}
    wait: ClassVar[Callable[..., Any]]  # set while a simulated block runs

    def __init__(self, ptx: str, operands: str, results: str, combine: Any) -> None:
        self.ptx, self.operands, self.results, self.combine = ptx, operands, results, combine
        self.key = zlib.crc32(f"{ptx}{operands}:{results}".encode())
        self.known[self.key] = self
        kinds = tuple(np.dtype(letter).type for letter in results)
        returns = emitting.TupleType(tuple, kinds) if len(kinds) > 1 else kinds and kinds[0]
        super().__init__(self._emit, (lambda *_: returns) if kinds else "void", self._meaning)

    def fingerprint(self) -> str:
        return f"{super().fingerprint()}{self.ptx}{self.operands}:{self.results}"

    def _meaning(self, *operands: Any) -> Any:
        results = Collective.wait((self, operands))
        return results[0] if len(results) == 1 else results

    def _emit(self, builder: Builder, *given: Register) -> Any:
        pairs = zip(given, self.operands, strict=True)
        operands = [builder.trunc(x, I32) if letter == "i" else x for x, letter in pairs]
        kinds = [_REGISTERS[letter][0] for letter in self.results]
        emit = self._on_gpu if emitting.on_gpu(builder) else self._on_greenlets
        results = emit(builder, operands, kinds)
        return results[0] if len(results) == 1 else results

    def _on_gpu(self, builder: Builder, operands: list[Register], kinds: list[Any]) -> Any:
        if self.combine is None:  # by its name, so that NVVM moves no access across it
            return [emitting.call_named(builder, "llvm.nvvm.barrier0", ir.VoidType())]
        places = [f"={_REGISTERS[x][1]}" for x in self.results]
        places += [_REGISTERS[x][1] for x in self.operands]
        returns = ir.LiteralStructType(kinds) if len(kinds) > 1 else kinds[0]
        kind = ir.FunctionType(returns, [x.type for x in operands])
        found = builder.asm(kind, self.ptx, ",".join(places), operands, side_effect=True)
        found.attributes.add("convergent")
        return emitting.fields_of(builder, found) if len(kinds) > 1 else [found]

    def _on_greenlets(self, builder: Builder, operands: list[Register], kinds: list[Any]) -> Any:
        """Call WAIT with the key and the operands as bytes. It returns the results as bytes."""

        def python(name: str, *arguments: Register) -> Register:
            return emitting.call_named(builder, name, I64, *arguments)

        def stored(*fields: Register) -> Register:
            packed = ir.LiteralStructType([x.type for x in fields], packed=True)
            slot = emitting.stack_slot(builder, packed)
            for i, field in enumerate(fields):
                builder.store(field, builder.gep(slot, [I32(0), I32(i)]), align=1)
            return builder.ptrtoint(slot, I64)

        size = I64(struct.calcsize(f"=q{self.operands}"))
        message = python("PyBytes_FromStringAndSize", stored(I64(self.key), *operands), size)
        wait = python("PySys_GetObject", stored(*map(I8, f"{WAIT}\0".encode())))
        answer = python("PyObject_CallOneArg", wait, message)
        python("Py_DecRef", message)
        emitting.require(builder, builder.icmp_unsigned("!=", answer, I64(0)))
        data, packed = python("PyBytes_AsString", answer), ir.LiteralStructType(kinds, packed=True)
        found = builder.load(emitting.at(builder, data, packed), align=1)
        python("Py_DecRef", answer)
        return emitting.fields_of(builder, found)


def waits(kernel: Callable[..., object]) -> bool:
    """Whether a kernel's threads ever wait for one another."""
    return any(isinstance(x, Collective) for x in formulas.reached(kernel))


# Each thread waits until all of its block have come, and then sees all that they have written.
syncthreads: Callable[[], None] = Collective("bar.sync 0;", "", "", None)


def _shuffler(letter: str) -> Collective:
    ptx = "shfl.sync.idx.b32 $0, $1, $2, 31, -1;"
    if struct.calcsize(letter) == 8:
        halves = " ".join(f"shfl.sync.idx.b32 {x}, {x}, $2, 31, -1;" for x in "ab")
        ptx = f"{{ .reg .b32 a, b; mov.b64 {{a, b}}, $1; {halves} mov.b64 $0, {{a, b}}; }}"
    return Collective(ptx, f"{letter}i", letter, lambda values, lanes: [values[lanes % WARP]])


# `shuffle(value, lane)`: the value that the thread in a lane of this warp gives to the same call.
# Lanes count modulo 32, so a thread's number will do. An integer comes back as int64.
shuffle: by_type = by_type(float32=_shuffler("f"), float64=_shuffler("d"), integer=_shuffler("q"))


def _registers(builder: Builder, like: Window, *shape: Register) -> Window:
    room = ir.ArrayType(like.start.type.pointee, 16)
    slot = emitting.stack_slot(builder, room)
    builder.store(room(None), slot)
    return Window(slot, shape, row_major(builder, list(shape)))


@compiled_as(_registers, lambda like, *shape: emitting.ArrayType(like.dtype, len(shape)))
def registers(like: Array, *shape: int) -> Array:
    """A thread's own array of up to 16 zeros. It is in registers if its loops can be unrolled."""
    return np.zeros(shape, like.dtype)


def wide_copy(size: int) -> Callable[[Array, Array], None]:
    """`copy(target, source)`: the first `size` bytes, up to 16, of aligned vectors at once."""

    def emit(builder: Builder, target: Window, source: Window) -> None:
        unit = ir.VectorType(I32, size // 4) if size > 4 else ir.IntType(8 * size)
        to, start = (builder.bitcast(x.start, unit.as_pointer()) for x in (target, source))
        builder.store(builder.load(start, align=size), to, align=size)

    @compiled_as(emit)
    def copy(target: Array, source: Array) -> None:
        target[: size // source.itemsize] = source[: size // source.itemsize]

    return copy


def _listed(builder: Builder, index: Register) -> list[Register]:
    fields = [index] if isinstance(index.type, ir.IntType) else emitting.fields_of(builder, index)
    return [builder.sext(i, I64) for i in fields]


def _holds(builder: Builder, x: Window, index: Register) -> Register:
    inside = ir.IntType(1)(1)
    for pair in zip(_listed(builder, index), x.shape, strict=True):
        i, length = (builder.trunc(n, index_type.get()) for n in pair)
        inside = builder.and_(inside, builder.icmp_unsigned("<", i, length))
    return inside


@compiled_as(_holds, "boolean")
def holds(x: Array, index: Any) -> bool:
    """Whether an array has an element at an index. A negative one is outside it."""
    pairs = zip(index if isinstance(index, tuple) else (index,), x.shape, strict=True)
    return all(0 <= i < length for i, length in pairs)


def read_or_zero(x: Array, index: Any) -> Scalar:
    return x[index] if holds(x, index) else registers(x, 1)[0]


def _old_value(x: Any, index: Any, cell: Any) -> Any:
    if not x.mutable or x.ndim != getattr(index, "count", 1) or x.dtype.bitwidth < 32:
        raise TypeError("an atomic needs a writable array of 32 bits or more, and a whole index")
    return x.dtype


def _atomic(operation: str, combine: Any) -> Callable[[Array, Any, Scalar], Scalar]:
    def emit(builder: Builder, x: Window, index: Register, cell: Window) -> Register:
        emitting.require(builder, _holds(builder, x, index))
        place = moved(builder, x.start, _listed(builder, index), x.steps)
        is_complex = isinstance(place.type.pointee, ir.BaseStructType)
        for path in [[0, 0], [0, 1]] if is_complex else [[0]]:
            to, part = (builder.gep(p, [I32(i) for i in path]) for p in (place, cell.start))
            new = builder.load(part)
            if isinstance(new.type, ir.IntType):
                old = builder.atomic_rmw(operation, to, new, "monotonic")
            elif emitting.on_gpu(builder):
                kind = new.type.intrinsic_name
                name = f"llvm.nvvm.atomic.load.add.{kind}.p0{kind}"
                old = emitting.call_named(builder, name, new.type, to, new)
            else:
                old = builder.atomic_rmw("fadd", to, new, "monotonic")
            builder.store(old, part)
        return builder.load(cell.start)

    @compiled_as(emit, _old_value)
    def exchange(x: Array, index: Any, cell: Array) -> Scalar:
        if not holds(x, index):
            raise IndexError(f"index {index} is out of bounds for an array of shape {x.shape}")
        old, x[index] = x[index], combine(x[index], cell[0])
        return old

    def atomic(x: Array, index: Any, value: Scalar) -> Scalar:
        cell = registers(x, 1)
        cell[0] = value  # which casts it
        return exchange(x, index, cell)

    return atomic


# `atomic_add(x, index, value)` is `x[index] += value` as one step, and returns what was there.
atomic_add: Callable[[Array, Any, Scalar], Scalar] = _atomic("add", np.add)
atomic_max: Callable[[Array, Any, Scalar], Scalar] = _atomic("max", max)  # of signed integers


def report(faults: Array, kind: int, value: int, limit: int) -> None:
    """Note a bad value for the next synchronisation, unless one is noted already."""
    if atomic_add(faults, REPORTS, 1) == 0:
        faults[KIND], faults[VALUE], faults[LIMIT] = kind, value, limit

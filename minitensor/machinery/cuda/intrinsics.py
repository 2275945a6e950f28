"""What a CUDA kernel may call besides formulas: barriers, shuffles, registers and atomics."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from llvmlite import ir

from minitensor.core.spec import Array
from minitensor.machinery import formulas
from minitensor.machinery import instructions as emitting
from minitensor.machinery.instructions import I8, I32, I64, Builder, Register, Window, compiled_as
from minitensor.machinery.intrinsics import index_type, moved, row_major
from minitensor.machinery.signatures import Dense
from minitensor.scalar_math import Scalar

BLOCK: int = 256  # threads, in each of our own kernels
WARP: int = 32

# The device's record of the first bad value. RAISED is set by a thread that meets an exception.
REPORTS, KIND, VALUE, LIMIT, RAISED, FAULT_WORDS = range(6)
BAD_INDEX, BAD_UNSIGNED_INDEX, BAD_TARGET, BAD_LABEL, BAD_ID = range(1, 6)
Faults: TypeAlias = Annotated[Dense, FAULT_WORDS]

WAIT: str = "_minitensor_wait"  # in `sys`, where machine code finds it: see `greenlets.wait`
# For each of `struct`'s letters, LLVM's type and PTX's kind of register.
_REGISTERS = {"i": (I32, "r"), "q": (I64, "l"), "f": (ir.FloatType(), "f")}
_REGISTERS |= {"d": (ir.DoubleType(), "d"), "s": (I32, "r"), "g": (I64, "l")}


class Collective(emitting.Instruction):
    """An instruction that threads run together: a barrier, or a warp's shuffle or `mma`.

    `operands` and `results` have one of `struct`'s letters i, q, f and d for each register. An
    operand may also be an array in shared memory, s, or in global memory, g, which stands for its
    address. With no GPU, a thread waits here for the others. `combine` then gets an array for each
    operand, with a value for each lane, and returns one for each result. With no `combine`, this is
    a barrier.
    """

    known: ClassVar[dict[int, Collective]] = {}
    wait: ClassVar[Callable[..., Any]]  # set while a simulated block runs

    def __init__(self, ptx: str, operands: str, results: str, combine: Any) -> None:
        self.ptx, self.operands, self.results, self.combine = ptx, operands, results, combine
        self.numbers = operands.replace("s", "q").replace("g", "q")  # what `combine` gets
        self.key = zlib.crc32(f"{ptx}{operands}:{results}".encode())
        self.known[self.key] = self
        kinds = tuple(np.dtype(letter).type for letter in results)
        returns = emitting.TupleType(tuple, kinds) if len(kinds) > 1 else kinds and kinds[0]
        super().__init__(self._emit, (lambda *_: returns) if kinds else "void", self._meaning)

    def fingerprint(self) -> str:
        return f"{super().fingerprint()}{self.ptx}{self.operands}:{self.results}"

    def _meaning(self, *given: Any) -> Any:
        pairs = zip(given, self.operands, strict=True)
        results = Collective.wait((self, [address(x) if y in "sg" else x for x, y in pairs]))
        return results[0] if len(results) == 1 else results

    def _emit(self, builder: Builder, *given: Register) -> Any:
        operands = [_operand(builder, *pair) for pair in zip(given, self.operands, strict=True)]
        kinds = [_REGISTERS[letter][0] for letter in self.results]
        emit = self._on_gpu if emitting.on_gpu(builder) else self._on_greenlets
        results = emit(builder, operands, kinds)
        return results[0] if len(results) == 1 else results

    def _on_gpu(self, builder: Builder, operands: list[Register], kinds: list[Any]) -> Any:
        if self.combine is None:  # by its name, so that NVVM moves no access across it
            return [emitting.call_named(builder, "llvm.nvvm.barrier0", ir.VoidType())]
        places = [f"={_REGISTERS[x][1]}" for x in self.results]
        places += [_REGISTERS[x][1] for x in self.operands]
        places += ["~{memory}"] * (self.numbers != self.operands or not kinds)
        returns = ir.LiteralStructType(kinds) if len(kinds) > 1 else [*kinds, ir.VoidType()][0]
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

        size = I64(struct.calcsize(f"=q{self.numbers}"))
        message = python("PyBytes_FromStringAndSize", stored(I64(self.key), *operands), size)
        wait = python("PySys_GetObject", stored(*map(I8, f"{WAIT}\0".encode())))
        answer = python("PyObject_CallOneArg", wait, message)
        python("Py_DecRef", message)
        emitting.require(builder, builder.icmp_unsigned("!=", answer, I64(0)))
        data, packed = python("PyBytes_AsString", answer), ir.LiteralStructType(kinds, packed=True)
        found = builder.load(emitting.at(builder, data, packed), align=1)
        python("Py_DecRef", answer)
        return emitting.fields_of(builder, found)


def _operand(builder: Builder, x: Any, letter: str) -> Register:
    if letter not in "sg":
        return builder.trunc(x, I32) if letter == "i" else x
    if not emitting.on_gpu(builder):
        return builder.ptrtoint(x.start, I64)
    start = builder.bitcast(x.start, I8.as_pointer())
    start = builder.addrspacecast(start, I8.as_pointer(3 if letter == "s" else 1))
    return builder.ptrtoint(start, _REGISTERS[letter][0])


def waits(kernel: Callable[..., object]) -> bool:
    """Whether a kernel's threads ever wait for one another."""
    return any(isinstance(x, Collective) for x in formulas.reached(kernel))


# Each thread waits until all of its block have come, and then sees all that they have written.
syncthreads: Callable[[], None] = Collective("bar.sync 0;", "", "", None)


def _from_lanes(lanes: Array, *values: Array) -> list[Array]:
    return [x[lanes % WARP] for x in values]


def _shuffle_of(words: int) -> Collective:
    each = [f"shfl.sync.idx.b32 ${i}, ${words + 1 + i}, ${words}, 31, -1;" for i in range(words)]
    return Collective(" ".join(each), "i" * (words + 1), "i" * words, _from_lanes)


_SHUFFLES = {words: _shuffle_of(words) for words in range(1, 17)}


def _bits_like(number: Any) -> Any:
    return {ir.FloatType: I32, ir.DoubleType: I64}.get(type(number), number)


def _words_of(builder: Builder, value: Register) -> list[Register]:
    """A number, or a tuple of them, in registers of 32 bits."""
    if isinstance(value.type, ir.Aggregate):
        return [y for x in emitting.fields_of(builder, value) for y in _words_of(builder, x)]
    bits = builder.bitcast(value, _bits_like(value.type))
    if bits.type != I64:
        return [builder.zext(bits, I32)]
    return [builder.trunc(x, I32) for x in (bits, builder.lshr(bits, I64(32)))]


def _from_words(builder: Builder, kind: Any, words: Iterator[Register]) -> Register:
    if isinstance(kind, ir.Aggregate):
        value = kind(None)
        for i, field in enumerate(kind.elements):
            value = builder.insert_value(value, _from_words(builder, field, words), i)
        return value
    if _bits_like(kind) != I64:
        return builder.bitcast(builder.trunc(next(words), _bits_like(kind)), kind)
    low, high = (builder.zext(next(words), I64) for _ in range(2))
    return builder.bitcast(builder.or_(low, builder.shl(high, I64(32))), kind)


class _Shuffle(Collective):
    """Of a value of any type: compiled, as words; and in Python, as the object that it is."""

    def __init__(self) -> None:
        super().__init__("shfl", "iO", "O", _from_lanes)
        self.returns = "like"

    def _emit(self, builder: Builder, *given: Register) -> Any:
        lane, value = given
        words = _words_of(builder, value)
        found = _SHUFFLES[len(words)].emit(builder, lane, *words)
        return _from_words(builder, value.type, iter(found if len(words) > 1 else [found]))


_shuffle = _Shuffle()


def shuffle(value: Scalar, lane: int) -> Scalar:
    """The number, or the tuple, that the thread in a lane of this warp gives to the same call.

    Lanes count modulo 32, so a thread's number will do.
    """
    return _shuffle(lane, value)


def registers_for(most: int) -> Callable[..., Array]:
    """`registers(like, *shape)`: a thread's own array of zeros, with at most so many elements.

    It is in registers if the loops over it can be unrolled.
    """

    def emit(builder: Builder, like: Window, *shape: Register) -> Window:
        room = ir.ArrayType(like.start.type.pointee, most)
        slot = emitting.stack_slot(builder, room)
        builder.store(room(None), slot)
        return Window(slot, shape, row_major(builder, list(shape)))

    @compiled_as(emit, lambda like, *shape: emitting.ArrayType(like.dtype, len(shape)))
    def registers(like: Array, *shape: int) -> Array:
        return np.zeros(shape, like.dtype)

    return registers


registers: Callable[..., Array] = registers_for(16)


@compiled_as(lambda builder, x: builder.ptrtoint(x.start, I64), "int64")
def address(x: Array) -> int:
    """Where an array begins, to tell whether it is aligned."""
    return int(x.ctypes.data)


def wide_copy(size: int, own: str = "") -> Callable[[Array, Array], None]:
    """`copy(target, source)`: the first `size` bytes, up to 16, of aligned vectors at once.

    `own` says if the "target" or the "source" is in registers. Narrow elements need that to stay.
    """

    def emit(builder: Builder, target: Window, source: Window) -> None:
        unit = ir.VectorType(I32, size // 4) if size > 4 else ir.IntType(8 * size)
        to, start = (builder.bitcast(x.start, unit.as_pointer()) for x in (target, source))
        # LLVM can split a word among narrower registers, but not a vector of words.
        by_words = own if size > 4 and getattr(source.element, "bitwidth", 32) < 32 else ""
        value = unit(None) if by_words == "source" else builder.load(start, align=size)
        for i in map(I32, range(size // 4) if by_words else ()):
            words = builder.bitcast(to if own == "target" else start, I32.as_pointer())
            if own == "source":
                value = builder.insert_element(value, builder.load(builder.gep(words, [i])), i)
            else:
                builder.store(builder.extract_element(value, i), builder.gep(words, [i]))
        if by_words != "target":
            builder.store(value, to, align=size)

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


def _claim(builder: Builder, x: Window, index: Register, value: Register) -> Register:
    place = moved(builder, x.start, [index], x.steps)
    return builder.extract_value(builder.cmpxchg(place, I64(0), value, "monotonic"), 0)


@compiled_as(_claim, "int64")
def atomic_claim(x: Array, index: int, value: int) -> int:
    """As one step, put a value in an int64 vector if 0 is there. Returns what was there."""
    old = int(x[index])
    x[index] = old or value
    return old


def report(faults: Array, kind: int, value: int, limit: int) -> None:
    """Note a bad value for the next synchronisation, unless one is noted already."""
    if faults[REPORTS] == 0 and atomic_add(faults, REPORTS, 1) == 0:  # most threads need no atomic
        faults[KIND], faults[VALUE], faults[LIMIT] = kind, value, limit

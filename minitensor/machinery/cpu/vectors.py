"""The few vector instructions that CPU kernels use by name. LLVM vectorises all else itself.

Each works on the first values of dense vectors: as many as fill one of the processor's registers.

Numba has no half precision, so to these instructions uint16 is bfloat16, int16 is float16, and
32-bit integers are pairs of bfloat16. Where one meets float32, it is converted on the way.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir

from minitensor.core import dtypes
from minitensor.core.spec import Array
from minitensor.machinery.cpu.pairs import holds_pairs
from minitensor.machinery.cpu.target import host
from minitensor.machinery.instructions import (
    CHECKS_BOUNDS,
    I8,
    I32,
    I64,
    Builder,
    Register,
    TupleType,
    Window,
    call_named,
    compiled_as,
    counting,
    require,
    stack_slot,
)
from minitensor.machinery.intrinsics import moved
from minitensor.scalar_math import Scalar

_MOST = 8, 4  # rows and vectors that `registers` has room for
_I16: Any = ir.IntType(16)
_F32: Any = ir.FloatType()


def _size(x: Window) -> int:
    return int(x.element.bitwidth // 8)


def _vector(x: Window, count: int = 0) -> Any:
    return ir.VectorType(x.start.type.pointee, count or host().vector_bytes // _size(x))


def _name(kind: Any) -> str:
    return f"v{kind.count}{kind.element.intrinsic_name}"


def _at(builder: Builder, x: Window, kind: Any) -> Register:
    if CHECKS_BOUNDS:
        require(builder, builder.icmp_signed(">=", x.shape[0], I64(kind.count)))
    return builder.bitcast(x.start, kind.as_pointer())


def _load(builder: Builder, x: Window, count: int = 0) -> Register:
    return builder.load(_at(builder, x, _vector(x, count)), align=_size(x))


def _store(builder: Builder, x: Window, value: Register) -> None:
    builder.store(value, _at(builder, x, value.type), align=_size(x))


def _shuffle(builder: Builder, a: Register, b: Register, picks: list[int]) -> Register:
    return builder.shuffle_vector(a, b, ir.VectorType(I32, len(picks))(list(map(I32, picks))))


def _splat(builder: Builder, x: Register, count: int) -> Register:
    one = builder.insert_element(ir.VectorType(x.type, count)(None), x, I32(0))
    return _shuffle(builder, one, one, [0] * count)


def _from(builder: Builder, x: Window, *index: Register) -> Window:
    """The rest of a row, from one element on."""
    start = moved(builder, x.start, index, x.steps)
    return Window(start, [builder.sub(x.shape[-1], index[-1])], [I64(1)], x.element)


def _as(like: Register, element: Any) -> Any:
    """The type of a number or a vector, with other elements."""
    is_vector = isinstance(like.type, ir.VectorType)
    return ir.VectorType(element, like.type.count) if is_vector else element


# LLVM's own float16 crashes on a processor with no instruction for it. So these two also have
# the integer arithmetic of `scalar_math/halves.py`.


def _widened(builder: Builder, x: Register, element: Any) -> Register:
    words, floats = _as(x, I32), _as(x, _F32)
    if not element.signed:
        return builder.bitcast(builder.shl(builder.zext(x, words), words(16)), floats)
    if host().converts_float16:
        return builder.fpext(builder.bitcast(x, _as(x, ir.HalfType())), floats)
    size = builder.shl(builder.and_(builder.zext(x, words), words(0x7FFF)), words(13))
    finite = builder.bitcast(builder.fmul(builder.bitcast(size, floats), floats(2.0**112)), words)
    is_finite = builder.icmp_signed("<", size, words(0x7C00 << 13))
    size = builder.select(is_finite, finite, builder.or_(size, words(0x7F800000)))
    sign = builder.and_(builder.sext(x, words), words(-1 << 31))
    return builder.bitcast(builder.or_(size, sign), floats)


def _narrowed(builder: Builder, x: Register, is_float16: bool) -> Register:
    words, floats, halves = _as(x, I32), _as(x, _F32), _as(x, _I16)
    bits, is_nan = builder.bitcast(x, words), builder.fcmp_unordered("uno", x, x)

    def rounded(bits: Register, lost: int) -> Register:
        is_odd = builder.and_(builder.lshr(bits, words(lost)), words(1))
        nudged = builder.add(builder.add(bits, words((1 << lost - 1) - 1)), is_odd)
        return builder.lshr(nudged, words(lost))

    if not is_float16:
        return builder.trunc(builder.select(is_nan, words(0x7FC0), rounded(bits, 16)), halves)
    if host().converts_float16:
        return builder.bitcast(builder.fptrunc(x, _as(x, ir.HalfType())), halves)
    size = builder.and_(bits, words(0x7FFFFFFF))
    beside_half = builder.bitcast(builder.fadd(builder.bitcast(size, floats), floats(0.5)), words)
    result = builder.select(is_nan, words(0x7E00), words(0x7C00))
    for limit, value in (
        (0x47800000, rounded(builder.sub(size, words(0x38000000)), 13)),
        (0x38800000, builder.sub(beside_half, words(0x3F000000))),
    ):
        result = builder.select(builder.icmp_signed("<", size, words(limit)), value, result)
    sign = builder.and_(builder.lshr(bits, words(16)), words(0x8000))
    return builder.trunc(builder.or_(result, sign), halves)


def _converted(builder: Builder, value: Register, source: Window, target: Window) -> Register:
    """What was read from one array, as the other holds it."""
    if _size(source) < _size(target):
        return _widened(builder, value, source.element)
    if _size(source) > _size(target):
        return _narrowed(builder, value, target.element.signed)
    return value


def numbers_in(x: Array) -> Array:
    """In Python, the numbers that an array stands for."""
    if holds_pairs(x.dtype):
        x = x[..., None].view(np.uint16)
    if x.dtype == np.uint16:
        return x.view(dtypes.bfloat16._numpy)
    return x.view(np.float16) if x.dtype == np.int16 else x


def _assign(target: Array, source: Array) -> None:
    alike = target.dtype == source.dtype
    (target if alike else numbers_in(target))[...] = source if alike else numbers_in(source)


def _value_at(builder: Builder, x: Window, i: Register) -> Register:
    if CHECKS_BOUNDS:
        require(builder, builder.icmp_unsigned("<", i, x.shape[0]))
    value = builder.load(_from(builder, x, i).start)
    return _widened(builder, value, x.element) if _size(x) == 2 else value


@compiled_as(_value_at, lambda x, i: np.float32 if x.dtype.bitwidth == 16 else x.dtype)
def value_at(x: Array, i: int) -> Scalar:
    """x[i], as a float32 if it is in half precision."""
    return np.float32(numbers_in(x)[i]) if x.itemsize == 2 else x[i]


@compiled_as(lambda builder, x: I64(_vector(x).count), "int64")
def lanes_of(x: Array) -> int:
    """How many of an array's values a register holds."""
    return host().vector_bytes // x.itemsize


@compiled_as(lambda builder: I64(host().registers), "int64")
def register_count() -> int:
    """How many vector registers the processor has."""
    return host().registers


def _registers(builder: Builder, like: Window, rows: Register, vectors: Register) -> Window:
    kind = ir.ArrayType(ir.ArrayType(_vector(like), _MOST[1]), _MOST[0])
    slot, lanes = stack_slot(builder, kind, 64), _vector(like).count
    size = I64(_MOST[0] * _MOST[1] * host().vector_bytes)
    start, volatile = builder.bitcast(slot, I8.as_pointer()), ir.IntType(1)(0)
    call_named(builder, "llvm.memset.p0.i64", ir.VoidType(), start, I8(0), size, volatile)
    return Window(slot, [rows, vectors, I64(lanes)], [I64(_MOST[1] * lanes), I64(lanes), I64(1)])


@compiled_as(_registers, lambda like, rows, vectors: like.copy(ndim=3))
def registers(like: Array, rows: int, vectors: int) -> Array:
    """Zeros that stay in the processor's registers, provided that the loops over them unroll."""
    return np.zeros((rows, vectors, lanes_of(like)), like.dtype)


def _on_stack(builder: Builder, like: Window, size: Register) -> Window:
    slot = stack_slot(builder, ir.ArrayType(like.start.type.pointee, size.constant), 64)
    return Window(slot, [size], [I64(1)])


@compiled_as(_on_stack, lambda like, size: like.copy(ndim=1))
def on_stack(like: Array, size: int) -> Array:
    """Memory for a routine, which has no scratch of its own. The size is a constant."""
    return np.empty(size, like.dtype)


class _BFloat(ir.Type):  # type: ignore[misc]
    """LLVM has this type, but llvmlite does not."""

    def _to_string(self) -> str:
        return "bfloat"


def _fused(builder: Builder, a: Register, b: Register, total: Register) -> Register:
    return call_named(builder, f"llvm.fmuladd.{_name(total.type)}", total.type, a, b, total)


def _dot(builder: Builder, a: Register, b: Register, total: Register) -> Register:
    if host().has("avx512bf16") and total.type.count == 16:
        pairs = [builder.bitcast(x, ir.VectorType(_BFloat(), 32)) for x in (a, b)]
        return call_named(builder, "llvm.x86.avx512bf16.dpbf16ps.512", total.type, total, *pairs)
    # The same sums in the same order, so that any processor can test what uses them.
    for cut, amount in ((builder.and_, -1 << 16), (builder.shl, 16)):
        x, y = (builder.bitcast(cut(pair, pair.type(amount)), total.type) for pair in (a, b))
        total = _fused(builder, x, y, total)
    return total


def _add_product(builder: Builder, total: Window, a: Any, b: Window) -> None:
    count, is_paired = _vector(total).count, holds_pairs(b.element)
    if isinstance(a, Window):
        x = _load(builder, a)
    else:
        x = _splat(builder, builder.trunc(a, I32) if is_paired else a, count)
    y = _converted(builder, _load(builder, b, count), b, total)
    _store(builder, total, (_dot if is_paired else _fused)(builder, x, y, _load(builder, total)))


@compiled_as(_add_product)
def add_product(total: Array, a: Scalar, b: Array) -> None:
    """One fused multiply-add. `a` is a number for all the lanes, or a vector.

    If they hold pairs, each lane gets two products. The processor's instruction for that takes
    numbers below 1.2e-38, float32's least normal one, for 0.
    """
    a = numbers_in(a[: len(total)] if np.ndim(a) else np.array([a]))
    terms = a.astype(total.dtype) * numbers_in(b[: len(total)]).astype(total.dtype)
    total += terms.sum(1) if holds_pairs(b.dtype) else terms


def _sum_of(builder: Builder, total: Window) -> Register:
    value = _load(builder, total)
    while (half := value.type.count // 2) > 0:
        low, high = (_shuffle(builder, value, value, [*range(i, i + half)]) for i in (0, half))
        value = builder.fadd(low, high)
    return builder.extract_element(value, I32(0))


@compiled_as(_sum_of, lambda total: total.dtype)
def sum_of(total: Array) -> Scalar:
    """That of a register's lanes."""
    return total.sum()


def _mask(builder: Builder, x: Window, kind: Any) -> Register:
    count = kind.count
    limit = _splat(builder, builder.trunc(x.shape[0], I32), count)
    return builder.icmp_signed("<", limit.type(list(map(I32, range(count)))), limit)


def _add(builder: Builder, total: Window, x: Window, short: Register) -> None:
    kind = _vector(x)
    with builder.if_else(short) as (some, whole):
        with some:
            given = builder.bitcast(x.start, kind.as_pointer()), I32(1), _mask(builder, x, kind)
            name = f"llvm.masked.load.{_name(kind)}.p0"
            value = call_named(builder, name, kind, *given, kind(None))
            _store(builder, total, builder.fadd(value, _load(builder, total)))
        with whole:
            _store(builder, total, builder.fadd(_load(builder, x), _load(builder, total)))


@compiled_as(_add)
def add(total: Array, x: Array, short: bool) -> None:
    """Add to a register. If `x` may be too `short` to fill one, that takes a slower instruction."""
    total[: len(x)] += x[: len(total)]


def _put(builder: Builder, x: Window, total: Window, short: Register) -> None:
    value = _converted(builder, _load(builder, total), total, x)
    kind = value.type
    with builder.if_else(short) as (some, whole):
        with some:
            given = builder.bitcast(x.start, kind.as_pointer()), I32(1), _mask(builder, x, kind)
            call_named(builder, f"llvm.masked.store.{_name(kind)}.p0", ir.VoidType(), value, *given)
        with whole:
            _store(builder, x, value)


@compiled_as(_put)
def store(x: Array, total: Array, short: bool) -> None:
    """Write a register out."""
    _assign(x[: len(total)], total[: len(x)])


def _keep_larger(
    builder: Builder, best: Window, places: Window, x: Window, place: Register, first: Register
) -> None:
    new, old, count = _load(builder, x), _load(builder, best), _vector(x).count
    beats, is_nan = builder.fcmp_ordered(">", new, old), builder.fcmp_unordered("uno", new, new)
    better = builder.select(first, beats.type([True] * count), builder.or_(beats, is_nan))
    own = _splat(builder, builder.trunc(place, I32), count)
    _store(builder, places, builder.select(better, own, _load(builder, places, count)))
    _store(builder, best, builder.select(better, new, old))


@compiled_as(_keep_larger)
def keep_larger(best: Array, places: Array, x: Array, place: int, first: bool) -> None:
    """In each lane, keep x and its place if it is larger than the best so far, NaN, or first."""
    better = (x > best) | (x != x) | first
    best[better], places[: len(best)][better] = x[better], place


def _move(builder: Builder, target: Window, source: Window, count: Register) -> None:
    for x in (target, source) if CHECKS_BOUNDS else ():
        require(builder, builder.icmp_signed(">=", x.shape[0], count))
    if _size(target) != _size(source):
        done, lanes = I64(0), max(host().vector_bytes // 4, 8)
        for step in (lanes, lanes // 2):
            turns = builder.udiv(builder.sub(count, done), I64(step))
            with counting(builder, turns) as turn:
                i = builder.add(done, builder.mul(turn, I64(step)))
                value = _load(builder, _from(builder, source, i), step)
                value = _converted(builder, value, source, target)
                _store(builder, _from(builder, target, i), value)
            done = builder.add(done, builder.mul(turns, I64(step)))
        return
    starts = [builder.bitcast(x.start, I8.as_pointer()) for x in (target, source)]
    size, volatile = builder.mul(count, I64(_size(target))), ir.IntType(1)(0)
    call_named(builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), *starts, size, volatile)


@compiled_as(_move)
def move(target: Array, source: Array, count: int) -> None:
    """Copy some values. If their number is a constant, that is a few whole registers.

    If they are converted, it is a multiple of 4 and of half a register of float32.
    """
    _assign(target[:count], source[:count])


def _move_one(builder: Builder, target: Window, source: Window, *index: Register) -> None:
    for x in (target, source) if CHECKS_BOUNDS else ():
        for i, length in zip(index, x.shape, strict=True):
            require(builder, builder.icmp_unsigned("<", i, length))
    value = _converted(builder, builder.load(_from(builder, source, *index).start), source, target)
    builder.store(value, _from(builder, target, *index).start)


@compiled_as(_move_one)
def move_one(target: Array, source: Array, i: int, j: int) -> None:
    """target[i, j] = source[i, j]."""
    _assign(target[i, j, ...], source[i, j, ...])


def _move_pairs(builder: Builder, target: Window, first: Window, second: Window) -> None:
    count = _vector(target).count
    halves = [_load(builder, x, count) for x in (first, second)]
    halves = [x if _size(first) == 2 else _narrowed(builder, x, False) for x in halves]
    low, high = (builder.zext(x, _vector(target)) for x in halves)
    _store(builder, target, builder.or_(low, builder.shl(high, high.type(16))))


@compiled_as(_move_pairs)
def move_pairs(target: Array, first: Array, second: Array) -> None:
    """Fill a register with pairs, each of a value from either vector."""
    pairs = numbers_in(target[: lanes_of(target)])
    pairs[:, 0], pairs[:, 1] = numbers_in(first[: len(pairs)]), numbers_in(second[: len(pairs)])


def _transpose(builder: Builder, target: Window, source: Window) -> None:
    size = max(_size(target), _size(source))
    if size not in (2, 4, 8):
        return
    n, half = 32 // size, 16 // size

    def row(x: Window, i: int, skipped: int) -> Window:
        return _from(builder, x._replace(steps=[x.steps[0], I64(1)]), I64(i), I64(skipped))

    # Shuffles within 16 bytes are the cheap ones, so the loads do the moves across them.
    low = [base + i // 2 + n * (i % 2) for base in (0, half) for i in range(half)]
    picks = low, [i + half // 2 for i in low]
    for side in (0, half):
        pieces = [_load(builder, row(source, i, side), half) for i in range(n)]
        rows = [_shuffle(builder, pieces[i], pieces[i + half], [*range(n)]) for i in range(half)]
        rows = [_widened(builder, x, source.element) if _size(source) < size else x for x in rows]
        for _ in range(half.bit_length() - 1):
            rows = [
                _shuffle(builder, rows[i // 2], rows[(i + half) // 2], picks[i % 2])
                for i in range(half)
            ]
        for i, value in enumerate(rows, side):
            if _size(target) < size:
                value = _converted(builder, value, source, target)
            _store(builder, row(target, i, 0), value)


@compiled_as(_transpose)
def transpose_square(target: Array, source: Array) -> None:
    """For values of 2, 4 or 8 bytes, in dense rows. The wider square's rows have 32 bytes."""
    side = 32 // max(target.itemsize, source.itemsize)
    _assign(target[:side, :side], source[:side, :side].T)


def _prefetch(builder: Builder, x: Window) -> None:
    start = builder.bitcast(x.start, I8.as_pointer())
    call_named(builder, "llvm.prefetch.p0", ir.VoidType(), start, I32(0), I32(3), I32(1))


@compiled_as(_prefetch)
def prefetch(x: Array) -> None:
    """A hint: the start of this array will soon be needed."""


def _first_values(builder: Builder, x: Window, like: Register) -> list[Register]:
    return [builder.load(builder.gep(x.start, [I64(i)])) for i in range(like.type.count)]


@compiled_as(_first_values, lambda x, like: TupleType(tuple, (x.dtype,) * len(like)))
def first_values(x: Array, like: tuple[Any, ...]) -> tuple[Any, ...]:
    """A tuple as long as `like`, which stays in registers."""
    return tuple(x[: len(like)])

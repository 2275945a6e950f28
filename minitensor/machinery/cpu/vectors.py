"""The few vector instructions that CPU kernels use by name. LLVM vectorises all else itself.

Each works on the first values of dense vectors: as many as fill one of the processor's registers.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir

from minitensor.core.spec import Array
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
    require,
    stack_slot,
)
from minitensor.scalar_math import Scalar

_MOST = 8, 4  # rows and vectors that `registers` has room for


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


def _add_product(builder: Builder, total: Window, a: Any, b: Window) -> None:
    kind = _vector(total)
    a = _load(builder, a) if isinstance(a, Window) else _splat(builder, a, kind.count)
    terms = a, _load(builder, b), _load(builder, total)
    _store(builder, total, call_named(builder, f"llvm.fmuladd.{_name(kind)}", kind, *terms))


@compiled_as(_add_product)
def add_product(total: Array, a: Scalar, b: Array) -> None:
    """One fused multiply-add. `a` is a number for all the lanes, or a vector."""
    total += (a[: len(total)] if np.ndim(a) else a) * b[: len(total)]


def _mask(builder: Builder, x: Window) -> Register:
    count = _vector(x).count
    limit = _splat(builder, builder.trunc(x.shape[0], I32), count)
    return builder.icmp_signed("<", limit.type(list(map(I32, range(count)))), limit)


def _add(builder: Builder, total: Window, x: Window, short: Register) -> None:
    kind = _vector(x)
    with builder.if_else(short) as (some, whole):
        with some:
            given = builder.bitcast(x.start, kind.as_pointer()), I32(1), _mask(builder, x)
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
    kind, value = _vector(x), _load(builder, total)
    with builder.if_else(short) as (some, whole):
        with some:
            given = builder.bitcast(x.start, kind.as_pointer()), I32(1), _mask(builder, x)
            call_named(builder, f"llvm.masked.store.{_name(kind)}.p0", ir.VoidType(), value, *given)
        with whole:
            _store(builder, x, value)


@compiled_as(_put)
def store(x: Array, total: Array, short: bool) -> None:
    """Write a register out."""
    x[: len(total)] = total[: len(x)]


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
    starts = [builder.bitcast(x.start, I8.as_pointer()) for x in (target, source)]
    size, volatile = builder.mul(count, I64(_size(target))), ir.IntType(1)(0)
    call_named(builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), *starts, size, volatile)


@compiled_as(_move)
def move(target: Array, source: Array, count: int) -> None:
    """Copy some values. If their number is a constant, that is a few whole registers."""
    target[:count] = source[:count]


def _transpose(builder: Builder, target: Window, source: Window) -> None:
    if _size(target) not in (4, 8):
        return
    n, half = 32 // _size(target), 16 // _size(target)

    def row(x: Window, i: int, skipped: int) -> Window:
        start = builder.gep(x.start, [builder.add(builder.mul(x.steps[0], I64(i)), I64(skipped))])
        return Window(start, [builder.sub(x.shape[1], I64(skipped))], [I64(1)], x.element)

    # Shuffles within 16 bytes are the cheap ones, so the loads do the moves across them.
    low = [base + i // 2 + n * (i % 2) for base in (0, half) for i in range(half)]
    picks = low, [i + half // 2 for i in low]
    for side in (0, half):
        pieces = [_load(builder, row(source, i, side), half) for i in range(n)]
        rows = [_shuffle(builder, pieces[i], pieces[i + half], [*range(n)]) for i in range(half)]
        for _ in range(half // 2):
            rows = [
                _shuffle(builder, rows[i // 2], rows[(i + half) // 2], picks[i % 2])
                for i in range(half)
            ]
        for i, value in enumerate(rows, side):
            _store(builder, row(target, i, 0), value)


@compiled_as(_transpose)
def transpose_square(target: Array, source: Array) -> None:
    """For values of 4 or 8 bytes, in rows that are dense. The square's are 32 bytes long."""
    side = 32 // target.itemsize
    target[:side, :side] = source[:side, :side].T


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

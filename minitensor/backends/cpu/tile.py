"""Vector instructions in LLVM IR: the register tile of all products, and a few small ones.

All addresses and steps are in bytes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

from minitensor.machinery.instructions import (
    I8,
    I32,
    I64,
    Builder,
    Instruction,
    Register,
    at,
    call_named,
    describe_loop,
)


class Vector(NamedTuple):
    """A SIMD register's worth of floats."""

    itemsize: int
    lanes: int

    @property
    def element(self) -> Any:
        return ir.FloatType() if self.itemsize == 4 else ir.DoubleType()

    @property
    def type(self) -> Any:
        return ir.VectorType(self.element, self.lanes)

    @property
    def name(self) -> str:
        return f"v{self.lanes}f{8 * self.itemsize}"

    @property
    def bytes(self) -> int:
        return self.lanes * self.itemsize

    def load(self, builder: Builder, address: Register) -> Register:
        return builder.load(at(builder, address, self.type), align=1)

    def store(self, builder: Builder, value: Register, address: Register) -> None:
        builder.store(value, at(builder, address, self.type), align=1)

    def integers(self, builder: Builder, n: Register) -> Register:
        """An int32 in each lane."""
        one = builder.insert_element(
            ir.VectorType(I32, self.lanes)(None), builder.trunc(n, I32), I32(0)
        )
        return _shuffle(builder, one, one, [0] * self.lanes)

    def first_lanes(self, builder: Builder, count: Register) -> Register:
        """The mask of the lanes below `count`."""
        limit = self.integers(builder, count)
        return builder.icmp_signed("<", limit.type([I32(i) for i in range(self.lanes)]), limit)

    def load_some(self, builder: Builder, address: Register, mask: Register) -> Register:
        name, place = f"llvm.masked.load.{self.name}.p0", at(builder, address, self.type)
        return call_named(builder, name, self.type, place, I32(1), mask, self.type(None))

    def store_some(
        self, builder: Builder, value: Register, address: Register, mask: Register
    ) -> None:
        name, place = f"llvm.masked.store.{self.name}.p0", at(builder, address, self.type)
        call_named(builder, name, ir.VoidType(), value, place, I32(1), mask)

    def splat(self, builder: Builder, x: Register) -> Register:
        one = builder.insert_element(self.type(None), x, I32(0))
        return _shuffle(builder, one, one, [0] * self.lanes)

    def muladd(self, builder: Builder, a: Register, b: Register, c: Register) -> Register:
        return call_named(builder, f"llvm.fmuladd.{self.name}", self.type, a, b, c)


def _shuffle(builder: Builder, a: Register, b: Register, picks: list[int]) -> Register:
    return builder.shuffle_vector(a, b, ir.VectorType(I32, len(picks))([I32(i) for i in picks]))


def _along(builder: Builder, address: Register, count: int, step: Register) -> Register:
    return builder.add(address, builder.mul(I64(count), step))


def _word(builder: Builder, table: Register, index: Register) -> Register:
    return builder.load(builder.gep(at(builder, table), [index]))


def _products(
    builder: Builder,
    vector: Vector,
    width: int,
    starts: list[Register],
    offset: Callable[[Register], Register],
    b: Register,
    b_row: Register,
    depth: Register,
    lanewise: bool = False,
) -> list[list[Register]]:
    """The loop of a tile: sums[i][j] is the sum over k of a[i, k] times vector j of row k of `b`.

    a[i, k] lies at starts[i] + offset(k). It is one number, or if `lanewise` one for each lane.
    """
    before, loop, done = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    k, b_at = builder.phi(I64), builder.phi(I64)
    sums = [[builder.phi(vector.type) for _ in range(width)] for _ in starts]
    b_values = [
        vector.load(builder, _along(builder, b_at, j, I64(vector.bytes))) for j in range(width)
    ]
    a_offset, new = offset(k), []
    for start, row in zip(starts, sums, strict=True):
        place = builder.gep(at(builder, start, I8), [a_offset])
        kind = vector.type if lanewise else vector.element
        x = builder.load(builder.bitcast(place, kind.as_pointer()), align=1)
        x = x if lanewise else vector.splat(builder, x)
        new.append([vector.muladd(builder, x, *pair) for pair in zip(b_values, row, strict=True)])
    following = builder.add(k, I64(1))
    carried = [(k, I64(0), following), (b_at, b, builder.add(b_at, b_row))]
    for old_row, new_row in zip(sums, new, strict=True):
        carried += [
            (old, vector.type(None), total) for old, total in zip(old_row, new_row, strict=True)
        ]
    for phi, first, later in carried:
        phi.add_incoming(first, before)
        phi.add_incoming(later, loop)
    branch = builder.cbranch(builder.icmp_signed("!=", following, depth), loop, done)
    # Unrolled, the loop would need more addresses than there are registers.
    describe_loop(branch, ("llvm.loop.unroll.disable",))
    builder.position_at_end(done)
    return new


def register_tile(vector: Vector, height: int, width: int, ragged: bool = False) -> Instruction:
    """c = source + a @ b, for a tile of `height` rows and `width` vectors kept in registers.

    Only the first `rows` rows of `a`, `source` and `c` are touched; and in a `ragged` tile, which
    is one vector wide, only the first `columns` of the last two. `depth` is at least 1.
    """

    def emit(
        builder: Builder, a: Register, a_row: Register, a_column: Register, b: Register,
        b_row: Register, depth: Register, rows: Register, columns: Register, source: Register,
        source_row: Register, c: Register, c_row: Register,
    ) -> None:  # fmt: skip
        # Rows past the end repeat the first, and are dropped at the end.
        inside = [builder.icmp_signed("<", I64(i), rows) for i in range(height)]
        starts = [builder.select(inside[i], _along(builder, a, i, a_row), a) for i in range(height)]
        for i in range(height):
            line = at(builder, _along(builder, c, i, c_row), I8)
            call_named(builder, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))
        sums = _products(
            builder, vector, width, starts, lambda k: builder.mul(k, a_column), b, b_row, depth
        )
        mask = vector.first_lanes(builder, columns) if ragged else None
        for i, row in enumerate(sums):
            with builder.if_then(inside[i], likely=True):
                old, out = _along(builder, source, i, source_row), _along(builder, c, i, c_row)
                if ragged:
                    total = builder.fadd(vector.load_some(builder, old, mask), row[0])
                    vector.store_some(builder, total, out, mask)
                else:
                    _add_row(builder, vector, row, old, out)

    return Instruction(emit, "void")


def listed_tile(vector: Vector, height: int, width: int, lanewise: bool) -> Instruction:
    """A register tile for which tables say where things lie, so that `a` need not be a matrix.

    a[i, k] is at a + starts[i] + steps[k], and row i of the result at c + places[i]. The sums are
    added to what is there; or, if `first` is not 0, to the one row at that address.
    """

    def emit(
        builder: Builder, a: Register, starts: Register, steps: Register, b: Register,
        b_row: Register, depth: Register, rows: Register, first: Register, c: Register,
        places: Register,
    ) -> None:  # fmt: skip
        inside = [builder.icmp_signed("<", I64(i), rows) for i in range(height)]
        chosen = [builder.select(inside[i], I64(i), I64(0)) for i in range(height)]
        lines = [builder.add(a, _word(builder, starts, i)) for i in chosen]
        sums = _products(
            builder,
            vector,
            width,
            lines,
            lambda k: _word(builder, steps, k),
            b,
            b_row,
            depth,
            lanewise,
        )
        fresh = builder.icmp_signed("!=", first, I64(0))
        for i, row in enumerate(sums):
            with builder.if_then(inside[i], likely=True):
                out = builder.add(c, _word(builder, places, I64(i)))
                _add_row(builder, vector, row, builder.select(fresh, first, out), out)

    return Instruction(emit, "void")


def _add_row(
    builder: Builder, vector: Vector, row: list[Register], old: Register, out: Register
) -> None:
    for j, value in enumerate(row):
        total = builder.fadd(
            vector.load(builder, _along(builder, old, j, I64(vector.bytes))), value
        )
        vector.store(builder, total, _along(builder, out, j, I64(vector.bytes)))


def square_transpose(itemsize: int) -> Instruction:
    """Write the transpose of a square whose rows are 32 bytes long."""
    n, half = 32 // itemsize, 16 // itemsize

    def emit(
        builder: Builder,
        target: Register,
        target_row: Register,
        source: Register,
        source_row: Register,
    ) -> None:
        # Shuffles within 16 bytes are the cheap ones, so the loads do the moves across them.
        low = [base + i // 2 + n * (i % 2) for base in (0, half) for i in range(half)]
        picks = low, [i + half // 2 for i in low]
        for side in (0, 1):
            left = builder.add(source, I64(16 * side))
            pieces = [
                Vector(itemsize, half).load(builder, _along(builder, left, i, source_row))
                for i in range(n)
            ]
            rows = [
                _shuffle(builder, pieces[i], pieces[i + half], list(range(n))) for i in range(half)
            ]
            for _ in range(half // 2):
                rows = [
                    _shuffle(builder, rows[i // 2], rows[(i + half) // 2], picks[i % 2])
                    for i in range(half)
                ]
            for i, row in enumerate(rows, side * half):
                Vector(itemsize, n).store(builder, row, _along(builder, target, i, target_row))

    return Instruction(emit, "void")


def keep_larger(vector: Vector, gap: int) -> Instruction:
    """The better of the best so far and some values, with its int32 place `gap` bytes further on.

    A value is better if it is larger or NaN, or if it is the `first`.
    """

    def emit(
        builder: Builder,
        target: Register,
        best: Register,
        values: Register,
        place: Register,
        first: Register,
    ) -> None:
        new, old = vector.load(builder, values), vector.load(builder, best)
        better = builder.or_(
            builder.fcmp_ordered(">", new, old), builder.fcmp_unordered("uno", new, new)
        )
        better = builder.select(first, better.type([True] * vector.lanes), better)
        own = vector.integers(builder, place)
        to, source = (at(builder, builder.add(x, I64(gap)), own.type) for x in (target, best))
        builder.store(builder.select(better, own, builder.load(source, align=4)), to, align=4)
        vector.store(builder, builder.select(better, new, old), target)

    return Instruction(emit, "void")


def vector_copy(vector: Vector) -> Instruction:
    """Copy `lanes` values."""

    def emit(builder: Builder, target: Register, source: Register) -> None:
        vector.store(builder, vector.load(builder, source), target)

    return Instruction(emit, "void")

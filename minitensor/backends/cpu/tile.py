"""The vector instructions of the matmul, in LLVM IR: a register tile, a transpose and a copy.

All addresses and steps are in bytes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from llvmlite import ir

from minitensor.backends.instructions import (
    I8,
    I32,
    I64,
    Builder,
    Instruction,
    Register,
    at,
    call_named,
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

    def load(self, builder: Builder, address: Register) -> Register:
        return builder.load(at(builder, address, self.type), align=1)

    def store(self, builder: Builder, value: Register, address: Register) -> None:
        builder.store(value, at(builder, address, self.type), align=1)

    def splat(self, builder: Builder, x: Register) -> Register:
        one = builder.insert_element(self.type(None), x, I32(0))
        return _shuffle(builder, one, one, [0] * self.lanes)

    def muladd(self, builder: Builder, a: Register, b: Register, c: Register) -> Register:
        name = f"llvm.fmuladd.v{self.lanes}f{8 * self.itemsize}"
        return call_named(builder, name, self.type, a, b, c)


def _shuffle(builder: Builder, a: Register, b: Register, picks: list[int]) -> Register:
    return builder.shuffle_vector(a, b, ir.VectorType(I32, len(picks))([I32(i) for i in picks]))


def _along(builder: Builder, address: Register, count: int, step: Register) -> Register:
    return builder.add(address, builder.mul(I64(count), step))


def register_tile(vector: Vector, height: int, width: int) -> Instruction:
    """c = source + a @ b, for a tile of `height` rows and `width` vectors kept in registers.

    Only the first `rows` rows of `a`, `source` and `c` are touched. `depth` is at least 1.
    """

    def emit(
        builder: Builder, a: Register, a_row: Register, a_column: Register, b: Register,
        b_row: Register, depth: Register, rows: Register, source: Register, source_row: Register,
        c: Register, c_row: Register,
    ) -> None:  # fmt: skip
        size = I64(vector.itemsize * vector.lanes)
        cells = [(i, j) for i in range(height) for j in range(width)]
        # Rows past the end repeat the first, and are dropped at the end.
        inside = [builder.icmp_signed("<", I64(i), rows) for i in range(height)]
        starts = [builder.select(inside[i], _along(builder, a, i, a_row), a) for i in range(height)]
        for i in range(height):
            line = at(builder, _along(builder, c, i, c_row), I8)
            call_named(builder, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))

        before, loop, done = (
            builder.block,
            builder.append_basic_block(),
            builder.append_basic_block(),
        )
        builder.branch(loop)
        builder.position_at_end(loop)
        left, a_offset, b_at = builder.phi(I64), builder.phi(I64), builder.phi(I64)
        sums = {cell: builder.phi(vector.type) for cell in cells}
        b_values = [vector.load(builder, _along(builder, b_at, j, size)) for j in range(width)]
        new = {}
        for i in range(height):
            place = builder.gep(at(builder, starts[i], I8), [a_offset])
            x = vector.splat(
                builder, builder.load(builder.bitcast(place, vector.element.as_pointer()))
            )
            for j in range(width):
                new[i, j] = vector.muladd(builder, x, b_values[j], sums[i, j])
        remaining = builder.sub(left, I64(1))
        for phi, first, following in [
            (left, depth, remaining),
            (a_offset, I64(0), builder.add(a_offset, a_column)),
            (b_at, b, builder.add(b_at, b_row)),
            *((sums[cell], vector.type(None), new[cell]) for cell in cells),
        ]:
            phi.add_incoming(first, before)
            phi.add_incoming(following, loop)
        builder.cbranch(builder.icmp_signed("!=", remaining, I64(0)), loop, done)

        builder.position_at_end(done)
        for i in range(height):
            with builder.if_then(inside[i], likely=True):
                old, out = _along(builder, source, i, source_row), _along(builder, c, i, c_row)
                for j in range(width):
                    total = builder.fadd(
                        vector.load(builder, _along(builder, old, j, size)), new[i, j]
                    )
                    vector.store(builder, total, _along(builder, out, j, size))

    return Instruction(emit, "void")


def square_transpose(vector: Vector) -> Instruction:
    """Write the transpose of a square of `lanes` by `lanes` values."""

    def emit(
        builder: Builder,
        target: Register,
        target_row: Register,
        source: Register,
        source_row: Register,
    ) -> None:
        n = vector.lanes
        rows = [vector.load(builder, _along(builder, source, i, source_row)) for i in range(n)]
        bit = 1
        while bit < n:  # each round swaps one bit between a value's row and column numbers
            low = [n + lane - bit if lane & bit else lane for lane in range(n)]
            high = [n + lane if lane & bit else lane + bit for lane in range(n)]
            rows = [
                _shuffle(builder, rows[i & ~bit], rows[i | bit], high if i & bit else low)
                for i in range(n)
            ]
            bit *= 2
        for i, row in enumerate(rows):
            vector.store(builder, row, _along(builder, target, i, target_row))

    return Instruction(emit, "void")


def vector_copy(vector: Vector) -> Instruction:
    """Copy `lanes` values."""

    def emit(builder: Builder, target: Register, source: Register) -> None:
        vector.store(builder, vector.load(builder, source), target)

    return Instruction(emit, "void")

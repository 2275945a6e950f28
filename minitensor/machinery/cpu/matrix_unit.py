"""The instructions of Intel's matrix unit, AMX, which multiplies small matrices of bfloat16 pairs.

It has eight registers, each of up to 16 rows of one vector. Four hold a *square* of float32 sums,
two by two; two hold the rows of `a`, and two the columns of `b`. On a processor with no such unit
the sums lie in memory instead, and vectors do the same work, so that any can test what uses it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np
from llvmlite import ir

from minitensor.core.spec import Array
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import add_product, numbers_in
from minitensor.machinery.instructions import (
    CHECKS_BOUNDS,
    I8,
    I64,
    Builder,
    Instruction,
    Register,
    Window,
    call_named,
    compiled_as,
    counting,
    require,
    stack_slot,
)
from minitensor.machinery.intrinsics import moved

STEP: int = 16  # rows in a register, and so the pairs of each sum that one instruction takes
SIDE: int = 2 * STEP  # rows in a square
_A, _B = 4, 6  # the first of each factor's two registers; the sums have 0 to 3


def _is_real() -> bool:
    return host().has("amx-bf16") and host().vector_bytes == 64


def _emit(builder: Builder, name: str, *arguments: Register) -> None:
    call_named(builder, f"llvm.x86.{name}", ir.VoidType(), *arguments)


def _corner(builder: Builder, x: Window, down: int, across: int) -> tuple[Register, Register]:
    """Where a quarter of a matrix begins, and the bytes between its rows."""
    start = moved(builder, x.start, [I64(down * STEP), I64(across * STEP)], [x.steps[0], I64(1)])
    return builder.bitcast(start, I8.as_pointer()), builder.mul(x.steps[0], I64(4))


def _halves(builder: Builder, length: Register) -> Iterator[int]:
    """What is emitted for the second runs only if the length reaches into it."""
    yield 0
    with builder.if_then(builder.icmp_signed(">", length, I64(STEP)), likely=True):
        yield 1


def _claim(builder: Builder, rows: Register) -> None:
    if not _is_real():
        return
    is_tall = builder.icmp_signed(">", rows, I64(STEP))
    upper = builder.select(is_tall, I64(STEP), rows)
    lower = builder.select(is_tall, builder.sub(rows, I64(STEP)), rows)
    # Palette 1; from byte 16 the registers' widths, as 16 bits each; and from 48 their heights.
    layout = ir.VectorType(I8, 64)([1] + [0] * 15 + [64, 0] * 8 + [0] * 32)
    for i, height in enumerate([upper, upper, lower, lower, upper, lower, I64(STEP), I64(STEP)]):
        layout = builder.insert_element(layout, builder.trunc(height, I8), I64(48 + i))
    slot = stack_slot(builder, layout.type, 64)
    builder.store(layout, slot)
    _emit(builder, "ldtilecfg", builder.bitcast(slot, I8.as_pointer()))


@compiled_as(_claim)
def claim_unit(rows: int) -> None:
    """Shape the thread's registers for squares of 1 to SIDE rows. Others may have used them."""


@compiled_as(lambda builder: _emit(builder, "tilerelease") if _is_real() else None)
def release_unit() -> None:
    """So that the system need not save the registers whenever it switches threads."""


def _begin(builder: Builder, sums: Window) -> None:
    if _is_real():
        for register in range(4):
            _emit(builder, "tilezero", I8(register))
        return
    size, start = builder.mul(*sums.shape), builder.bitcast(sums.start, I8.as_pointer())
    call_named(
        builder, "memset", I64, builder.ptrtoint(start, I64), I64(0), builder.mul(size, I64(4))
    )


@compiled_as(_begin)
def begin_square(sums: Array) -> None:
    """Start from zeros. `sums` is SIDE dense rows of two vectors, and is stale until the end."""
    sums[:] = 0


def _add_by_vectors(builder: Builder, sums: Window, a: Window, b: Window) -> None:
    lanes, add_pair = I64(host().vector_bytes // 4), cast("Instruction", add_product).emit

    def vector(x: Window, i: Register, j: Register) -> Window:
        start = moved(builder, x.start, [i, j], [x.steps[0], lanes])
        return Window(start, [lanes], [I64(1)], x.element)

    with (
        counting(builder, a.shape[0]) as i,
        counting(builder, builder.udiv(b.shape[1], lanes)) as j,
        counting(builder, I64(STEP)) as k,
    ):
        pair = builder.load(moved(builder, a.start, [i, k], [a.steps[0], I64(1)]))
        add_pair(builder, vector(sums, i, j), pair, vector(b, k, j))


def _add(builder: Builder, sums: Window, a: Window, b: Window) -> None:
    for length in (a.shape[1], b.shape[0]) if CHECKS_BOUNDS else ():
        require(builder, builder.icmp_signed(">=", length, I64(STEP)))
    if not _is_real():
        _add_by_vectors(builder, sums, a, b)
        return
    for across in _halves(builder, b.shape[1]):
        _emit(builder, "tileloaddt164", I8(_B + across), *_corner(builder, b, 0, across))
        for down in _halves(builder, a.shape[0]):
            if across == 0:
                _emit(builder, "tileloadd64", I8(_A + down), *_corner(builder, a, down, 0))
            _emit(builder, "tdpbf16ps", I8(2 * down + across), I8(_A + down), I8(_B + across))


@compiled_as(_add)
def add_to_square(sums: Array, a: Array, b: Array) -> None:
    """sums += a @ b, over the first STEP pairs. `a` has the rows that the unit was claimed for, and
    `b` one or two vectors. The unit takes numbers below 1.2e-38 for 0."""
    left, right = (numbers_in(x).astype(np.float32) for x in (a[:, :STEP], b[:STEP]))
    sums[: len(a), : b.shape[1]] += np.einsum("ikh,kjh->ij", left, right)


def _end(builder: Builder, sums: Window) -> None:
    for register in range(4) if _is_real() else ():
        _emit(builder, "tilestored64", I8(register), *_corner(builder, sums, *divmod(register, 2)))


@compiled_as(_end)
def end_square(sums: Array) -> None:
    """Bring the sums out of the registers."""

"""The instructions of tensor cores, from sm_80 on. Each is its PTX beside its meaning in NumPy.

They work on blocks of 8 by 8. A register of 32 bits holds a pair of half-precision numbers, and one
register across the warp holds a block in row-major order: lane i has row i // 4, and in it the pair
i % 4. A block of float32 sums is laid out likewise, with a register for each of the pair.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.errors import DeviceError
from minitensor.core.spec import Array
from minitensor.machinery.cuda import greenlets
from minitensor.machinery.cuda.intrinsics import WARP, Collective
from minitensor.machinery.instructions import Builder, Register, call_named, compiled_as, on_gpu
from minitensor.scalar_math import Scalar

LEAST_CAPABILITY: tuple[int, int] = (8, 0)

_NAMES = {dtypes.float16: "f16", dtypes.bfloat16: "bf16"}


def _multiply(dtype: DType, *registers: Array) -> Array:
    a0, a1, a2, a3, b0, b1 = np.stack(registers[:6]).view(dtype._numpy).astype("f").reshape(6, 8, 8)
    c = np.stack(registers[6:]).reshape(2, 2, WARP).mT.reshape(2, 8, 8)
    with np.errstate(all="ignore"):
        d = c + np.stack([a0 @ b0.T + a2 @ b1.T, a1 @ b0.T + a3 @ b1.T])
    return np.asarray(d.reshape(2, WARP, 2).mT.reshape(4, WARP))


@functools.cache
def multiplier(dtype: DType) -> Collective:
    """`mma(a0, a1, a2, a3, b0, b1, c0, c1, c2, c3)` is c + a @ b.T, in four registers as c is.

    a is 16 by 16, and its blocks go down and then across. b is 8 by 16, and c is 16 by 8.
    """
    name = _NAMES[dtype]
    ptx = f"mma.sync.aligned.m16n8k16.row.col.f32.{name}.{name}.f32 "
    ptx += "{$0,$1,$2,$3}, {$4,$5,$6,$7}, {$8,$9}, {$10,$11,$12,$13};"
    return Collective(ptx, "iiiiiiffff", "ffff", functools.partial(_multiply, dtype))


@functools.cache
def pairer(dtype: DType) -> Collective:
    """`pair(first, second)`: two float32 numbers, rounded to the dtype, in one register."""

    @np.errstate(all="ignore")
    def pair(first: Array, second: Array) -> Array:
        return np.stack([first, second], 1).astype(dtype._numpy).view(np.int32).T

    return Collective(f"cvt.rn.{_NAMES[dtype]}x2.f32 $0, $2, $1;", "ff", "i", pair)


def _check_aligned(*addresses: Array) -> None:
    if any((x % 16).any() for x in addresses):
        raise DeviceError("a kernel gave the tensor cores an address that is not a multiple of 16")


def _loader(transposes: bool) -> Collective:
    def load(rows: Array) -> Array:
        _check_aligned(rows)
        data = b"".join([ctypes.string_at(row, 16) for row in rows.tolist()])
        blocks = np.frombuffer(data, np.int16).reshape(4, 8, 8)
        return (blocks.mT if transposes else blocks).reshape(4, 64).view(np.int32)

    name = f"ldmatrix.sync.aligned.m8n8.x4{'.trans' * transposes}.shared.b16"
    return Collective(name + " {$0,$1,$2,$3}, [$4];", "s", "iiii", load)


# `load_blocks(row)`: four blocks from shared memory. Lane 8i + j gives row j of block i.
load_blocks: Collective = _loader(False)
load_transposed_blocks: Collective = _loader(True)


def _begin(targets: Array, sources: Array, sizes: Array) -> list[Any]:
    _check_aligned(targets, sources)
    for target, source, size in zip(*np.stack([targets, sources, sizes]).tolist(), strict=True):
        greenlets.begin_copy(target, ctypes.string_at(source, size).ljust(16, b"\0"))
    return []


def _finish() -> list[Any]:
    greenlets.finish_copies()
    return []


# `begin_copy(target, source, size)`: from global to shared memory, and by way of no register, so
# many bytes and then zeros, 16 in all. They are there once the thread has called `finish_copies()`.
begin_copy: Collective = Collective(
    "cp.async.cg.shared.global [$0], [$1], 16, $2;", "sgi", "", _begin
)
finish_copies: Collective = Collective("cp.async.wait_all;", "", "", _finish)


def _exp2(builder: Builder, x: Register) -> Register:
    name = "llvm.nvvm.ex2.approx.ftz.f" if on_gpu(builder) else "llvm.exp2.f32"
    return call_named(builder, name, x.type, x)


@compiled_as(_exp2, "float32")
def exp2(x: Scalar) -> Scalar:
    """2 to the power of a float32. On a GPU it is one instruction, which is good to 22 bits."""
    return np.exp2(np.float32(x))

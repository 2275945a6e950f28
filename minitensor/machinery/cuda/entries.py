"""From a kernel's signature to its entry: on a GPU, compiled for the CPU, or as plain Python.

A CUDA kernel starts with the numbers of its block and its thread: `softmax(block, thread, x, out)`.
A launch passes words. The first is the address of the device's record of faults.
"""

from __future__ import annotations

import contextlib
import ctypes
import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir

from minitensor.machinery import instructions, unpacking
from minitensor.machinery.binding import Group
from minitensor.machinery.cpu import native
from minitensor.machinery.cuda.greenlets import run_block
from minitensor.machinery.cuda.intrinsics import RAISED, waits
from minitensor.machinery.instructions import I8, I32, I64, Builder, Register, instruction, on_gpu
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Memory, size_of

Start: TypeAlias = Callable[[int, Sequence[int]], None]  # `start(blocks, words)`

POISON: int = 0xFF  # as a float this is NaN, so reading what was never written shows


class Program(NamedTuple):
    """All that decides a launch's code, and the name of the op that it is for."""

    name: str
    kernel: Callable[..., None]
    kinds: Group
    words: int  # how many
    threads: int  # in a block
    shared_bytes: int
    narrow: bool  # whether every index fits 32 bits. A GPU builds 64-bit arithmetic from those.


class _FromLaunch(unpacking.Arguments):
    """Given the tuple of the words; or, on the CPU, their address and that of the shared memory."""

    @staticmethod
    def word(builder: Builder, given: Sequence[Any], index: int) -> Register:
        if on_gpu(builder):
            return builder.extract_value(given[0], index)
        return instructions.word_at(builder, given[0], I64(index))

    def locate(self, builder: Builder, given: Sequence[Any], x: Any) -> Any:
        shared = x.memory is Memory.SHARED
        address = self.number(builder, given, x.offset if shared else x.buffer)
        if not on_gpu(builder):
            return builder.add(given[1], address) if shared else address
        start = builder.inttoptr(address, I8.as_pointer(1))
        if shared:
            room = ir.ArrayType(I8, size_of(x.element) * math.prod(x.shape))
            own = ir.GlobalVariable(builder.module, room, f"shared{len(builder.module.globals)}", 3)
            own.linkage, own.align, own.initializer = "internal", 16, room(ir.Undefined)
            start = builder.bitcast(own, I8.as_pointer(3))
        return builder.addrspacecast(start, I8.as_pointer())


@instruction(lambda: instructions.TupleType(tuple, (np.int64, np.int64)))
def _block_and_thread(builder: Builder) -> list[Register]:
    names = [f"llvm.nvvm.read.ptx.sreg.{name}.x" for name in ("ctaid", "tid")]
    return [builder.zext(instructions.call_named(builder, name, I32), I64) for name in names]


@instruction()
def _note_exceptions(builder: Builder) -> None:
    """Each return before this point is an exception's, which would end the thread unnoticed."""
    _, first_word, *_ = builder.function.args
    for block in builder.function.blocks:
        if isinstance(block.terminator, ir.Ret):
            with builder.goto_block(block):
                record = builder.inttoptr(first_word, I64.as_pointer(1))
                builder.store(I64(1), builder.gep(record, [I64(RAISED)]))


def for_gpu(program: Program) -> Callable[..., None]:
    kernel, arguments = program.kernel, _FromLaunch(program.kinds)

    def entry(words: tuple[int, ...]) -> None:
        block, thread = _block_and_thread()
        kernel(block, thread, *arguments(words))
        _note_exceptions()

    entry.__name__ = entry.__qualname__ = kernel.__name__
    return entry


def compiled_for_cpu(program: Program) -> Start:
    """The same kernel as machine code for the CPU, with Numba's typing and no Python in it."""
    kernel, arguments = program.kernel, _FromLaunch(program.kinds)

    def entry(words: int, shared: int, threads: int, first: int, end: int) -> int:
        given = arguments(words, shared)
        while first < end:  # backwards, since nothing may depend on the order
            end -= 1
            block, thread = unravel(end, (0, threads))
            kernel(block, thread, *given)
        return 0

    entry.__name__ = entry.__qualname__ = kernel.__name__
    code = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 6)(native.address(entry))
    together = waits(kernel)

    def start(blocks: int, given: Sequence[int]) -> None:
        words, threads, order = np.array(given, np.int64), program.threads, random.Random(0)
        shared = np.empty(program.shared_bytes // 16 + 1, np.complex128).view(np.uint8)  # aligned
        fixed = words.ctypes.data, shared.ctypes.data, threads

        def run(first: int, count: int = 1) -> None:
            if code(*fixed, first, first + count) == native.RAISED:
                ctypes.c_int64.from_address(given[0] + 8 * RAISED).value = 1
                raise ArithmeticError  # to end the launch; the host hears of it at its next wait

        with contextlib.suppress(ArithmeticError):
            for first in range(0, blocks * threads, threads) if together else [0]:
                shared[:] = POISON
                if together:
                    run_block(run, range(first, first + threads), order)
                else:  # a plain loop is much quicker
                    run(0, blocks * threads)

    return start


def in_python(program: Program, blocks: int, values: tuple[Any, ...], buffers: Any) -> None:
    """Run the kernel as it is written, on NumPy arrays. Its exceptions come through as they are."""
    kernel, order = np.errstate(all="ignore")(program.kernel), random.Random(0)
    shared = np.empty(program.shared_bytes, np.uint8)
    given = unpacking.in_python(values, buffers, {}, shared)
    for block in range(blocks):
        shared[:] = POISON
        run_block(lambda i: kernel(block, i, *given), range(program.threads), order)  # noqa: B023

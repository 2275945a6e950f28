"""From a kernel's signature to its entry: on a GPU, compiled for the CPU, or as plain Python.

A CUDA kernel starts with the numbers of its block and its thread: `softmax(block, thread, x, out)`.
A launch passes words. The first is the address of the device's record of faults.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
import random
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from llvmlite import ir

from minitensor.core.errors import DeviceError
from minitensor.core.loading import first_use
from minitensor.machinery.binding import Group, Kind, Laid, Number
from minitensor.machinery.cpu import native
from minitensor.machinery.cuda.intrinsics import RAISED, waits
from minitensor.machinery.instructions import (
    I8,
    I32,
    I64,
    Access,
    Builder,
    Register,
    TupleType,
    call_named,
    instruction,
    on_gpu,
    word_at,
)
from minitensor.machinery.intrinsics import unravel
from minitensor.machinery.signatures import Memory, size_of
from minitensor.machinery.unpacking import Arguments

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


class _FromLaunch(Arguments):
    """Given the tuple of the words; or, on the CPU, their address and that of the shared memory."""

    @staticmethod
    def word(builder: Builder, given: Sequence[Any], index: int) -> Register:
        if on_gpu(builder):
            return builder.extract_value(given[0], index)
        return word_at(builder, given[0], I64(index))

    def locate(self, builder: Builder, given: Sequence[Any], x: Laid) -> Any:
        shared = x.memory is Memory.SHARED
        address = self.number(builder, given, x.offset if shared else x.buffer)
        if not on_gpu(builder):
            return builder.add(given[1], address) if shared else address
        if shared:
            room = ir.ArrayType(I8, size_of(x.element) * math.prod(x.shape))  # type: ignore[arg-type]
            start = ir.GlobalVariable(
                builder.module, room, f"shared_{len(builder.module.globals)}", 3
            )
            start.linkage, start.align, start.initializer = "internal", 16, room(ir.Undefined)
            start = builder.bitcast(start, I8.as_pointer(3))
        else:
            start = builder.inttoptr(address, I8.as_pointer(1))
        return builder.addrspacecast(start, I8.as_pointer())


@instruction(lambda: TupleType(tuple, (np.int64, np.int64)))
def _block_and_thread(builder: Builder) -> list[Register]:
    names = [f"llvm.nvvm.read.ptx.sreg.{name}.x" for name in ("ctaid", "tid")]
    return [builder.zext(call_named(builder, name, I32), I64) for name in names]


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

    def bind(words: Any, shared: int) -> Callable[[int, int], None]:
        address, record = words.ctypes.data, int(words[0])

        def run(first: int, end: int) -> None:
            if code(address, shared, program.threads, first, end) == native.RAISED:
                ctypes.c_int64.from_address(record + 8 * RAISED).value = 1
                raise _Raised

        return run

    return functools.partial(_run_on_cpu, program, waits(kernel), bind)


def in_python(program: Program) -> Start:
    """The kernel as it is written, on NumPy arrays. Its exceptions come through as they are."""

    def bind(words: Any, shared: int) -> Callable[[int, int], None]:
        given = _decoded(program.kinds, words, shared)

        @np.errstate(all="ignore")
        def run(first: int, end: int) -> None:
            for number in reversed(range(first, end)):
                program.kernel(*divmod(number, program.threads), *given)

        return run

    return functools.partial(_run_on_cpu, program, waits(program.kernel), bind)


class _Raised(Exception):
    """Ends a launch of compiled code, once its exception is on record."""


def _run_on_cpu(
    program: Program, together: bool, bind: Any, blocks: int, given: Sequence[int]
) -> None:
    """Threads that wait for one another are greenlets. Any others are a plain loop."""
    words, threads = np.array(given, np.int64), program.threads
    shared = np.empty(program.shared_bytes // 16 + 4, np.complex128).view(np.uint8)  # aligned
    run, order = bind(words, shared.ctypes.data), random.Random(0)
    with contextlib.suppress(_Raised):
        for first in range(0, blocks * threads, threads) if together else [0]:
            shared[:] = POISON
            if together:
                _greenlets().run_block(run, range(first, first + threads), order)
            else:
                run(0, blocks * threads)
            if (shared[-64:] != POISON).any():
                raise DeviceError("a kernel wrote outside its shared memory")


@functools.cache
def _greenlets() -> Any:
    with first_use():
        from minitensor.machinery.cuda import greenlets
    return greenlets


def _decoded(kind: Kind, words: Any, shared: int) -> Any:
    """What `_FromLaunch` gives, for Python."""
    if isinstance(kind, Group):
        fields = [_decoded(field, words, shared) for field in kind.fields]
        return tuple(fields) if kind.kind is tuple else kind.kind(*fields)
    if isinstance(kind, Number):
        value = np.frombuffer(words, kind.element, 1, 8 * kind.word)[0]
        return int(value) if kind.element is np.int64 else value
    if isinstance(kind, int):
        return kind
    dtype, shape = _dtype(kind.element), [_decoded(n, words, shared) for n in kind.shape]
    steps = kind.steps and tuple(_decoded(n, words, shared) * dtype.itemsize for n in kind.steps)
    is_shared = kind.memory is Memory.SHARED
    address = (
        _decoded(kind.offset if is_shared else kind.buffer, words, shared) + shared * is_shared
    )
    layout = {"shape": tuple(shape), "strides": steps, "typestr": f"|V{dtype.itemsize}"}
    interface = {**layout, "data": (address, Access.READ_ONLY in kind.access), "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface)).view(dtype)


def _dtype(element: Any) -> np.dtype[Any]:
    if isinstance(element, TupleType):
        return np.dtype([("", _dtype(field)) for field in element.fields], align=True)
    return cast("np.dtype[Any]", np.dtype(element))

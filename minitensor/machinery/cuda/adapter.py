"""The one module that imports numba-cuda: it compiles a Program to PTX, or simulates it."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import errors

from minitensor.core.spec import Array
from minitensor.machinery import compiling
from minitensor.machinery.cpu import native
from minitensor.machinery.cuda.program import (
    BARRIERS,
    BLOCK,
    ITEMS,
    OWN,
    STEPS,
    THREADS,
    Program,
    mutable,
)
from minitensor.machinery.instructions import I8, I64, Instruction, call_named, pointer, words
from minitensor.machinery.linker import Linker, does_not_compile, types
from minitensor.scalar_math import by_type

# numba-cuda 0.30 names a function that NumPy 2.5 has dropped, and others that it has deprecated.
vars(np).setdefault("row_stack", np.vstack)
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from numba import cuda

_step: Any
_mutable: Any
_shared: Any
_KEPT: Any


def _kernel(given: Any) -> None:
    """Every kernel. The four names with underscores are bound for each Program."""
    p, shared, kept = _mutable(given, given[0]), _shared(), _mutable(_KEPT, _KEPT[0])  # noqa: F821
    item = np.int64(cuda.blockIdx.x)
    while item < p[ITEMS]:
        for number in range(p[STEPS]):
            _step(p, np.int64(cuda.threadIdx.x), item, number, shared, kept)  # noqa: F821
            if p[BARRIERS]:
                cuda.syncthreads()
        item += cuda.gridDim.x


def _bound(program: Program, step: Any, to_pointer: Any, shared: Any) -> Any:
    names = {**globals(), "_step": step, "_mutable": to_pointer, "_shared": shared}
    names["_KEPT"] = program.kept or (0,)
    kernel = FunctionType(_kernel.__code__, names, program.name)
    kernel.__qualname__ = program.name
    return kernel


def host_memory(program: Program) -> Array:
    """Room for `native_steps`: what each thread keeps, the shared memory, and 64 spare bytes."""
    size = BLOCK * np.array(program.kept).nbytes + program.shared_bytes + 64
    return np.zeros(size // 16 + 1, np.complex128).view(np.uint8)[:size]  # aligned to 16


def native_steps(program: Program) -> Callable[[Any, range, int, range, int], None]:
    """`run(p, threads, item, numbers, memory)`: the step as machine code for the CPU.

    It has Numba's typing and no Python in it. Each thread in turn takes all those steps.
    """
    step, size, example = program.step, np.array(program.kept).nbytes, (*program.kept, 0)[0]

    def on_host(
        p: int, first: int, end: int, stride: int, item: int, low: int, high: int, memory: int
    ) -> int:
        for thread in range(first, end, stride):
            kept = pointer(memory + thread * size, example)
            for number in range(low, high):
                step(words(p), thread, item, number, memory + BLOCK * size, kept)
        return 0

    signature = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 7)
    code = signature(native.address(on_host))

    def run(p: Any, threads: range, item: int, numbers: range, memory: int) -> None:
        code(
            p, threads.start, threads.stop, threads.step, item, numbers.start, numbers.stop, memory
        )

    return run


def simulated(program: Program) -> Callable[[int, int, Any], None]:
    """`launch(blocks, threads, parameters)`, on Numba's simulator of threads and barriers."""
    # The simulator makes its shared array on first use, with no lock, so racing threads can each
    # get their own. Its blocks run one at a time, and this one array serves them all.
    memory, run = host_memory(program), native_steps(program)

    def step(p: Any, thread: int, item: int, number: int, shared: int, kept: Any) -> None:
        played = range(thread, BLOCK if program.kept else p[THREADS], p[THREADS])
        run(p, played, item, range(number, number + 1), shared)

    kernel = cuda.jit(_bound(program, step, lambda values, _: values, lambda: memory.ctypes.data))

    def launch(blocks: int, threads: int, parameters: Any) -> None:
        # The simulator polls its threads, and each would otherwise wait 5 ms for its turn.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            kernel[blocks, threads](parameters)
        finally:
            sys.setswitchinterval(interval)

    return launch


def _shared_memory(size: int) -> Instruction:
    """The address of a block's shared memory, aligned for sixteen-byte accesses."""

    def emit(builder: Any) -> Any:
        kind = ir.ArrayType(I8, size)
        memory = ir.GlobalVariable(builder.module, kind, "block_memory", addrspace=3)
        memory.linkage, memory.align, memory.initializer = "internal", 16, kind(ir.Undefined)
        return builder.ptrtoint(builder.addrspacecast(memory, kind.as_pointer()), I64)

    return Instruction(emit, "int64")


def _libdevice(name: str) -> by_type:
    def emit(builder: Any, *values: Any) -> Any:
        suffix = "f" if values[0].type.intrinsic_name == "f32" else ""
        return call_named(builder, f"__nv_{name}{suffix}", values[0].type, *values)

    return by_type(real=Instruction(emit, "widest"))


@functools.cache
def _linker() -> Linker:
    from numba.cuda import extending

    spelled = {
        getattr(np, name): _libdevice(name) for name in ("floor", "ceil", "trunc", "rint", "fmod")
    }
    return Linker(extending, {"forceinline": True}, spelled)


@contextlib.contextmanager
def _compiling_for(capability: tuple[int, int]) -> Iterator[None]:
    """numba-cuda asks the current device what to compile helpers for. There may be none."""
    from numba.cuda import dispatcher

    ask = dispatcher.get_current_device
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=capability)
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            yield
    finally:
        dispatcher.get_current_device = ask


def ptx_of(program: Program, capability: tuple[int, int], threads: int) -> str:
    """PTX with one entry, whose parameters are all 64-bit integers."""
    parts = program.step, mutable, _shared_memory(program.shared_bytes or 1)
    kernel = _bound(program, *map(_linker().link, parts))
    signature = (types.UniTuple(types.int64, OWN + program.parameters),)
    # Told only the block size, ptxas spills a few registers so as to fit more blocks.
    bounds = threads, 2
    try:
        with compiling.timed(program.name), _compiling_for(capability):
            ptx, _ = cuda.compile_ptx(kernel, signature, cc=capability, launch_bounds=bounds)
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise does_not_compile(error) from None
    if outside := re.findall(r"\.extern\s+\.func[^;]*?(\w+)\s*\(\s*\.param", ptx):
        raise TypeError(f"the formula does not compile for CUDA: it needs {outside[0]}")
    return str(ptx)

"""The one module that imports numba-cuda: it compiles a Program to PTX."""

from __future__ import annotations

import contextlib
import functools
import re
import warnings
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.core import errors

from minitensor.machinery import compiling
from minitensor.machinery.cuda.entries import Program, for_gpu
from minitensor.machinery.cuda.intrinsics import BLOCK
from minitensor.machinery.instructions import I32, I64, Instruction, call_named
from minitensor.machinery.intrinsics import index_type
from minitensor.machinery.linker import Linker, does_not_compile, types
from minitensor.scalar_math import by_type, circular, reals

# numba-cuda 0.30 names a function that NumPy 2.5 has dropped, and others that it has deprecated.
vars(np).setdefault("row_stack", np.vstack)
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from numba import cuda


def _libdevice(name: str) -> by_type:
    def emit(builder: Any, *values: Any) -> Any:
        suffix = "f" if values[0].type.intrinsic_name == "f32" else ""
        return call_named(builder, f"__nv_{name}{suffix}", values[0].type, *values)

    return by_type(real=Instruction(emit, "widest"))


@functools.cache
def _linker(narrow: bool) -> Linker:
    """One for each width of indices, since a linker keeps the helpers that it has compiled."""
    from numba.cuda import extending

    names = "floor", "ceil", "trunc", "rint", "fmod"
    own = {getattr(np, x): x for x in names}
    # For float32 these formulas work in float64, which most GPUs are slow at.
    own |= {circular.sin: "sin", circular.cos: "cos", circular.tan: "tan", reals.fmod: "fmod"}
    own |= {circular.hypot: "hypot", reals.narrow_power: "pow"}
    return Linker(extending, {"forceinline": True}, {f: _libdevice(x) for f, x in own.items()})


@contextlib.contextmanager
def _compiling_for(capability: tuple[int, int], narrow: bool) -> Iterator[None]:
    """numba-cuda asks the current device what to compile helpers for. There may be none."""
    from numba.cuda import dispatcher

    ask, before = dispatcher.get_current_device, index_type.set(I32 if narrow else I64)
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=capability)
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            yield
    finally:
        dispatcher.get_current_device = ask
        index_type.reset(before)


def ptx_of(program: Program, capability: tuple[int, int]) -> str:
    """PTX with one entry, whose parameters are the words."""
    signature = (types.UniTuple(types.int64, program.words),)
    # Told only the block size, ptxas spills a few registers so as to fit more blocks.
    bounds = program.threads, 2 if program.threads <= BLOCK and program.narrow else 1
    try:
        with compiling.timed(program.name), _compiling_for(capability, program.narrow):
            entry = _linker(program.narrow).specialise(for_gpu(program))
            ptx, _ = cuda.compile_ptx(entry, signature, cc=capability, launch_bounds=bounds)
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise does_not_compile(error) from None
    if outside := re.findall(r"\.extern\s+\.func[^;]*?(\w+)\s*\(\s*\.param", ptx):
        raise TypeError(f"the formula does not compile for CUDA: it needs {outside[0]}")
    return str(ptx)

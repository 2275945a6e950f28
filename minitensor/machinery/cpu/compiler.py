"""Compiling a plain function, and all that it calls, to LLVM IR."""

from __future__ import annotations

import functools
from typing import Any, cast

import numba
from llvmlite import ir
from numba import extending
from numba.core import errors
from numba.core.registry import cpu_target

from minitensor.machinery import arrays
from minitensor.machinery.cpu.builder import Frugal
from minitensor.machinery.cpu.generation import Generation
from minitensor.machinery.cpu.native import RAISED
from minitensor.machinery.cpu.pipeline import Pipeline, Text
from minitensor.machinery.instructions import I64
from minitensor.machinery.linker import Linker, does_not_compile, types
from minitensor.machinery.unpacking import Entry

_numba: Any = numba

# No fastmath: it would make `isnan` false. Kernels ask for fused and regrouped arithmetic by name.
_OPTIONS = {
    "boundscheck": True,  # for arrays in users' formulas; kernels' own are in `arrays.py`
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": Pipeline,
    "forceinline": True,
}


@functools.cache
def _linker(allocates: bool) -> Linker:
    return Linker(extending, {**_OPTIONS, "_nrt": allocates}, {})


def assembly(entry: Entry) -> str:
    """The machine code as text. This compiles it afresh."""
    return lowered(entry, "entry").assembly()


def _by_numba(entry: Entry, given: tuple[Any, ...], allocates: bool = False) -> Any:
    """Numba's result. Its allocator slows every view, so only a kernel that needs it has it."""
    disabled, _numba.config.DISABLE_JIT = _numba.config.DISABLE_JIT, 0  # we need machine code
    try:
        compile_now = _numba.njit(given, **_OPTIONS, _nrt=allocates)
        return compile_now(_linker(allocates).specialise(entry.kernel)).overloads[given]
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        if allocates or not any(getattr(x, "access", 0) for x in given):
            raise does_not_compile(error) from None
    finally:
        _numba.config.DISABLE_JIT = disabled
    return _by_numba(entry, given, allocates=True)


def lowered(entry: Entry, symbol: str) -> Generation:
    """The kernel's module, with a C function that calls it as Numba's own functions would."""
    leading = [types.range_state64_type if x is range else types.int64 for x in entry.leading]
    rest = arrays.numba_type(cast("Any", entry.returns)())
    result = _by_numba(entry, (*leading, *rest))
    context, described = result.target_context, result.fndesc
    outer = context.create_module(symbol)
    function = ir.Function(outer, ir.FunctionType(I64, [I64] * entry.inputs), symbol)
    builder = Frugal(function.append_basic_block())
    called = context.declare_function(outer, described), described.restype, described.argtypes
    unpacked = entry.emit(builder, *function.args)

    def call(*first: Any) -> Any:
        pairs = zip(described.argtypes, [*first, *unpacked], strict=True)
        given = [arrays.closed(context, builder, *pair) for pair in pairs]
        status, value = context.call_conv.call_function(builder, *called, given)
        with builder.if_then(status.is_error, likely=False):
            builder.ret(I64(RAISED))
        return value

    returned = entry.run(builder, function.args, call)
    builder.ret(returned if getattr(returned, "type", None) == I64 else I64(0))
    library = Text(context.codegen())
    library.add_ir_module(outer, builder.finish)
    library.add_linking_library(result.library)
    return Generation(library.texts(), symbol)


def load_runtime() -> None:
    """Have Numba tell LLVM where its helper functions are."""
    cpu_target.target_context.refresh()

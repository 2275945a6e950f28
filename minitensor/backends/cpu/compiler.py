"""Compiling a plain function, and all that it calls, to an object file. The one user of Numba."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import extending
from numba.core import errors, types
from numba.core.registry import cpu_target
from numba.np.numpy_support import as_dtype

from minitensor.backends import formulas
from minitensor.backends.cpu import instructions
from minitensor.backends.cpu.native import RAISED
from minitensor.backends.cpu.target import host
from minitensor.scalar_math import by_type, primitives

_numba: Any = numba
_extending: Any = extending
_types: Any = types

# No fastmath: it would make `isnan` false. Kernels ask for fused and regrouped arithmetic by name.
_OPTIONS = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

_PRIMITIVES: dict[Any, instructions.Instruction] = {
    primitives.muladd: instructions.fused_muladd,
    primitives.bits_of: instructions.bits_of,
    primitives.float32_from_bits: instructions.float32_from_bits,
    primitives.float64_from_bits: instructions.float64_from_bits,
}
_linked: dict[str, Any] = {}


def compile_function(function: Callable[..., object], symbol: str) -> tuple[bytes, bool]:
    """An object file that defines `symbol`, and whether it calls into Numba's own runtime."""
    count = function.__code__.co_argcount
    signature = _types.int64(*[_types.int64] * count)
    disabled, _numba.config.DISABLE_JIT = _numba.config.DISABLE_JIT, 0  # kernels need pointers
    try:
        compiled = _numba.njit(signature, **_OPTIONS)(_specialise(function, single=False))
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise TypeError(f"the formula does not compile: {_cause(error)}") from None
    finally:
        _numba.config.DISABLE_JIT = disabled
    result = compiled.overloads[signature.args]
    if result.library.has_dynamic_globals:
        raise TypeError("the formula refers to an array too large to compile in; pass an operand")
    module = llvm.parse_assembly(result.library.get_llvm_str())
    module.link_in(llvm.parse_assembly(_entry(module, symbol, result.fndesc.mangled_name, count)))
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and value.name != symbol:
            value.linkage = "internal"
    outside = [x.name for x in [*module.functions, *module.global_variables] if x.is_declaration]
    return host().machine().emit_object(module), not all(map(_process_has, outside))


def load_runtime() -> None:
    """Have Numba tell LLVM where its helper functions are."""
    cpu_target.target_context.refresh()


def _process_has(name: str) -> bool:
    return name.startswith("llvm.") or (
        sys.platform != "win32" and hasattr(ctypes.CDLL(None), name)
    )


def _cause(error: Exception) -> str:
    """The lines of Numba's long report that say what is wrong."""
    lines = [line.strip() for line in str(error).splitlines()]
    telling = (
        "Untyped",
        "Unknown attribute",
        "Cannot",
        "Use of",
        "No conversion",
        ">>>",
        "Invalid",
    )
    found = [line.removeprefix(">>> ") for line in lines if line.startswith(telling)]
    return found[-1] if found else " ".join(lines)[:400]


def _entry(module: Any, symbol: str, inner: str, count: int) -> str:
    """A C function around one of Numba's, which returns a status and writes its result."""
    arguments = "".join(f", i64 %a{i}" for i in range(count))
    return f"""
        target datalayout = "{module.data_layout}"
        target triple = "{module.triple}"
        declare i32 @"{inner}"(ptr, ptr{arguments})
        define i64 @{symbol}({arguments[2:]}) {{
            %result = alloca i64
            %exception = alloca ptr
            %status = call i32 @"{inner}"(ptr %result, ptr %exception{arguments})
            %fine = icmp eq i32 %status, 0
            %value = load i64, ptr %result
            %answer = select i1 %fine, i64 %value, i64 {RAISED}
            ret i64 %answer
        }}
    """


def _specialise(function: Any, *, single: bool) -> Any:
    """A copy of the function that Numba can compile, with float32 constants if `single`."""

    def convert(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(convert, value))
        if single and type(value) in (float, complex):
            with np.errstate(over="ignore"):
                return np.float32(value) if type(value) is float else np.complex64(value)
        return _link(value)

    return formulas.rebuild(function, convert)


def _link(value: Any) -> Any:
    """What stands for a function or an instruction in compiled code."""
    value = formulas.plain(value)
    value = _PRIMITIVES.get(value, value) if formulas.is_formula(value) else value
    if not (formulas.is_formula(value) or isinstance(value, by_type | instructions.Instruction)):
        return value
    # By content, not identity: a function whose helper has changed is another function.
    key = formulas.fingerprint(value)
    if key not in _linked:
        is_instruction = isinstance(value, instructions.Instruction)
        _linked[key] = _intrinsic(value) if is_instruction else _overload(value, key)
    return _linked[key]


def _overload(formula: Any, key: str) -> Any:
    def stand_in(*arguments: Any) -> None: ...

    # Copied now, while the formula's helpers and constants are still those that `key` names.
    _linked[key] = stand_in
    cases = formula.cases if isinstance(formula, by_type) else {"": formula}
    versions = {
        name: [_specialise(_as_function(case), single=single) for single in (False, True)]
        for name, case in cases.items()
    }

    def choose(*arguments: Any) -> Any:
        floats = [x for x in arguments if isinstance(x, _types.Float | _types.Complex)]
        single = bool(floats) and all(x in (_types.float32, _types.complex64) for x in floats)
        if isinstance(formula, by_type):
            return versions[formula.case(as_dtype(_types.unliteral(arguments[0])))][single]
        return versions[""][single]

    stand_in.__name__ = stand_in.__qualname__ = getattr(formula, "__name__", "by_type")
    options = {**_OPTIONS, "forceinline": True}
    _extending.overload(stand_in, jit_options=options, strict=False)(choose)
    return stand_in


def _as_function(case: Any) -> Any:
    has_body = formulas.is_formula(case) and case not in _PRIMITIVES
    return case if has_body else lambda *arguments: case(*arguments)


def _intrinsic(instruction: instructions.Instruction) -> Any:
    def declare(typing_context: Any, *given: Any) -> Any:
        taken = [_types.int64 if isinstance(x, _types.Integer) else x for x in given]
        if instruction.returns == "pointer":
            taken[1:] = map(_types.unliteral, given[1:])
            returns = _types.CPointer(taken[-1])
        elif instruction.returns == "widest":
            widest = max(taken, key=lambda x: x.bitwidth)
            returns, taken = widest, [widest] * len(taken)
        elif instruction.returns == "bits":
            returns = _types.Integer.from_bitwidth(taken[0].bitwidth)
        else:
            returns = getattr(_types, instruction.returns)

        def emit(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = (
                [
                    context.cast(builder, builder.extract_value(packed[0], i), given[i], taken[i])
                    for i in range(len(given))
                ]
                if given
                else []
            )
            result = instruction.emit(builder, *arguments)
            return context.get_dummy_value() if returns is _types.void else result

        return returns(_types.StarArgTuple.from_types(given)), emit

    return _extending.intrinsic(declare)

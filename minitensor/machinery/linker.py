"""Making plain functions, by_type formulas and instructions callable from Numba's compiled code."""

from __future__ import annotations

import linecache
import os
import re
from typing import Any

import numba
import numpy as np
from numba.core import types as numba_types
from numba.np.numpy_support import as_dtype

import minitensor
from minitensor.machinery import arrays, formulas, instructions
from minitensor.machinery.instructions import Instruction
from minitensor.scalar_math import by_type, primitives

types: Any = numba_types  # Numba's own annotations of it are incomplete

_TELLING = "Untyped", "Unknown attribute", "Cannot", "Use of", "No conversion", ">>>", "Invalid"
_PRIMITIVES: dict[Any, Any] = {
    primitives.muladd: instructions.fused_muladd,
    primitives.exact_muladd: instructions.exact_muladd,
    primitives.polynomial: instructions.horner,
    primitives.regrouped_sum: instructions.add_in_any_order,
    primitives.regrouped_product: instructions.multiply_in_any_order,
    primitives.larger: instructions.extreme("maximum", ">"),
    primitives.smaller: instructions.extreme("minimum", "<"),
    primitives.bits_of: instructions.bits_of,
    primitives.float32_from_bits: instructions.float32_from_bits,
    primitives.float64_from_bits: instructions.float64_from_bits,
}


class Linker:
    """For one target: its `extending` module, its options, and what it spells otherwise."""

    _extending: Any
    _options: dict[str, Any]
    _replacements: dict[Any, Any]
    _linked: dict[str, Any]

    def __init__(
        self, extending: Any, options: dict[str, Any], replacements: dict[Any, Any]
    ) -> None:
        self._extending, self._options = extending, options
        self._replacements, self._linked = {**_PRIMITIVES, **replacements}, {}
        arrays.register(extending)

    def specialise(self, function: Any, *, single: bool = False) -> Any:
        """A copy of the function that Numba can compile, with float32 constants if `single`."""

        def convert(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(convert, value))
            if single and type(value) in (float, complex):
                with np.errstate(over="ignore"):
                    return np.float32(value) if type(value) is float else np.complex64(value)
            return self.link(value)

        return formulas.rebuild(function, convert)

    def link(self, value: Any) -> Any:
        """What stands for a function or an instruction in compiled code."""
        value = formulas.plain(value)
        value = self._replacements.get(value, value) if callable(value) else value
        if not (formulas.is_formula(value) or isinstance(value, by_type | Instruction)):
            return value
        # By content, not identity: a function whose helper has changed is another function.
        key = formulas.fingerprint(value)
        if key not in self._linked:
            if isinstance(value, Instruction):
                self._linked[key] = self._intrinsic(value)
            else:
                self._overload(value, key)
        return self._linked[key]

    def _overload(self, formula: Any, key: str) -> None:
        def stand_in(*arguments: Any) -> None: ...

        def choose(*arguments: Any) -> Any:
            floats = [x for x in arguments if isinstance(x, types.Float | types.Complex)]
            single = bool(floats) and all(x in (types.float32, types.complex64) for x in floats)
            if isinstance(formula, by_type) and isinstance(arguments[0], types.Array):
                return versions.get("array", [None])[0]
            if isinstance(formula, by_type):
                return versions[formula.case(as_dtype(types.unliteral(arguments[0])))][single]
            return versions[""][single]

        stand_in.__name__ = stand_in.__qualname__ = getattr(formula, "__name__", "by_type")
        self._extending.overload(stand_in, jit_options=self._options, strict=False)(choose)
        cases = formula.cases if isinstance(formula, by_type) else {"": formula}
        self._linked[key] = stand_in  # already, in case the formula calls itself
        try:  # Copied now, while the formula's helpers and constants are those that `key` names.
            versions = {
                name: [
                    self.specialise(self._with_body(case), single=single)
                    for single in (False, True)
                ]
                for name, case in cases.items()
            }
        except BaseException:
            del self._linked[key]
            raise

    def _with_body(self, case: Any) -> Any:
        has_body = formulas.is_formula(case) and case not in self._replacements
        return case if has_body else lambda *arguments: case(*arguments)

    def _intrinsic(self, instruction: Instruction) -> Any:
        def declare(typing_context: Any, *given: Any) -> Any:
            def emit(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                values = [builder.extract_value(packed[0], i) for i in range(len(given))]
                return emitted(instruction, context, builder, given, values)

            return result_of(instruction, given)(types.StarArgTuple.from_types(given)), emit

        intrinsic = self._extending.intrinsic(declare)
        intrinsic.instruction = instruction  # for a compiler that has a shorter way to it
        return intrinsic


def result_of(instruction: Instruction, given: tuple[Any, ...]) -> Any:
    """The type of what an instruction gives, for arguments of some types."""
    return _signature(instruction.returns, given)[1]


def emitted(
    instruction: Instruction, context: Any, builder: Any, given: tuple[Any, ...], values: list[Any]
) -> Any:
    """Emit an instruction, for values of some types."""
    taken, returns = _signature(instruction.returns, given)
    opened = [
        arrays.opened(context, builder, kind, context.cast(builder, value, own, kind))
        for value, own, kind in zip(values, given, taken, strict=True)
    ]
    result = instruction.emit(builder, *opened)
    if returns is types.void:
        return context.get_dummy_value()
    return arrays.closed(context, builder, returns, result)


def _signature(returns: Any, given: tuple[Any, ...]) -> tuple[list[Any], Any]:
    """The types that an instruction's arguments are cast to, and that of its result."""
    taken = [types.int64 if isinstance(x, types.Integer) else x for x in given]
    if callable(returns):
        return taken, arrays.numba_type(returns(*taken))
    if returns == "widest":
        widest = max(taken, key=lambda x: x.bitwidth)
        return [widest] * len(taken), widest
    if returns == "bits":
        return taken, types.Integer.from_bitwidth(taken[0].bitwidth)
    if returns == "words":
        return taken, types.CPointer(types.int64)
    if returns == "like":
        taken[-1] = types.unliteral(given[-1])
        return taken, taken[-1]
    return taken, getattr(types, returns)


def does_not_compile(error: Exception) -> TypeError:
    """A short error, from the line of Numba's long report that says what is wrong, and where."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines()]
    found = [line.removeprefix(">>> ") for line in lines if line.startswith(_TELLING)]
    reason = found[-1] if found else " ".join(lines)[:400]
    if "No implementation" in text and reason.endswith(")"):
        reason = f"Numba has no form of {reason.replace('by_type', 'a math function for ')}"
    if "NRT required" in text or "array_allocate" in text:
        reason = "it cannot make new arrays; write a loop, or declare Shared memory"
    elif "setitem(array" in reason and "READ_ONLY" in reason.partition(")")[0]:
        reason = "an Input cannot be written"
    elif reason.startswith("Cannot cast") or ("setitem" in reason and "AS_NUMPY" not in reason):
        reason = "it must return one number, of the op's kind"
    reason = re.sub(r"array\((\w+), (\d+)d, \w, [\w|]+\)", r"\2-d \1 array", reason)
    return TypeError(f"the formula does not compile: {reason}{_users_line(text)}")


def _users_line(report: str) -> str:
    """The innermost place in the report that is neither ours nor Numba's."""
    libraries = tuple(os.path.dirname(str(x.__file__)) + os.sep for x in (minitensor, numba))
    for match in re.finditer(r'File "(.+)", line (\d+)|During: .* at (.+) \((\d+)\)', report):
        path, number = match[1] or match[3], int(match[2] or match[4])
        path = os.path.abspath(path) if os.path.exists(path) else path
        if not path.startswith(libraries) and "numba_cuda" not in path and path != "<string>":
            line = linecache.getline(path, number).strip()
            return f'\n  File "{path}", line {number}\n    {line}'
    return ""

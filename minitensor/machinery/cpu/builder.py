"""A builder of LLVM IR that writes down only the values that something uses.

Numba holds an array or a tuple as one value, so most of what it emits packs fields that the next
line unpacks. Each such line would be built, printed, parsed and deleted again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

from minitensor.machinery.instructions import Register, is_constant

_Value: Any = ir.Value
_Builder: Any = ir.IRBuilder
_TRUTH = ir.IntType(1)
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "{}lt", "<=": "{}le", ">": "{}gt", ">=": "{}ge"}


class _Pure(_Value):  # type: ignore[misc]
    """An instruction with no effect but its value. `form` is its text, around the operands."""

    is_used = False
    text = ""

    def __init__(
        self, name: str, kind: Any, opname: str, form: str, operands: Sequence[Register]
    ) -> None:
        self._name, self.type, self.opname = name, kind, opname
        self.form, self.operands = form, operands

    def get_reference(self) -> str:
        self.is_used = True
        return self._name

    def write(self) -> None:
        names = [x.get_reference() for x in self.operands]
        self.text = f"{self._name} = {self.opname} {self.form.format(*self.operands, *names)}"

    def __str__(self) -> str:
        return self.text


def _arithmetic(opname: str) -> Callable[..., Register]:
    def emit(self: Any, a: Register, b: Register, name: str = "", flags: Any = ()) -> Register:
        return self._pure(a.type, " ".join([opname, *flags]), "{0.type} {2}, {3}", a, b)

    return emit


class Frugal(_Builder):  # type: ignore[misc]
    """For one function. Call `finish` when nothing more will change."""

    def __init__(self, block: Any) -> None:
        super().__init__(block)
        self._values: list[_Pure] = []

    def finish(self) -> None:
        """Drop what is not used. To print an instruction is to use its operands."""
        for block in self.function.blocks:
            for instruction in block.instructions:
                str(instruction)  # which it keeps
        for value in reversed(self._values):
            if value.is_used:
                value.write()
        for block in self.function.blocks:
            block.instructions = [x for x in block.instructions if getattr(x, "is_used", True)]

    def _pure(self, kind: Any, opname: str, form: str, *operands: Register) -> Register:
        value = _Pure(f"%v.{len(self._values)}.", kind, opname, form, operands)
        self._values.append(value)
        self._block.instructions.insert(self._anchor, value)
        self._anchor += 1
        return value

    add, sub, and_, or_, xor = map(_arithmetic, ["add", "sub", "and", "or", "xor"])
    _mul, _sdiv = map(_arithmetic, ["mul", "sdiv"])

    def mul(self, a: Register, b: Register, name: str = "", flags: Any = ()) -> Register:
        if is_constant(a, 0) or is_constant(b, 1):
            return a
        return b if is_constant(a, 1) else self._mul(a, b, name, flags)

    def gep(self, pointer: Register, indices: Any, *more: Any, **named: Any) -> Register:
        if len(indices) != 1 or more or named or not hasattr(pointer.type, "pointee"):
            return super().gep(pointer, indices, *more, **named)
        form = "{0.type.pointee}, {0.type} {2}, {1.type} {3}"
        return self._pure(pointer.type, "getelementptr", form, pointer, *indices)

    def sdiv(self, a: Register, b: Register, name: str = "", flags: Any = ()) -> Register:
        """A step that became a stride in bytes often becomes a step again."""
        if isinstance(a, _Pure) and a.opname == "mul nsw" and a.operands[1] == b:
            return a.operands[0]
        return self._sdiv(a, b, name, flags)

    def _icmp(self, sign: str, comparison: str, a: Register, b: Register, name: str) -> Register:
        if isinstance(a.type, ir.VectorType):
            return super()._icmp(sign, comparison, a, b, name)
        opname = f"icmp {_COMPARISONS[comparison].format(sign)}"
        return self._pure(_TRUTH, opname, "{0.type} {2}, {3}", a, b)

    def select(
        self, test: Register, a: Register, b: Register, name: str = "", flags: Any = ()
    ) -> Register:
        form = "{0.type} {3}, {1.type} {4}, {2.type} {5}"
        return self._pure(a.type, " ".join(["select", *flags]), form, test, a, b)

    def insert_value(self, whole: Register, part: Register, where: Any, name: str = "") -> Register:
        field, *inner = [where] if isinstance(where, int) else where
        if inner:
            part = self.insert_value(self.extract_value(whole, field), part, inner)
        form = f"{{0.type}} {{2}}, {{1.type}} {{3}}, {field}"
        value = self._pure(whole.type, "insertvalue", form, whole, part)
        value.fields = {**getattr(whole, "fields", {}), field: part}
        return value

    def extract_value(self, whole: Register, where: Any, name: str = "") -> Register:
        for field in [where] if isinstance(where, int) else where:
            part = getattr(whole, "fields", {}).get(field)
            if part is None:
                kind, form = whole.type.elements[field], f"{{0.type}} {{1}}, {field}"
                part = self._pure(kind, "extractvalue", form, whole)
            whole = part
        return whole

"""Instructions, sorted into the few kinds that `following` tells apart on any version of Python."""

from __future__ import annotations

import dis
import enum
import functools
from types import CodeType
from typing import Any, NamedTuple

from minitensor.compiler.obstacles import Place


class Kind(enum.Enum):
    """What an instruction does, as far as it matters here."""

    NOTHING = enum.auto()
    CONSTANT = enum.auto()
    NULL = enum.auto()  # fills the spare place beside a function that is about to be called
    LOCALS = enum.auto()
    STORE_AND_LOAD = enum.auto()  # of two locals
    CELL = enum.auto()
    GLOBAL = enum.auto()
    ATTRIBUTE = enum.auto()
    ITEM = enum.auto()
    CALL = enum.auto()
    COMPUTE = enum.auto()  # takes some values and leaves one
    IDENTITY = enum.auto()  # the same, but it does not look into them
    BRANCH = enum.auto()
    BRANCH_ON_NONE = enum.auto()
    SET_CELL = enum.auto()
    SET_GLOBAL = enum.auto()
    SET_ATTRIBUTE = enum.auto()
    ANY_ATTRIBUTE = enum.auto()  # reads a name of something that cannot be told
    MATCH = enum.auto()
    IMPORT = enum.auto()
    RAISE_AGAIN = enum.auto()
    UNKNOWN_NAME = enum.auto()
    OTHER = enum.auto()  # does anything at all with the stack, but looks up no name


class Instruction(NamedTuple):
    kind: Kind
    argument: Any
    effect: int  # on the height of the stack
    place: Place


_BY_NAME = {
    name: kind
    for kind, names in {
        Kind.NOTHING: "NOP RESUME PRECALL KW_NAMES NOT_TAKEN JUMP_FORWARD",
        Kind.CONSTANT: "LOAD_CONST LOAD_SMALL_INT",
        Kind.NULL: "PUSH_NULL",
        Kind.CELL: "LOAD_DEREF",
        Kind.GLOBAL: "LOAD_GLOBAL",
        Kind.ATTRIBUTE: "LOAD_ATTR LOAD_METHOD",
        Kind.ITEM: "BINARY_SUBSCR",
        Kind.CALL: "CALL",
        Kind.COMPUTE: "BINARY_OP BINARY_SLICE BUILD_LIST BUILD_MAP BUILD_SLICE BUILD_STRING "
        "BUILD_TUPLE CALL_KW COMPARE_OP CONTAINS_OP CONVERT_VALUE FORMAT_SIMPLE FORMAT_VALUE "
        "FORMAT_WITH_SPEC LOAD_COMMON_CONSTANT TO_BOOL UNARY_NEGATIVE UNARY_NOT",
        Kind.IDENTITY: "IS_OP",
        Kind.SET_CELL: "STORE_DEREF DELETE_DEREF",
        Kind.SET_GLOBAL: "STORE_GLOBAL DELETE_GLOBAL",
        Kind.SET_ATTRIBUTE: "STORE_ATTR DELETE_ATTR",
        Kind.ANY_ATTRIBUTE: "LOAD_SUPER_ATTR IMPORT_FROM",
        Kind.MATCH: "MATCH_CLASS",
        Kind.IMPORT: "IMPORT_NAME",
        Kind.STORE_AND_LOAD: "STORE_FAST_LOAD_FAST",
        Kind.OTHER: "LOAD_FAST_AND_CLEAR",
    }.items()
    for name in names.split()
}
STORES: tuple[Kind, ...] = (Kind.SET_CELL, Kind.SET_GLOBAL, Kind.SET_ATTRIBUTE)


def _kind(step: dis.Instruction) -> Kind:
    name = step.opname
    if name == "BINARY_OP" and step.argrepr == "[]":
        return Kind.ITEM
    if name == "RAISE_VARARGS" and not step.arg:
        return Kind.RAISE_AGAIN
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name.startswith("LOAD_FAST"):
        return Kind.LOCALS
    if name.startswith("POP_JUMP"):
        return Kind.BRANCH_ON_NONE if name.endswith("NONE") else Kind.BRANCH
    return Kind.UNKNOWN_NAME if step.opcode in dis.hasname else Kind.OTHER


def instructions(code: CodeType) -> dict[int, Instruction]:
    """A code's instructions, each by the offset of its first prefix, or else by its own."""
    return _instructions(code, code.co_filename)  # codes from two files may be equal


@functools.lru_cache(maxsize=1024)
def _instructions(code: CodeType, file: str) -> dict[int, Instruction]:
    table: dict[int, Instruction] = {}
    start = None
    for step in dis.get_instructions(code):
        start = step.offset if start is None else start
        if step.opname == "EXTENDED_ARG":
            continue
        line = step.positions and step.positions.lineno
        place, effect = Place(file, line or code.co_firstlineno), 0
        if (kind := _kind(step)) is not Kind.OTHER:
            effect = dis.stack_effect(step.opcode, step.arg, jump=False)
        argument = step.argval
        if kind is Kind.LOCALS:
            argument = argument if isinstance(argument, tuple) else (argument,)
        table[start], start = Instruction(kind, argument, effect, place), None
    return table


@functools.lru_cache(maxsize=1024)
def catchers(code: CodeType, offset: int) -> tuple[int | None, ...]:
    """The blocks that an error at an instruction would meet.

    Each is None for a `try`; for a `with`, it is the offset of the call of `__enter__`.
    """
    bytecode: Any = dis.Bytecode(code)
    steps = [x for x in bytecode if x.opname not in ("EXTENDED_ARG", "NOP")]
    entries, found = bytecode.exception_entries, list[int | None]()
    for _ in entries:  # from each handler to the one around it
        covering = [x for x in entries if x.start <= offset < x.end]
        if not covering:
            break
        offset = covering[0].target
        first, *rest = [step.opname for step in steps if step.offset >= offset][:2]
        if rest == ["WITH_EXCEPT_START"] and first == "PUSH_EXC_INFO":
            start = min(x.start for x in entries if x.target == offset)
            found.append(max(step.offset for step in steps if step.offset < start))
        elif first == "PUSH_EXC_INFO":
            found.append(None)
    return tuple(found)

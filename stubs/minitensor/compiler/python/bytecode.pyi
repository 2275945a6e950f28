# Made from the source by tools/make_stubs.py.
"""Instructions, sorted into the few kinds that `following` tells apart on any version of Python."""

import dis
import enum
from types import CodeType
from typing import Any, NamedTuple
from minitensor.compiler.obstacles import Place

class Kind(enum.Enum):
    """What an instruction does, as far as it matters here."""

    NOTHING = enum.auto()
    CONSTANT = enum.auto()
    NULL = enum.auto()
    LOCALS = enum.auto()
    STORE_AND_LOAD = enum.auto()
    CELL = enum.auto()
    GLOBAL = enum.auto()
    ATTRIBUTE = enum.auto()
    ITEM = enum.auto()
    CALL = enum.auto()
    COMPUTE = enum.auto()
    IDENTITY = enum.auto()
    BRANCH = enum.auto()
    BRANCH_ON_NONE = enum.auto()
    SET_CELL = enum.auto()
    SET_GLOBAL = enum.auto()
    SET_ATTRIBUTE = enum.auto()
    ANY_ATTRIBUTE = enum.auto()
    MATCH = enum.auto()
    IMPORT = enum.auto()
    RAISE_AGAIN = enum.auto()
    UNKNOWN_NAME = enum.auto()
    OTHER = enum.auto()

class Instruction(NamedTuple):
    kind: Kind
    argument: Any
    effect: int
    place: Place

STORES: tuple[Kind, ...] = ...

def _kind(step: dis.Instruction) -> Kind: ...
def instructions(code: CodeType) -> dict[int, Instruction]:
    """A code's instructions, each by the offset of its first prefix, or else by its own."""

def _instructions(code: CodeType, file: str) -> dict[int, Instruction]: ...
def catchers(code: CodeType, offset: int) -> tuple[int | None, ...]:
    """The blocks that an error at an instruction would meet.

    Each is None for a `try`; for a `with`, it is the offset of the call of `__enter__`.
    """

"""Following the user's Python through a recorded call, one instruction at a time.

Python does not show its stack of values, so we keep a copy of the top of it, as far as it can be
told without running anything. That gives the receiver of most attributes. An instruction that we do
not model exposes all of the copy, which is always safe.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import inspect
import operator
import posixpath
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from minitensor.compiler.obstacles import MOVE_IT, Place, Refuse
from minitensor.compiler.python import bytecode, purity
from minitensor.compiler.python.attributes import UNKNOWN, attribute, is_back_door
from minitensor.compiler.python.bytecode import Instruction, Kind
from minitensor.compiler.python.guards import MISSING
from minitensor.compiler.python.reach import Reach, contents_of, is_followed
from minitensor.compiler.python.stepping import Stepper
from minitensor.core.tensor import Tensor
from minitensor.core.watching import PACKAGE

MAX_INSTRUCTIONS: int = 2_000_000  # some seconds' worth

_NULL = object()
_COMPILER = f"{PACKAGE}compiler"
_SETTING_UP = ("<frozen importlib", f"{PACKAGE}backends", f"{PACKAGE}machinery")
_FUNCTION_FIELDS = ("__code__", "__defaults__", "__kwdefaults__")


class _Frame:
    """What we know of a running frame."""

    code: CodeType
    offset: int = 0  # of its latest instruction
    stack: list[Any]
    instructions: dict[int, Instruction]
    is_users: bool  # rather than the standard library's

    def __init__(self, frame: FrameType) -> None:
        self.code, self.stack = frame.f_code, []
        self.instructions = bytecode.instructions(frame.f_code)
        self.is_users = not purity.is_library(frame.f_globals.get("__name__"))
        self.is_users |= frame.f_code.co_filename.startswith("<doctest")

    def pop(self, count: int) -> list[Any]:
        return [self.stack.pop() if self.stack else UNKNOWN for _ in range(count)][::-1]


class Follower:
    unfollowed: list[CodeType]  # the user's code that has run `aside`, or that this names
    _reach: Reach
    _refuse: Refuse
    _stepper: Stepper
    _frames: dict[int, _Frame]  # by id, since a frame holds the call's tensors
    _codes: dict[int, CodeType]  # those that have run, and those of the functions that they make
    _checked: dict[int, int]  # by code, how many of its functions have been guarded
    _calls: set[tuple[int, int]]  # by code and offset, the instructions that ran followed code
    _handled: BaseException | None  # by the caller
    _asides: int
    _pauses: int
    _count: int
    _is_told: bool

    def __init__(self, reach: Reach, refuse: Refuse) -> None:
        self._reach, self._refuse = reach, refuse
        self._stepper = Stepper(self._safely(self._enter), self._safely(self._step))
        self._frames, self._codes, self._checked, self.unfollowed = {}, {}, {}, []
        self._asides = self._pauses = self._count = 0
        self._calls, self._handled, self._is_told = set(), sys.exception(), False

    def start(self) -> None:
        self._stepper.start()
        posixpath.normcase("")  # any function of the library: no hook runs inside a debugger's
        if not self._is_told:
            self._refuse("a first call from a debugger's prompt", "call it from the program")

    def stop(self) -> None:
        self._stepper.stop()
        self._frames.clear()

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """A block that each replay runs again, so that it needs no guards."""
        self._asides += 1
        try:
            yield
        finally:
            self._asides -= 1

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """A block that goes unseen, at full speed."""
        self._pauses += 1
        self._stepper.pause()
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._stepper.resume()

    def may_catch(self) -> bool:
        """Whether the user's code would handle an error that was raised here."""
        running = [self._frames[id(x)] for x in callers(sys._getframe()) if self._follows(x)]
        # The error would close those that are suspended.
        generators = [x for x in self._frames.values() if x.code.co_flags & inspect.CO_GENERATOR]
        return any(map(_may_be_iterated, running, running[1:])) or any(
            entry is None or (id(x.code), entry) in self._calls
            for x in running + generators
            for entry in bytecode.catchers(x.code, x.offset)
        )

    def _safely(self, listener: Callable[..., Any]) -> Callable[..., Any]:
        """An error of ours, as when the stack is nearly full, must not reach the user's code."""

        def listen(*event: Any) -> Any:
            try:
                return listener(*event)
            except BaseException as error:
                self._refuse(f"Python that could not be followed ({error!r})", MOVE_IT)
                if not isinstance(error, Exception):
                    raise
            return False

        return listen

    # Frames

    def _enter(self, frame: FrameType) -> bool:
        code, self._is_told = frame.f_code, True
        self._frames.pop(id(frame), None)  # an earlier frame's
        is_known = id(code) in self._reach.functions or id(code) in self._codes
        if self._asides or not is_known:
            if purity.is_library(frame.f_globals.get("__name__")):
                return False
            if self._asides:
                self.unfollowed += _codes_in_reach(frame)
            elif not self._is_setting_up(frame):
                self._reach.place = Place(code.co_filename, code.co_firstlineno)
                self._refuse(f"{code.co_name}, which is called in a way that hides it,", MOVE_IT)
            return False
        known = _Frame(frame)
        if not known.is_users and not self._follows(frame.f_back) and self._is_ours(frame):
            return False
        self._frames[id(frame)] = known
        if self._follows(frame.f_back):
            caller = self._frames[id(frame.f_back)]
            self._calls.add((id(caller.code), caller.offset))
        self._guard_functions(code)
        if code.co_flags & inspect.CO_VARARGS:  # a method's receiver may be among them
            packed = frame.f_locals.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
            for x in packed if type(packed) is tuple else ():
                self._reach.expose(x)
        return True

    def _follows(self, frame: FrameType | None) -> bool:
        known = self._frames.get(id(frame))  # or else an earlier frame's, which had the same id
        return frame is not None and known is not None and known.code is frame.f_code

    def _is_setting_up(self, frame: FrameType) -> bool:
        """Whether a frame is part of an import, or of a back end's loading."""
        for caller in callers(frame):
            if caller.f_code.co_filename.startswith(_SETTING_UP):
                return True
            if self._follows(caller) or caller.f_code.co_filename.startswith(_COMPILER):
                break
        return False

    def _is_ours(self, frame: FrameType) -> bool:
        """Whether a method of the library, which we have called, is of an object of our own."""
        is_method = frame.f_code.co_varnames[:1] == ("self",)
        return is_method and id(frame.f_locals.get("self")) not in self._reach.things

    def _guard_functions(self, code: CodeType) -> None:
        """A frame does not say which function it is of, so it may be any that has its code."""
        reach, functions = self._reach, self._reach.functions.get(id(code), [])
        if id(code) not in self._checked:
            self._codes |= {id(x): x for x in (code, *code.co_consts) if type(x) is CodeType}
        waiting, self._checked[id(code)] = (
            functions[self._checked.get(id(code), 0) :],
            len(functions),
        )
        for function in waiting:
            fields = _FUNCTION_FIELDS[: 3 if code.co_kwonlyargcount else 2]
            for name in fields:
                reach.expose(reach.link(function, name, functools.partial(getattr, function, name)))

    # Instructions

    def _step(self, frame: FrameType, offset: int) -> None:
        known = self._frames.get(id(frame))
        step = known and known.instructions.get(offset)
        if known is None or not step or step.kind is Kind.NOTHING:
            return
        known.offset = offset
        self._count += 1
        if self._count > MAX_INSTRUCTIONS:
            self._refuse("so long a run of Python", "compile the part that uses tensors")
        if known.is_users:
            self._reach.place = step.place
        if step.kind in _LOADS:
            self._load(frame, known, step)
        elif not self._operate(known, step):
            self._note_names(frame, known, step)
            self._expose(known.pop(len(known.stack)))

    def _load(self, frame: FrameType, known: _Frame, step: Instruction) -> None:
        kind, name = step.kind, step.argument
        if kind is Kind.LOCALS:
            known.stack += [_local(frame, x) for x in name]
        elif kind is Kind.GLOBAL:
            known.stack += [_NULL] * (step.effect - 1) + [self._global(frame, name)]
        elif kind is Kind.CELL:
            known.stack.append(self._cell(frame, name))
        else:
            known.stack.append(_NULL if kind is Kind.NULL else name)

    def _operate(self, known: _Frame, step: Instruction) -> bool:
        """Model an instruction that takes values from the stack. False if it is of another kind."""
        kind, stack = step.kind, known.stack
        if kind is Kind.ATTRIBUTE:
            value = self._attribute(known.pop(1)[0], step.argument)
            stack += [_NULL] * step.effect + [value]
        elif kind is Kind.ITEM:
            stack.append(self._item(*known.pop(2)))
        elif kind is Kind.CALL:
            stack.append(self._call(known.pop(step.argument + 2)))
        elif kind is Kind.COMPUTE or kind is Kind.IDENTITY:
            operands = known.pop(1 - step.effect)
            self._expose(operands if kind is Kind.COMPUTE else [])
            stack.append(UNKNOWN)
        elif kind is Kind.BRANCH or kind is Kind.BRANCH_ON_NONE:
            operands = known.pop(1)
            self._expose(operands if kind is Kind.BRANCH else [])
        else:
            return False
        return True

    def _note_names(self, frame: FrameType, known: _Frame, step: Instruction) -> None:
        kind, name = step.kind, step.argument
        if kind is Kind.SET_ATTRIBUTE:
            x = known.pop(1)[0]
            if type(x) is Tensor and not hasattr(Tensor, name):
                self._refuse("giving a tensor an attribute", MOVE_IT)
            self._attribute(x, name)
        elif kind is Kind.SET_GLOBAL:
            self._reach.entry(frame.f_globals, name)
        elif kind is Kind.SET_CELL:
            self._cell(frame, name)
        elif kind is Kind.STORE_AND_LOAD:
            known.stack.append(_local(frame, name[1]))
        elif kind is Kind.ANY_ATTRIBUTE:
            self._attribute(UNKNOWN, name)
        elif kind is Kind.MATCH:
            self._match(*known.pop(2))
        elif kind is Kind.IMPORT:
            self._import(frame, name, known.pop(2)[0])
        elif kind is Kind.RAISE_AGAIN and sys.exception() is self._handled:
            self._refuse("raising the caller's exception again", MOVE_IT)
        elif kind is Kind.UNKNOWN_NAME:
            self._refuse("defining a class", MOVE_IT)

    def _expose(self, values: list[Any]) -> None:
        for x in values:
            self._reach.expose(x)

    def _global(self, frame: FrameType, name: str) -> Any:
        value = self._reach.entry(frame.f_globals, name)
        if value is MISSING:
            value = self._reach.entry(frame.f_builtins, name)
        if value is super and frame.f_code.co_argcount:  # which takes the receiver unseen
            self._reach.expose(frame.f_locals.get(frame.f_code.co_varnames[0]))
        return UNKNOWN if value is MISSING else _resolved(self._reach, value)

    def _cell(self, frame: FrameType, name: str) -> Any:
        """A frame does not show its cells, so this guards each of that name that has the value."""
        value = frame.f_locals.get(name, MISSING)
        if name in frame.f_code.co_freevars:
            is_clear = name not in frame.f_code.co_varnames
            for cell in self._reach.cells.get(name, []).copy():
                if contents_of(cell) is value or not is_clear:
                    read = functools.partial(getattr, cell, "cell_contents")
                    store = functools.partial(setattr, cell, "cell_contents")
                    found = self._reach.link(cell, name, read, store)
                    self._expose([] if is_clear else [found])
        return _local(frame, name)

    def _attribute(self, x: object, name: str) -> Any:
        inputs = [y for y in self._reach.arguments.values() if x is y or x is UNKNOWN]
        is_own = any(name in vars(y) or (name == "__dict__" and x is y) for y in inputs)
        if is_own or is_back_door(x, name):
            self._refuse(f"using .{name}", "use an f-string" if "format" in name else MOVE_IT)
        for y in inputs if name == "grad_fn" else ():
            if not y.is_leaf:  # the call's key does not tell one history from another
                self._reach.add(y)
        return _resolved(self._reach, attribute(self._reach, x, name))

    def _item(self, x: Any, key: Any) -> Any:
        if id(x) in self._reach.things:
            if type(x) is dict and type(key) in (str, int):
                value = self._reach.entry(x, key)
                return UNKNOWN if value is MISSING else value
            if type(x) is list and type(key) is int:
                read = functools.partial(operator.getitem, x, key)
                value = self._reach.link(x, key, read, functools.partial(x.__setitem__, key))
                return UNKNOWN if value is MISSING else value
        self._expose([x, key])
        return UNKNOWN

    def _call(self, values: list[Any]) -> Any:
        function, *args = [x for x in values if x is not _NULL]
        if function is vars and len(args) == 1:
            return self._attribute(args[0], "__dict__")
        if (function is id or function is hash) and args and id(args[0]) in self._reach.things:
            self._expose(args if function is hash else [])
            return UNKNOWN
        if len(args) < 2 or not any(function is known for known in purity.BY_NAME):
            self._expose(values)
            return UNKNOWN
        x, name, *rest = args
        self._expose(rest)
        if type(name) is str:
            value = self._attribute(x, name)
            if function is getattr:
                return value
            self._expose([value] if function is object.__getattribute__ else [])
        elif x is UNKNOWN or type(x) is super or (id(x) in self._reach.arguments and vars(x)):
            self._expose([function])
        else:
            self._reach.open(x)
        return UNKNOWN

    def _match(self, kind: Any, names: Any) -> None:
        if kind is UNKNOWN or names is UNKNOWN:
            self._refuse("a pattern whose class is computed", "name the class in a variable")
            return
        self._expose([kind])
        positional = attribute(self._reach, kind, "__match_args__")
        for name in (*names, *(positional if type(positional) is tuple else ())):
            self._attribute(UNKNOWN, name)

    def _import(self, frame: FrameType, name: str, level: Any) -> None:
        if type(level) is not int:
            self._refuse("an import", MOVE_IT)
            return
        with contextlib.suppress(ImportError):  # which the instruction is about to raise
            name = importlib.util.resolve_name(
                "." * level + name, frame.f_globals.get("__package__")
            )
        for each in (name, name.partition(".")[0]):
            self._reach.expose(self._reach.entry(sys.modules, each))


_LOADS = (Kind.LOCALS, Kind.GLOBAL, Kind.CELL, Kind.CONSTANT, Kind.NULL)


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _may_be_iterated(known: _Frame, caller: _Frame) -> bool:
    """Iterating over what has only a `__getitem__` takes an IndexError for the end."""
    step = caller.instructions.get(caller.offset)
    is_direct = caller.code.co_name == "__getitem__" or (step and step.kind is Kind.ITEM)
    return known.code.co_name == "__getitem__" and not is_direct


def _codes_in_reach(frame: FrameType) -> list[CodeType]:
    """A frame's code, with that of the user's functions and methods that it may call by name."""
    first = frame.f_code.co_varnames[: min(frame.f_code.co_argcount, 1)]
    kinds = [kind for name in first for kind in type(frame.f_locals.get(name)).__mro__]
    tables: list[Any] = [frame.f_globals, frame.f_locals, *map(vars, kinds)]
    codes = [frame.f_code]
    for code in codes:
        for x in (t.get(name) for name in (*code.co_names, *code.co_freevars) for t in tables):
            if is_followed(x) and not purity.is_library(x.__module__) and x.__code__ not in codes:
                codes.append(x.__code__)
    return codes


def _local(frame: FrameType, name: str) -> Any:
    code = frame.f_code
    # A comprehension's variable may hide a free one, and then `f_locals` may give either.
    is_clear = name not in code.co_freevars or name not in code.co_varnames
    return frame.f_locals.get(name, UNKNOWN) if is_clear else UNKNOWN


def _resolved(reach: Reach, value: Any) -> Any:
    """What a name from `lazy import` is about to stand for."""
    return reach.add(value.resolve()) if type(value).__name__ == "lazy_import" else value

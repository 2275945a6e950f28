"""Giving the engine's classes PyTorch's members.

There is one Tensor class, so that no result can slip back to the native meanings. The engine is
written in those, operators included. So a member that replaces one of its own looks at who calls,
and gives the engine's code the native member. No call in the engine can get another meaning.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

_C = TypeVar("_C", bound=type)

_frame = sys._getframe
_CLASS_BODY = {"__module__", "__doc__", "__dict__", "__weakref__", "__qualname__"}
_CLASS_BODY |= {"__firstlineno__", "__static_attributes__", "__annotations__", "__annotate_func__"}

# For each class and name, the new member and whether the engine's code gets it too.
MEMBERS: dict[tuple[type, str], tuple[Any, bool]] = {}
_natives: dict[tuple[type, str], Any] = {}
_applied = False


class _Engine(dict[str | None, bool]):
    """Whether the module of some name is part of the engine."""

    def __missing__(self, name: str | None) -> bool:
        parts = str(name).split(".")
        self[name] = parts[0] == "minitensor" and parts[1:2] != ["torch"]
        return self[name]


_engine = _Engine()


def engine_calls() -> bool:
    """Whether the function that asks was called by the engine's code."""
    return _engine[_frame(2).f_globals.get("__name__")]


def native(cls: type, name: str) -> Any:
    """A member as the engine defines it, or None."""
    for base in cls.__mro__:
        member = _natives.get((base, name), vars(base).get(name))
        if member is not None:
            return member
    return None


def add_member(cls: type, name: str, member: Any, *, shared: bool = False) -> None:
    """Give a class a member once the door is open. The engine's code too gets a `shared` one."""
    MEMBERS[cls, name] = member, shared
    if _applied:
        _set(cls, name)


def extends(cls: type, *, shared: bool = False) -> Callable[[_C], _C]:
    """Decorates a class whose body holds members for `add_member`."""

    def add(body: _C) -> _C:
        for name, member in vars(body).items():
            if name not in _CLASS_BODY and (name, member) != ("__hash__", None):
                add_member(cls, name, member, shared=shared)
        return body

    return add


def apply() -> None:
    """Change the classes."""
    global _applied
    _applied = True
    for cls, name in MEMBERS:
        _set(cls, name)


def _set(cls: type, name: str) -> None:
    member, shared = MEMBERS[cls, name]
    old = native(cls, name)
    _natives.setdefault((cls, name), vars(cls).get(name))
    if shared:
        pass
    elif isinstance(old, FunctionType) and isinstance(member, FunctionType):
        replacing = vars(member).get("_replacing")  # see `tables.public`
        member = replacing(old) if replacing else _by_caller(old, member)
    elif isinstance(old, property):
        member = _property_by_caller(old, member)
    setattr(cls, name, member)


def _by_caller(old: Callable[..., Any], new: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(new)
    def call(*args: Any, **kwargs: Any) -> Any:
        return (old if _engine[_frame(1).f_globals.get("__name__")] else new)(*args, **kwargs)

    return call


class _Property(property):
    """One that stands for a method can be called on the class, as in `Tensor.size(x)`."""

    def __call__(self, instance: Any, *args: Any, **kwargs: Any) -> Any:
        return self.__get__(instance)(*args, **kwargs)


def _property_by_caller(old: Any, new: Any) -> property:
    native_get = old.fget
    get: Any = new.fget if isinstance(new, property) else new.__get__

    def read(self: Any) -> Any:
        return native_get(self) if _engine[_frame(1).f_globals.get("__name__")] else get(self)

    write = getattr(new, "fset", None)
    write = _by_caller(old.fset, write) if old.fset and write else write or old.fset
    return (property if isinstance(new, property) else _Property)(read, write)

# Made from the source by tools/make_stubs.py.
"""Giving the engine's classes PyTorch's members.

There is one Tensor class, so that no result can slip back to the native meanings. The engine is
written in those, operators included. So a member that replaces one of its own looks at who calls,
and gives the engine's code the native member. No call in the engine can get another meaning.
"""

from collections.abc import Callable
from typing import Any, TypeVar

_C = TypeVar("_C", bound=type)
MEMBERS: dict[tuple[type, str], tuple[Any, bool]] = ...
_natives: dict[tuple[type, str], Any] = ...

class _Engine(dict[str | None, bool]):
    """Whether the module of some name is part of the engine."""

    def __missing__(self, name: str | None) -> bool: ...

def engine_calls() -> bool:
    """Whether the function that asks was called by the engine's code."""

def native(cls: type, name: str) -> Any:
    """A member as the engine defines it, or None."""

def add_member(cls: type, name: str, member: Any, *, shared: bool = False) -> None:
    """Give a class a member once the door is open. The engine's code too gets a `shared` one."""

def extends(cls: type, *, shared: bool = False) -> Callable[[_C], _C]:
    """Decorates a class whose body holds members for `add_member`."""

def apply() -> None:
    """Change the classes."""

def _set(cls: type, name: str) -> None: ...
def _by_caller(old: Callable[..., Any], new: Callable[..., Any]) -> Callable[..., Any]: ...

class _Property(property):
    """One that stands for a method can be called on the class, as in `Tensor.size(x)`."""

    def __call__(self, instance: Any, *args: Any, **kwargs: Any) -> Any: ...

def _property_by_caller(old: Any, new: Any) -> property: ...

# Made from the source by tools/make_stubs.py.
"""A compiled module: one of a subclass, which has the very same attributes as the original."""

import weakref
from typing import Any
from minitensor.nn.module import Module

_subclasses: weakref.WeakValueDictionary[type, type] = ...

def stand_in(module: Module, strict: bool) -> Module: ...
def _subclass_of(kind: type[Module]) -> type: ...
def _call(self: Any, *args: Any, **kwargs: Any) -> Any: ...
def _reduce(self: Any, protocol: int) -> tuple[Any, ...]:
    """A copy or a pickle is of the original, and is compiled afresh."""

"""A compiled module: one of a subclass, which has the very same attributes as the original."""

from __future__ import annotations

import weakref
from typing import Any

from minitensor.compiler.cache import Cache
from minitensor.nn.module import Module

_subclasses: weakref.WeakValueDictionary[type, type] = weakref.WeakValueDictionary()


def stand_in(module: Module, strict: bool) -> Module:
    if type(module) in _subclasses.values():
        module = module._compiled.function  # type: ignore[attr-defined]
    kind = type(module)
    subclass = _subclasses.get(kind) or _subclasses.setdefault(kind, _subclass_of(kind))
    made: Module = object.__new__(subclass)
    object.__setattr__(made, "__dict__", vars(module))
    object.__setattr__(made, "_compiled", Cache(module, strict))
    return made


def _subclass_of(kind: type[Module]) -> type:
    members = {"__slots__": ("_compiled",), "__call__": _call, "__reduce_ex__": _reduce}
    return type(kind)(kind.__name__, (kind,), {"__doc__": kind.__doc__, **members})  # type: ignore[misc, no-any-return]


def _call(self: Any, *args: Any, **kwargs: Any) -> Any:
    return self._compiled.call(args, kwargs)


def _reduce(self: Any, protocol: int) -> tuple[Any, ...]:
    """A copy or a pickle is of the original, and is compiled afresh."""
    return stand_in, (self._compiled.function, self._compiled.strict)

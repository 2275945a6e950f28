"""A compiled module: one of a subclass, which has the very same attributes as the original."""

from __future__ import annotations

import copy
import weakref
from typing import Any, ClassVar

from minitensor.compiler.cache import Cache
from minitensor.nn.module import Module

_subclasses: weakref.WeakValueDictionary[type, type] = weakref.WeakValueDictionary()


def stand_in(module: Any, strict: bool) -> Module:
    if isinstance(module, _StandIn):
        module = module._compiled.function
    kind = getattr(module, "_plain_class", type(module))  # parametrizations may come and go
    subclass = _subclasses.get(kind) or _subclasses.setdefault(kind, _subclass_of(kind))
    made: Module = object.__new__(subclass)
    object.__setattr__(made, "__dict__", vars(module))
    object.__setattr__(made, "_compiled", Cache(module, strict))
    return made


def _subclass_of(kind: Any) -> type:
    members = {"__slots__": ("_compiled",), "__doc__": kind.__doc__, "_plain_class": kind}
    subclass: type = type(kind)(kind.__name__, (_StandIn, kind), members)
    return subclass


class _StandIn:
    """It shares the original's dict, and passes on what is not there: slots, and the class."""

    __slots__ = ()

    _plain_class: ClassVar[type]
    _compiled: Cache

    def __init_subclass__(cls) -> None:
        """The user's own is not called, since this is no new kind of module."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._plain_class(*args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled.call(args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled.function, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._compiled.function, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._compiled.function, name)

    # A copy or a pickle is of the original, and is compiled afresh.

    def __copy__(self) -> Module:
        return stand_in(copy.copy(self._compiled.function), self._compiled.strict)

    def __deepcopy__(self, memo: dict[int, Any]) -> Module:
        return stand_in(copy.deepcopy(self._compiled.function, memo), self._compiled.strict)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return stand_in, (self._compiled.function, self._compiled.strict)

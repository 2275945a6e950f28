"""Functions of the root package that load on first use.

`defer` would give the package a `__getattr__`, and the interpreter would then look up `mt.add` the
slow way, which adds 3% to an op on small tensors. So each name holds a stand-in until it is used.
"""

from __future__ import annotations

import importlib
from types import FunctionType
from typing import Any

from minitensor.core.loading import lock


def defer_functions(namespace: dict[str, Any], *modules: str) -> None:
    """Fill the gaps in a package's `__all__` with functions that some of its modules define."""
    waiting = [f"{namespace['__name__']}.{module}" for module in modules]
    missing = [name for name in namespace["__all__"] if name not in namespace]
    loaded: dict[str, Any] = {}

    def load(name: str) -> Any:
        while name not in loaded:
            with lock:
                if name not in loaded:
                    found = vars(importlib.import_module(waiting[0]))
                    for key in missing:
                        if getattr(found.get(key), "__module__", None) == waiting[0]:
                            namespace[key] = loaded[key] = found[key]
                    del waiting[0]
        return loaded[name]

    class StandIn:
        """Passes for the function, since `from minitensor import median` keeps it for good."""

        def __init__(self, name: str) -> None:
            self.__name__ = name

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return function_of(self)(*args, **kwargs)

        def __getattribute__(self, name: str) -> Any:
            if name == "__class__":  # so that `isinstance` loads nothing
                return FunctionType
            if name == "__reduce_ex__":
                return lambda protocol: (_named, (self.__module__, self.__name__))
            return function_of(self) if name == "__wrapped__" else getattr(function_of(self), name)

        def __eq__(self, other: object) -> bool:
            return bool(function_of(self) == other)

        def __hash__(self) -> int:
            return hash(function_of(self))

        def __repr__(self) -> str:
            return repr(function_of(self))

    def function_of(stand_in: StandIn) -> Any:
        return load(object.__getattribute__(stand_in, "__name__"))

    namespace.update({name: StandIn(name) for name in missing})


def _named(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)

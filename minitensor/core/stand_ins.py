"""Functions of the root package that load on first use.

`defer` would give the package a `__getattr__`, and the interpreter would then look up `mt.add` the
slow way, which adds 3% to an op on small tensors. So each name holds a stand-in until it is used.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from types import FunctionType
from typing import Any

from minitensor.core.loading import first_use


class StandIn:
    """Passes for its function, since `from minitensor import median` keeps it for good."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self.load = load

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _function(self)(*args, **kwargs)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":  # so that `isinstance` loads nothing
            return FunctionType
        function = _function(self)
        if name == "__reduce_ex__":
            return lambda protocol: (_imported, (function.__module__, function.__name__))
        return function if name == "__wrapped__" else getattr(function, name)

    def __eq__(self, other: object) -> bool:
        return bool(_function(self) == other)

    def __hash__(self) -> int:
        return hash(_function(self))

    def __repr__(self) -> str:
        return repr(_function(self))


def _function(stand_in: StandIn) -> Any:
    return object.__getattribute__(stand_in, "load")()


def _imported(module: str, name: str) -> Any:
    with first_use():
        return getattr(importlib.import_module(module), name)


def defer_functions(namespace: dict[str, Any], functions: dict[str, str]) -> None:
    """Give a package some of its modules' functions, whose names are separated by spaces."""

    @functools.cache
    def load(module: str, name: str) -> Any:
        function = _imported(f"{namespace['__name__']}.{module}", name)
        if type(namespace.get(name)) is StandIn:  # unless a test, say, has put its own there
            namespace[name] = function
        return function

    for module, names in functions.items():
        for name in names.split():
            namespace[name] = StandIn(functools.partial(load, module, name))

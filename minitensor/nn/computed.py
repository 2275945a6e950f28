"""Attributes that a module works out whenever they are read, in place of a parameter.

They are properties of a subclass that is made for the purpose, so other modules pay nothing.
"""

from __future__ import annotations

import functools
from typing import Any

from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module


class Rule:
    """How a module's attribute is worked out. It keeps no tensors: they are the module's."""

    def read(self, module: Module, name: str) -> Tensor:
        raise NotImplementedError

    def write(self, module: Module, name: str, value: Tensor) -> None:
        raise AttributeError(
            f"{type(module).__name__}.{name} is worked out from other tensors, so it cannot be "
            "assigned; write to those"
        )


def rules_of(module: Module) -> dict[str, Rule]:
    rules: dict[str, Rule] = vars(module).get("_rules", {})
    return rules


def set_rule(module: Module, name: str, rule: Rule | None) -> None:
    """Have a rule take the place of an attribute; or, given None, free the name again."""
    rules = {key: old for key, old in rules_of(module).items() if key != name}
    if rule is not None:
        delattr(module, name)
        rules[name] = rule
    plain: type = getattr(module, "_plain_class", type(module))
    module.__class__ = _subclass(plain, tuple(rules))
    vars(module)["_rules"] = rules


@functools.cache
def _subclass(plain: type, names: tuple[str, ...]) -> type[Module]:
    def reduce(self: Module, protocol: int) -> tuple[Any, ...]:  # pickle could not find the class
        return _blank, (plain, names), self.__getstate__()

    members = {name: _property(name) for name in names}
    naming = {"__module__": plain.__module__, "__doc__": plain.__doc__, "_plain_class": plain}
    namespace = {**members, **naming, "__reduce_ex__": reduce}
    return type(plain.__name__, (plain,), namespace) if names else plain


def _property(name: str) -> property:
    return property(
        lambda module: module._rules[name].read(module, name),
        lambda module, value: module._rules[name].write(module, name, value),
    )


def _blank(plain: type, names: tuple[str, ...]) -> Module:
    """Pickles name this function."""
    return object.__new__(_subclass(plain, names))

# Made from the source by tools/make_stubs.py.
"""Attributes that a module works out whenever they are read, in place of a parameter.

They are properties of a subclass that is made for the purpose, so other modules pay nothing.
"""

from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module

class Rule:
    """How a module's attribute is worked out. It keeps no tensors: they are the module's."""

    def read(self, module: Module, name: str) -> Tensor: ...
    def write(self, module: Module, name: str, value: Tensor) -> None: ...

def rules_of(module: Module) -> dict[str, Rule]: ...
def set_rule(module: Module, name: str, rule: Rule | None) -> None:
    """Have a rule take the place of an attribute; or, given None, free the name again."""

def _subclass(plain: type, names: tuple[str, ...]) -> type[Module]: ...
def _property(name: str) -> property: ...
def _blank(plain: type, names: tuple[str, ...]) -> Module:
    """Pickles name this function."""

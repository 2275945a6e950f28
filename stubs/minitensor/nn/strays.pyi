# Made from the source by tools/make_stubs.py.
"""Noticing what a module holds but would not train: plain tensors, and members of plain lists."""

import weakref
from collections.abc import Iterator
from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module

called: dict[int, weakref.ref[Module]] = ...

def check_plain_tensor(module: Module, name: str, x: Tensor) -> None:
    """Refuse what was meant for a parameter. A module may keep what it is given and works out."""

def _is_member(module: Module, name: str) -> bool: ...
def _untrained(where: str) -> str: ...
def _is_plain_leaf(x: object) -> bool: ...
def warn_at_first_call(model: Any) -> None: ...
def warn_of_strays(model: Module) -> None:
    """Warn, once for each attribute, of what is in a collection and nowhere else in the model.

    Only a finished model can be judged, so this waits until it is called or its members are listed.
    """

def _members(value: object, depth: int) -> Iterator[object]: ...
def _warn(where: str, collection: object, member: object) -> None: ...

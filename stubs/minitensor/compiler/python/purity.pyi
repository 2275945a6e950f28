# Made from the source by tools/make_stubs.py.
"""Whose code is whose, and which code that cannot be followed is known to have no hidden state."""

import types
from typing import Any

BY_NAME: tuple[object, ...] = ...
BACK_DOORS: frozenset[str] = ...
NUMPY_READS: tuple[str, ...] = ...
NATIVE_METHODS: tuple[type, ...] = ...

def is_value(x: object) -> bool:
    """Whether there is no more to know of something than that it is the same as before."""

def is_our_code(code: types.CodeType) -> bool: ...
def is_our_class(kind: type) -> bool: ...
def is_library_class(kind: type) -> bool:
    """False for one that a library has made for a user, which only bears its module's name."""

def is_library(module: object) -> bool:
    """Whether a module's name is of Python itself, of minitensor, or of what that is built on."""

def is_in(module: object, *packages: str) -> bool: ...
def is_worldly(module: object) -> bool:
    """Whether a module of ours has effects that it does not announce."""

def is_native(kind: type) -> bool:
    """Whether a class is not written in Python."""

def is_pure(x: Any, module: object) -> bool:
    """Whether a function or class of a module uses only its arguments, with no other effect."""

# Made from the source by tools/make_stubs.py.
"""Switching a process over to PyTorch, with the processes that it starts."""

from typing import Any

def open_door() -> None:
    """What `install` does."""

def load_definitions() -> None:
    """Fill in the tables of functions and members. This alone changes nothing."""

class _Installs:
    """Unpickling one calls `install`."""

    def __reduce__(self) -> tuple[Any, ...]: ...

def _pass_on_to_children() -> None:
    """A spawned process unpickles its preparation data before it imports the main module."""

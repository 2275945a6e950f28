# Made from the source by tools/make_stubs.py.
"""The text of some functions and of all that they use, as it stands in their modules."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

class _Outline(NamedTuple):
    """A module's top level."""

    explanation: str
    definitions: dict[str, str]
    origins: dict[str, str]

def listing(functions: Iterable[Any], builder: Any = None) -> str:
    """Module by module, nearest first: its explanation, the definitions in use, and the functions.

    The `builder` comes last, with those of its helpers that are not machinery.
    """

def _within(module: str, *packages: str) -> bool: ...
def _reached(functions: Iterable[Any], package: str = "") -> Iterator[tuple[Any, str]]:
    """Each function, and then its helpers, with the names that they are used by."""

def text_of(function: Any, name: str = "") -> str:
    """A function as it is written, under the name that it is used by if that is another."""

def _outline(module: str) -> _Outline: ...

# Made from the source by tools/make_stubs.py.
"""Straight-line code for what is the same in each replay. It takes half the time of a loop."""

from collections.abc import Callable
from typing import Any

class Script:
    """The lines of a function, and the objects that they name."""

    _lines: list[str]
    _names: dict[str, Any]

    def __init__(self) -> None: ...
    def spelt(self, template: str, *operands: object) -> str:
        """Code such as `"{}.shape is {}"`, with a name for what goes in each pair of braces."""

    def add(self, template: str, *operands: object) -> None: ...
    def function(self, name: str, parameters: str = "") -> Callable[..., Any]: ...

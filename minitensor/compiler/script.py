"""Straight-line code for what is the same in each replay. It takes half the time of a loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Script:
    """The lines of a function, and the objects that they name."""

    _lines: list[str]
    _names: dict[str, Any]

    def __init__(self) -> None:
        self._lines, self._names = [], {"__name__": __name__}

    def spelt(self, template: str, *operands: object) -> str:
        """Code such as `"{}.shape is {}"`, with a name for what goes in each pair of braces."""
        names = ["None" if x is None else f"v{id(x)}" for x in operands]
        self._names.update(zip(names, operands, strict=True))
        return template.format(*names)

    def add(self, template: str, *operands: object) -> None:
        self._lines.append(self.spelt(template, *operands))

    def function(self, name: str, parameters: str = "") -> Callable[..., Any]:
        body = "\n    ".join(self._lines or ["pass"])
        source = f"def {name}({parameters}):\n    {body}"
        exec(compile(source, f"{__file__}:{name}", "exec"), self._names)
        made: Callable[..., Any] = self._names.pop(name)  # or it would be in a cycle
        return made

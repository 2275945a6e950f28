"""Many small conditions as one expression, which takes a third of the time of a loop over them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Conjunction:
    _terms: dict[str, None]  # in order, and each once
    _names: dict[str, Any]

    def __init__(self) -> None:
        self._terms, self._names = {}, {}

    def add(self, template: str, *operands: object) -> None:
        """Add a condition, such as `"{}.shape is {}"`, with what goes in its braces."""
        names = [f"v{id(x)}" for x in operands]
        self._names.update(zip(names, operands, strict=True))
        self._terms[template.format(*names)] = None

    def function(self) -> Callable[[], bool]:
        """One that tells whether all hold. A condition that raises an error does not."""
        source = f"""
def holds():
    try:
        return {" and ".join(self._terms) or True}
    except (AttributeError, LookupError, ValueError):
        return False
"""
        exec(source, self._names)
        holds: Callable[[], bool] = self._names.pop("holds")
        return holds

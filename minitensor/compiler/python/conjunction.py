"""Many small conditions as one expression, which takes a third of the time of a loop over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any


class Conjunction:
    _terms: dict[str, None]  # in order, and each once
    _names: dict[str, Any]

    def __init__(self) -> None:
        self._terms, self._names = {}, {}

    def add(self, template: str, *operands: object) -> None:
        """Add a condition, such as `"{}.shape is {}"`, with what goes in its braces."""
        names = ["None" if x is None else f"v{id(x)}" for x in operands]
        self._names.update(zip(names, operands, strict=True))
        self._terms[template.format(*names)] = None

    def add_items(self, held: Sequence[object], items: Sequence[object]) -> None:
        """Add the condition that a list holds these very things."""
        self.add(f"len({{}}) == {len(items)}", held)
        for i, x in enumerate(items):
            self.add(f"{{}}[{i}] is {{}}", held, x)

    def function(self, parameters: str = "") -> Callable[..., bool]:
        """One that tells whether all hold. A condition that raises an error does not."""
        source = f"""
def holds({parameters}):
    try:
        if {" and ".join(self._terms) or True}:
            return True
    except (AttributeError, LookupError, ValueError):
        pass
    return False
"""
        exec(source, self._names)
        holds: Callable[..., bool] = self._names.pop("holds")
        return holds

"""Many small conditions as one expression, which takes a third of the time of a loop over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minitensor.compiler.script import Script


class Conjunction:
    _terms: dict[str, None]  # in order, and each once
    _script: Script

    def __init__(self) -> None:
        self._terms, self._script = {}, Script()

    def add(self, template: str, *operands: object) -> None:
        """Add a condition, such as `"{}.shape is {}"`, with what goes in its braces."""
        self._terms[self._script.spelt(template, *operands)] = None

    def add_items(self, held: Sequence[object], items: Sequence[object]) -> None:
        """Add the condition that a list holds these very things."""
        self.add(f"len({{}}) == {len(items)}", held)
        for i, x in enumerate(items):
            self.add(f"{{}}[{i}] is {{}}", held, x)

    def function(self, parameters: str = "") -> Callable[..., bool]:
        """One that tells whether all hold. A condition that raises an error does not."""
        script = self._script
        script.add("try:")
        script.add(f"    if {' and '.join(self._terms) or True}: return True")
        script.add("except (AttributeError, LookupError, ValueError): pass")
        script.add("return False")
        return script.function("holds", parameters)

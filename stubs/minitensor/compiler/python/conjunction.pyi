# Made from the source by tools/make_stubs.py.
"""Many small conditions as one expression, which takes a third of the time of a loop over them."""

from collections.abc import Callable, Sequence
from minitensor.compiler.script import Script

class Conjunction:
    _terms: dict[str, None]
    _script: Script

    def __init__(self) -> None: ...
    def add(self, template: str, *operands: object) -> None:
        """Add a condition, such as `"{}.shape is {}"`, with what goes in its braces."""

    def add_items(self, held: Sequence[object], items: Sequence[object]) -> None:
        """Add the condition that a list holds these very things."""

    def function(self, parameters: str = "") -> Callable[..., bool]:
        """One that tells whether all hold. A condition that raises an error does not."""

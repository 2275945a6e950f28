# Made from the source by tools/make_stubs.py.
"""Many small conditions as one expression, which takes a third of the time of a loop over them."""

from collections.abc import Callable
from typing import Any

class Conjunction:
    _terms: dict[str, None]
    _names: dict[str, Any]

    def __init__(self) -> None: ...
    def add(self, template: str, *operands: object) -> None:
        """Add a condition, such as `"{}.shape is {}"`, with what goes in its braces."""

    def function(self) -> Callable[[], bool]:
        """One that tells whether all hold. A condition that raises an error does not."""

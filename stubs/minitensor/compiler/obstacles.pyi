# Made from the source by tools/make_stubs.py.
"""Why a call cannot be replayed, where, and what the user can do about it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

MOVE_IT: str = ...

class Place(NamedTuple):
    """A line of the user's."""

    file: str
    line: int

    @classmethod
    def here(cls) -> Place: ...

class Obstacle(NamedTuple):
    what: str
    cure: str
    place: Place

    def __str__(self) -> str: ...

Refuse: TypeAlias = Callable[[str, str], None]

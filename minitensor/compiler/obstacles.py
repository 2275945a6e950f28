"""Why a call cannot be replayed, where, and what the user can do about it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from minitensor.core.watching import users_frame

MOVE_IT: str = "do that outside the compiled function"


class Place(NamedTuple):
    """A line of the user's."""

    file: str
    line: int

    @classmethod
    def here(cls) -> Place:
        frame, _ = users_frame()
        return cls(frame.f_code.co_filename, frame.f_lineno)


class Obstacle(NamedTuple):
    what: str
    cure: str
    place: Place

    def __str__(self) -> str:
        return f"{self.what} at {self.place.file}:{self.place.line} cannot be replayed"


Refuse: TypeAlias = Callable[[str, str], None]  # given what is in the way, and the cure

# Made from the source by tools/make_stubs.py.
"""Seeds for a worker, whose copy of each generator would repeat what the other copies draw."""

from typing import Any

def seed_globals(seed: int) -> None:
    """Seed the generators that minitensor, Python and NumPy use when none is given."""

class OwnGenerators:
    """The generators that the program itself has made, of minitensor, Python and NumPy.

    A dataset may hold one in a transform, a closure or a global, so the whole process is searched.
    """

    def __init__(self) -> None: ...
    def seed(self, seed: int) -> None:
        """Start each on a stream that depends on `seed`."""

def _state(generator: Any) -> object: ...
def _plain(state: Any) -> object: ...
def _digest(value: object) -> int: ...

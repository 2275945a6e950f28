# Made from the source by tools/make_stubs.py.
"""The state of minitensor itself that decides which ops a function runs, and with which kernels."""

from collections.abc import Hashable

def _new_era() -> None: ...
def era() -> int:
    """A number that grows when older recordings become useless."""

def settings() -> tuple[Hashable, ...]:
    """First the era, and then the modes."""

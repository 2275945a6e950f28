# Made from the source by tools/make_stubs.py.
"""The state of minitensor itself that decides which ops a function runs, and with which kernels."""

from collections.abc import Hashable

def _new_era() -> None: ...
def settings() -> tuple[Hashable, ...]:
    """First a number that grows when older recordings become useless, and then the modes."""

"""The state of minitensor itself that decides which ops a function runs, and with which kernels."""

from __future__ import annotations

from collections.abc import Hashable

from minitensor.core import registry, threads, watching
from minitensor.core.grad_mode import mode
from minitensor.ops import random

_era = 0


def _new_era() -> None:
    global _era
    _era += 1


registry.listeners.append(_new_era)
threads.listeners.append(_new_era)


def era() -> int:
    """A number that grows when older recordings become useless."""
    return _era


def settings() -> tuple[Hashable, ...]:
    """First the era, and then the modes."""
    found: tuple[Hashable, ...] = _era, mode.get()[0], random.rank
    for read in watching.settings:
        if value := read():
            found += (value,)
    return found

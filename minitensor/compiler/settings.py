"""The state of minitensor itself that decides which ops a function runs, and with which kernels."""

from __future__ import annotations

import operator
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


def settings() -> tuple[Hashable, ...]:
    """First a number that grows when older recordings become useless, and then the modes."""
    return _era, mode.get()[0], random.rank, *filter(None, map(operator.call, watching.settings))

# Made from the source by tools/make_stubs.py.
"""Memory for results. Large blocks on the host are reused, as fresh pages are slow to touch."""

import weakref
from collections.abc import Callable
from typing import Any
import numpy as np
from minitensor.core.spec import Array, Spec

POOLED_FROM: int = ...
IDLE_LIMIT: int = ...
ALIGNMENT: int = ...
_idle: dict[int, list[Any]] = ...
_lent: dict[int, tuple[weakref.ref[Array], Any]] = ...

def allocator(spec: Spec) -> Callable[[], Array]:
    """A function that returns a new, uninitialised row-major array."""

def block_size(size: int) -> int:
    """A size rounded up to one of eight in each octave, so that similar shapes share blocks."""

def idle_bytes() -> int:
    """How much memory is waiting to be reused."""

def _borrow(size: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array: ...
def _give_back(reference: weakref.ref[Array]) -> None: ...

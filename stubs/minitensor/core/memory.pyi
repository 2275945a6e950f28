# Made from the source by tools/make_stubs.py.
"""Memory for results. Large blocks on the host are reused, as fresh pages are slow to touch."""

import weakref
from collections.abc import Callable
from typing import Any
import numpy as np
from minitensor.core.spec import Array, Spec

POOLED_FROM: int = ...
POOL_LIMIT: int = ...
ALIGNMENT: int = ...
SLACK: int = ...
_idle: dict[int, list[Any]] = ...
_lent: dict[int, tuple[weakref.ref[Array], Any]] = ...
_returned: list[weakref.ref[Array]] = ...

def allocator(spec: Spec) -> Callable[[], Array]:
    """A function that returns a new, uninitialised row-major array."""

def aligned(spec: Spec) -> Array:
    """A new vector of bytes that is not the pool's, for one who will keep it."""

def release_idle() -> bool:
    """Give back the blocks that no array is using, and say whether there were any."""

def block_size(size: int) -> int:
    """A size rounded up to one of eight in each octave, so that similar shapes share blocks."""

def _fitting(size: int) -> tuple[int, ...]:
    """The sizes of the blocks that may serve in place of one of this size, smallest first."""

def _empty(shape: int | tuple[int, ...], dtype: Any) -> Array: ...
def _take_back() -> None: ...
def _borrow(sizes: tuple[int, ...], shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array: ...
def _larger_block(size: int) -> Any:
    """A new block, in place of an idle one that is a little too small.

    So data of ever-changing sizes settles on a few large blocks, not on some of every size.
    """

def _new_block(size: int) -> Any: ...

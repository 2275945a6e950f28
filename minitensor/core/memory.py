"""Memory for results. Large blocks on the host are reused, as fresh pages are slow to touch."""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core.devices import CPU, cuda_runtime
from minitensor.core.spec import Array, Spec

POOLED_FROM: int = 1 << 16  # bytes; the C allocator recycles smaller blocks well enough
IDLE_LIMIT: int = 1 << 28  # bytes kept for reuse, at most
ALIGNMENT: int = 64

# Blocks come back from weakref callbacks, which can run at any point in any thread. So there is
# no lock, and each step below is one atomic operation on a list or a dict.
_idle: dict[int, list[Any]] = {}
_lent: dict[int, tuple[weakref.ref[Array], Any]] = {}


def allocator(spec: Spec) -> Callable[[], Array]:
    """A function that returns a new, uninitialised row-major array."""
    if spec.device is not CPU:
        on_device: Callable[[], Array] = cuda_runtime().allocator(spec)
        return on_device
    size = spec.size * spec.dtype.itemsize
    if not POOLED_FROM <= size <= IDLE_LIMIT:
        return functools.partial(np.empty, spec.shape, spec.dtype._numpy)
    return functools.partial(_borrow, block_size(size), spec.shape, spec.dtype._numpy)


def block_size(size: int) -> int:
    """A size rounded up to one of eight in each octave, so that similar shapes share blocks."""
    step = 1 << max(size.bit_length() - 4, 9)
    return -(-size // step) * step


def idle_bytes() -> int:
    """How much memory is waiting to be reused."""
    return sum([size * len(blocks) for size, blocks in list(_idle.items())])


def _borrow(size: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    try:
        block = _idle[size].pop()
    except (KeyError, IndexError):
        raw: Any = np.empty(size + ALIGNMENT, np.uint8)
        block = (ctypes.c_char * size).from_buffer(raw, -raw.ctypes.data % ALIGNMENT)
    # The block is not an ndarray, so NumPy makes `array` the base of all its views, and it dies
    # only when the last of them has.
    array: Array = np.ndarray(shape, dtype, block)
    reference = weakref.ref(array, _give_back)
    _lent[id(reference)] = reference, block
    return array


def _give_back(reference: weakref.ref[Array]) -> None:
    _, block = _lent.pop(id(reference))
    if idle_bytes() + len(block) > IDLE_LIMIT:
        _idle.clear()
    _idle.setdefault(len(block), []).append(block)

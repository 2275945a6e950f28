"""Memory for results. Large blocks on the host are reused, as fresh pages are slow to touch."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core.devices import CPU, cuda_runtime
from minitensor.core.spec import Array, Spec

POOLED_FROM: int = 1 << 16  # bytes; the C allocator recycles smaller blocks well enough
POOL_LIMIT: int = 1 << 28  # bytes that the pool keeps hold of, lent or idle, at most
ALIGNMENT: int = 64
SLACK: int = 2  # how many times too large a block may be for its array

# Each step below is one atomic operation on a list or a dict, so threads need no lock.
_idle: dict[int, list[Any]] = collections.defaultdict(list)
_lent: dict[int, tuple[weakref.ref[Array], Any]] = {}  # oldest first
# An array's death only adds its weakref here. A callback in Python could swallow a Ctrl-C.
_returned: list[weakref.ref[Array]] = []
_held = 0


def allocator(spec: Spec) -> Callable[[], Array]:
    """A function that returns a new, uninitialised row-major array."""
    if spec.device is not CPU:
        on_device: Callable[[], Array] = cuda_runtime().allocator(spec)
        return on_device
    size = spec.size * spec.dtype.itemsize
    if not POOLED_FROM <= size <= POOL_LIMIT:
        make = np.empty if size < POOLED_FROM else _empty
        return functools.partial(make, spec.shape, spec.dtype._numpy)
    return functools.partial(_borrow, _fitting(block_size(size)), spec.shape, spec.dtype._numpy)


def aligned(spec: Spec) -> Array:
    """A new vector of bytes that is not the pool's, for one who will keep it."""
    if spec.device is not CPU:
        return allocator(spec)()
    raw = _empty(spec.size + ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % ALIGNMENT :][: spec.size]


def release_idle() -> bool:
    """Give back the blocks that no array is using, and say whether there were any."""
    global _held
    _take_back()
    before = _held
    with contextlib.suppress(KeyError):
        while True:
            _held -= sum(map(len, _idle.popitem()[1]))
    return _held < before


def block_size(size: int) -> int:
    """A size rounded up to one of eight in each octave, so that similar shapes share blocks."""
    step = 1 << max(size.bit_length() - 4, 9)
    return -(-size // step) * step


@functools.cache
def _fitting(size: int) -> tuple[int, ...]:
    """The sizes of the blocks that may serve in place of one of this size, smallest first."""
    sizes = [size]
    while (larger := block_size(sizes[-1] + 1)) <= size * SLACK:
        sizes.append(larger)
    return tuple(sizes)


def _empty(shape: int | tuple[int, ...], dtype: Any) -> Array:
    try:
        return np.empty(shape, dtype)
    except MemoryError:
        release_idle()
        return np.empty(shape, dtype)


def _take_back() -> None:
    while _returned:
        try:
            block = _lent.pop(id(_returned.pop()))[1]
        except LookupError:  # another thread took the last, or the pool has let go of it
            continue
        _idle[len(block)].append(block)


def _borrow(sizes: tuple[int, ...], shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if _returned:
        _take_back()
    for size in sizes:
        if blocks := _idle[size]:
            try:
                block = blocks.pop()
                break
            except IndexError:  # another thread has it
                pass
    else:
        block = _larger_block(sizes[0])
    # The block is not an ndarray, so NumPy makes `array` the base of all its views, and it dies
    # only when the last of them has.
    array: Array = np.ndarray(shape, dtype, block)
    reference = weakref.ref(array, _returned.append)
    _lent[id(reference)] = reference, block
    return array


def _larger_block(size: int) -> Any:
    """A new block, in place of an idle one that is a little too small.

    So data of ever-changing sizes settles on a few large blocks, not on some of every size.
    """
    global _held
    near = [n for n, blocks in list(_idle.items()) if blocks and size // SLACK <= n < size]
    with contextlib.suppress(LookupError, ValueError):  # there is none, or another thread has it
        _held -= len(_idle[max(near)].pop())
    return _new_block(size)


def _new_block(size: int) -> Any:
    global _held
    raw: Any = _empty(size + ALIGNMENT, np.uint8)
    _held += size
    # Over the limit, let go of idle blocks, and then of the longest lent: those are freed with
    # their arrays.
    with contextlib.suppress(LookupError, RuntimeError, StopIteration):  # nothing left, or a race
        while _held > POOL_LIMIT:
            blocks = _idle.popitem()[1] if _idle else [_lent.pop(next(iter(_lent)))[1]]
            _held -= sum(map(len, blocks))
    if not (_lent or any(list(_idle.values()))):
        _held = size  # in case a race has made the count drift
    return (ctypes.c_char * size).from_buffer(raw, -raw.ctypes.data % ALIGNMENT)

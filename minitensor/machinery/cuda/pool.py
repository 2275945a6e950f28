"""Pooled device memory. Asking the driver for memory is slow, and freeing it waits for the GPU.

All work runs on one stream, so a block can be reused as soon as its tensor is gone: any kernel that
still reads it was queued earlier.
"""

from __future__ import annotations

import gc
from collections import deque
from typing import TYPE_CHECKING

from minitensor.core.errors import OutOfMemoryError
from minitensor.core.loading import lock
from minitensor.core.memory import block_size

if TYPE_CHECKING:
    from minitensor.machinery.cuda.driver import Driver


class Block:
    """Device memory that goes back to its pool when nothing refers to it."""

    __slots__ = ("__weakref__", "_returns", "address", "size")

    def __init__(self, address: int, size: int, returns: deque[tuple[int, int]]) -> None:
        self.address, self.size, self._returns = address, size, returns

    def __del__(self) -> None:
        # This can run at any point in any thread, so it only leaves a note.
        self._returns.append((self.address, self.size))


class Pool:
    """The blocks of one device, and counts of their bytes."""

    reserved: int = 0
    peak: int = 0
    _held: int = 0

    def __init__(self, driver: Driver) -> None:
        self._driver, self._returns = driver, deque[tuple[int, int]]()
        self._idle: dict[int, list[int]] = {}  # addresses, by size

    def allocated(self) -> int:
        """The bytes that tensors hold."""
        with lock:
            while self._returns:
                address, size = self._returns.popleft()
                self._idle.setdefault(size, []).append(address)
                self._held -= size
            return self._held

    def take(self, size: int) -> Block:
        size = block_size(max(size, 1))
        with lock:
            self.allocated()
            address = self._idle[size].pop() if self._idle.get(size) else self._new(size)
            self._held += size
            self.peak = max(self.peak, self._held)
            return Block(address, size, self._returns)

    def empty(self) -> None:
        """Free the idle blocks."""
        with lock:
            self.allocated()
            for size, addresses in self._idle.items():
                while addresses:
                    self._driver.free(addresses.pop())
                    self.reserved -= size

    def _new(self, size: int) -> int:
        address = self._driver.allocate(size)
        if address is None:
            gc.collect()
            self.empty()
            address = self._driver.allocate(size)
        if address is None:
            free, total = self._driver.memory_info()
            raise OutOfMemoryError(
                f"the GPU is out of memory: {size / 2**20:,.1f} MiB were needed, but only "
                f"{free / 2**20:,.1f} of {total / 2**20:,.1f} are free, and tensors hold "
                f"{self._held / 2**20:,.1f}; "
                "use a smaller batch, or delete tensors that are no longer needed"
            )
        self.reserved += size
        return address

"""Pooled device memory. Asking the driver for memory is slow, and freeing it waits for the GPU.

All work runs on one stream, so a block can be reused as soon as its tensor is gone: any kernel that
still reads it was queued earlier.
"""

from __future__ import annotations

import contextlib
import gc
from collections import deque
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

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
        self._idle: dict[int, dict[int, None]] = {}  # addresses, by size; the latest freed last
        self._tables: dict[tuple[int, ...], Block] | None = None  # while `keeping`
        self._taken: set[tuple[int, int]] = set()  # meanwhile

    def allocated(self) -> int:
        """The bytes that tensors hold."""
        with lock:
            while self._returns:
                address, size = self._returns.popleft()
                self._idle.setdefault(size, {})[address] = None
                self._held -= size
            return self._held

    def take(self, size: int, shunned: Collection[tuple[int, int]] = ()) -> Block:
        size = block_size(max(size, 1))
        with lock:
            self.allocated()
            for address in reversed(idle := self._idle.get(size, {})):
                if (address, size) not in shunned:
                    del idle[address]
                    return self._lent(address, size)
            address = self.outside(size)
            self.reserved += size
            return self._lent(address, size)

    def take_again(self, address: int, size: int) -> Block | None:
        """The block that had an address and a size, if it is idle."""
        with lock:
            self.allocated()
            if address not in self._idle.get(size, ()):
                return None
            del self._idle[size][address]
            return self._lent(address, size)

    def _lent(self, address: int, size: int) -> Block:
        self._held += size
        self.peak = max(self.peak, self._held)
        if self._tables is not None:
            self._taken.add((address, size))
        return Block(address, size, self._returns)

    def table(self, words: tuple[int, ...]) -> Block:
        """Some integers on the device."""
        with lock:
            tables = {} if self._tables is None else self._tables
            if words not in tables:
                # Not in a block that was scratch a moment ago, which a capture will want again.
                block = self.take(8 * len(words), shunned=self._taken)
                self._driver.upload(block.address, np.array(words, np.int64))
                tables[words] = block
            return tables[words]

    @contextlib.contextmanager
    def keeping(self) -> Iterator[list[Block]]:
        """Gives a list, which in the end holds every block that was used meanwhile.

        So work that is done twice in this block needs nothing new the second time, not even a
        table, and can then be repeated for as long as the list lives.
        """
        with lock:
            kept, tables = list[Block](), dict[tuple[int, ...], Block]()
            self._tables = tables
            try:
                yield kept
            finally:
                taken, self._tables, self._taken = self._taken, None, set()
            kept += [*tables.values(), *filter(None, [self.take_again(*x) for x in taken])]

    def empty(self) -> None:
        """Free the idle blocks."""
        with lock:
            self._driver.wait()  # first, as work that was held back may take or return some
            self.allocated()
            for size, addresses in list(self._idle.items()):
                while addresses:
                    self._driver.free(addresses.popitem()[0])
                    self.reserved -= size

    def make_room(self) -> None:
        """Give the driver all that can be spared."""
        gc.collect()
        self.empty()

    def outside(self, size: int) -> int:
        """The address of new memory that is not counted, and never comes back."""
        address = self._driver.allocate(size)
        if address is None:
            self.make_room()
            address = self._driver.allocate(size)
        if address is None:
            free, total = self._driver.memory_info()
            raise OutOfMemoryError(
                f"the GPU is out of memory: {size / 2**20:,.1f} MiB were needed, but only "
                f"{free / 2**20:,.1f} of {total / 2**20:,.1f} are free, and tensors hold "
                f"{self._held / 2**20:,.1f}; "
                "use a smaller batch, or delete tensors that are no longer needed"
            )
        return address

"""Copies to a GPU that do not wait for it.

From ordinary memory the driver may first wait for all the queued work. So the values go to pinned
pages of our own, from which the GPU fetches them in their turn. The source is free at once.
"""

from __future__ import annotations

import ctypes
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from minitensor.core.spec import Array

if TYPE_CHECKING:
    from minitensor.machinery.cuda.gpu import Gpu

PAGE: int = 4 << 20  # bytes
MOST_PAGES: int = 64  # with so many on their way, the host does wait for the oldest
_ALIGNMENT = 256


class _Page(NamedTuple):
    address: int
    event: int  # it follows the page's last copy


class Staging:
    """The pinned pages of one GPU. Its caller holds the lock."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._full = gpu, deque[_Page]()  # oldest first
        self._page: _Page | None = None
        self._used = 0

    def send(self, address: int, source: Array) -> None:
        start, left = source.ctypes.data, source.nbytes
        while left:
            if self._page is None:
                self._page, self._used = self._free_page(), 0
            size, pinned = min(left, PAGE - self._used), self._page.address + self._used
            self._used += -(-size // _ALIGNMENT) * _ALIGNMENT
            ctypes.memmove(pinned, start, size)
            self._gpu.call("cuMemcpyHtoDAsync_v2", address, pinned, size, self._gpu.stream)
            address, start, left = address + size, start + size, left - size
            if self._used == PAGE:
                page, self._page = self._page, None
                self._gpu.call("cuEventRecord", page.event, self._gpu.stream)
                self._full.append(page)

    def _free_page(self) -> _Page:
        gpu = self._gpu
        if self._full and gpu.has_reached(self._full[0].event):
            return self._full.popleft()
        if len(self._full) < MOST_PAGES:
            return _Page(gpu.result("cuMemHostAlloc", PAGE, 0), gpu.new_event())
        gpu.call("cuEventSynchronize", self._full[0].event)
        return self._full.popleft()

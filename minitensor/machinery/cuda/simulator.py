"""A device that is not there: with `NUMBA_ENABLE_CUDASIM=1`, "cuda" runs on the CPU."""

from __future__ import annotations

import ctypes

import numpy as np

from minitensor.core.errors import DeviceError
from minitensor.core.spec import Array
from minitensor.machinery.cuda.driver import Driver
from minitensor.machinery.cuda.entries import POISON, compiled_for_cpu

MARGIN: int = 256  # bytes on each side of a block


class Simulator(Driver):
    """Its memory is the host's, with margins that are checked for stray writes."""

    name = "minitensor's CUDA simulator"
    blocks = 32  # as for one multiprocessor
    is_on_host = True
    capacity: int = 1 << 32
    load = staticmethod(compiled_for_cpu)

    def __init__(self) -> None:
        super().__init__()
        self._memory: dict[int, Array] = {}

    def allocate(self, size: int) -> int | None:
        if size > self.memory_info()[0]:
            return None
        raw = np.full(size + 3 * MARGIN, POISON, np.uint8)
        block = raw[-raw.ctypes.data % MARGIN :][: size + 2 * MARGIN]
        self._memory[block.ctypes.data + MARGIN] = block
        return block.ctypes.data + MARGIN

    def free(self, address: int) -> None:
        self._check_margins(self._memory.pop(address))

    def memory_info(self) -> tuple[int, int]:
        return max(0, self.capacity - self.pool.reserved), self.capacity

    def upload(self, address: int, source: Array) -> None:
        ctypes.memmove(address, source.ctypes.data, source.nbytes)

    def download(self, target: Array, address: int) -> None:
        ctypes.memmove(target.ctypes.data, address, target.nbytes)

    def wait(self) -> None:
        pass

    def synchronize(self) -> None:
        for block in list(self._memory.values()):
            self._check_margins(block)
        super().synchronize()

    def _check_margins(self, block: Array) -> None:
        if block[:MARGIN].tobytes() + block[-MARGIN:].tobytes() != bytes([POISON]) * 2 * MARGIN:
            raise DeviceError("a kernel wrote outside its memory")

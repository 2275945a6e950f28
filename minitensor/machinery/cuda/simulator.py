"""A device that is not there: with `NUMBA_ENABLE_CUDASIM=1`, "cuda" runs on Numba's simulator."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

import numpy as np

from minitensor.core.errors import DeviceError
from minitensor.core.loading import lock
from minitensor.core.spec import Array
from minitensor.machinery.cuda.driver import Driver, Launch
from minitensor.machinery.cuda.program import Program

MARGIN: int = 256  # bytes on each side of a block
POISON: int = 0xFF  # as a float this is NaN, so reading what was never written shows


class Simulator(Driver):
    """Its memory is the host's, with margins that are checked for stray writes."""

    name = "Numba's CUDA simulator"
    # Each simulated thread is a Python thread, so there are few.
    threads, warp, blocks = 4, 1, 2
    capacity: int = 1 << 32
    _memory: dict[int, Array]

    def __init__(self) -> None:
        super().__init__()
        self._memory = {}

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

    def load(self, program: Program) -> Launch:
        from minitensor.machinery.cuda import adapter

        simulate = adapter.simulated(program)

        def launch(blocks: int, parameters: Sequence[int]) -> None:
            with lock:  # the simulator runs one kernel at a time
                simulate(blocks, self.threads, (ctypes.c_int64 * len(parameters))(*parameters))

        return launch

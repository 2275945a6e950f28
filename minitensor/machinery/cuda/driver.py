"""Driver: one device, real or simulated. All its work runs in order, on one stream."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitensor.core.errors import OutOfMemoryError
from minitensor.core.loading import first_use
from minitensor.core.spec import Array
from minitensor.machinery.cuda import program as record
from minitensor.machinery.cuda.pool import Pool
from minitensor.machinery.cuda.program import Program, Work

# `launch(blocks, parameters)`
Launch = Callable[[int, Sequence[int]], None]

_FAULTS = {
    0: "a scalar formula raised an exception for one of the values",
    record.BAD_INDEX: "index {} is out of range for an axis of length {}",
    record.BAD_UNSIGNED_INDEX: "index {} is out of range for an axis of length {}",
    record.BAD_TARGET: "cross_entropy: label {} is out of range for {} classes",
    record.BAD_LABEL: "label {} is out of range for {} classes",
    record.BAD_ID: "embedding: id {} is out of range for {} embeddings",
}


class Driver:
    """What kernels and tensors need of a device."""

    name: str
    threads: int  # in a block; a power of two
    warp: int  # how many of them should read neighbouring memory
    blocks: int  # as many as keep the device busy
    blas: Any = None
    pool: Pool
    may_have_fault: bool = False
    _launches: dict[Program, Launch]

    def __init__(self) -> None:
        self.pool, self._launches = Pool(self), {}

    # What a real or a simulated device provides

    def allocate(self, size: int) -> int | None:
        """The address of new memory, aligned to 256 bytes, or None if there is no room."""
        raise NotImplementedError

    def free(self, address: int) -> None:
        raise NotImplementedError

    def memory_info(self) -> tuple[int, int]:
        raise NotImplementedError

    def upload(self, address: int, source: Array) -> None:
        """Copy a contiguous array to the device."""
        raise NotImplementedError

    def download(self, target: Array, address: int) -> None:
        """Fill a contiguous array from the device, once earlier work is done."""
        raise NotImplementedError

    def wait(self) -> None:
        raise NotImplementedError

    def adopt(self, address: int, stream: int | None) -> int:
        """Wait for another library's stream, and return the index of an address's GPU."""
        return 0

    def load(self, program: Program) -> Launch:
        raise NotImplementedError

    # What is built on that

    def launcher(self, program: Program, work: Work) -> Callable[[Sequence[int]], None]:
        """A function of the program's own parameters that starts it, and does not wait."""
        with first_use():
            if program not in self._launches:
                self._launches[program] = self.load(program)
            header = [work.items, work.steps, int(work.barriers), self.threads, self._faults]
        launch, blocks = self._launches[program], min(work.items, self.blocks)
        return lambda own: launch(blocks, [*header, *own])

    def spread(self, count: int) -> Work:
        """The work of a grid-stride loop: one item for each block."""
        return Work(max(1, min(self.blocks, -(-count // self.threads))))

    @functools.cached_property
    def _faults(self) -> int:
        address = self.allocate(8 * record.FAULT_WORDS)
        if address is None:
            raise OutOfMemoryError("the GPU has no free memory at all")
        self.upload(address, np.zeros(record.FAULT_WORDS, np.int64))
        return address

    def synchronize(self) -> None:
        self.wait()
        self.raise_faults()

    def raise_faults(self) -> None:
        """Raise the error for any bad value that a kernel has met since the last time."""
        if not self.may_have_fault:
            return
        self.may_have_fault = False
        noted = np.zeros(record.FAULT_WORDS, np.int64)
        self.download(noted, self._faults)
        if not noted.any():
            return
        self.upload(self._faults, np.zeros_like(noted))
        kind, value, limit, _ = noted.tolist()
        value = value % 2**64 if kind == record.BAD_UNSIGNED_INDEX else value
        message = f"{_FAULTS[kind].format(value, limit)}, in an earlier op on the GPU"
        raise IndexError(message) if kind else ArithmeticError(message)

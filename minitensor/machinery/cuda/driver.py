"""Driver: one device, real or simulated. All its work runs in order, on one stream."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from minitensor.core.loading import first_use
from minitensor.core.spec import Array
from minitensor.machinery.cuda import intrinsics as record
from minitensor.machinery.cuda.entries import Program, Start
from minitensor.machinery.cuda.faults import error_of
from minitensor.machinery.cuda.pool import Pool

ZEROS: int = 64  # where, in bytes, the record of faults is followed by 16 that stay zero


class Driver:
    """What kernels and tensors need of a device."""

    name: str
    blocks: int  # as many as keep the device busy
    capability: tuple[int, int] = (9, 0)
    is_on_host: bool = False  # whether Python can read its memory
    is_real: bool = False  # whether fast paths must pass their trials on it
    stream: int = 1  # as DLPack and the array interface name it; 1 is the legacy default stream
    blas: Any = None
    dnn: Any = None
    may_have_fault: bool = False
    checks: int = 0  # how often the host has asked for faults
    faults: int = 0  # and how often there was one

    def __init__(self) -> None:
        self.pool, self._loaded = Pool(self), dict[Program, Start]()
        self.verdicts: dict[object, bool] = {}  # of those trials

    # What a real or a simulated device provides

    def allocate(self, size: int) -> int | None:
        """The address of new memory, aligned to 256 bytes, or None if there is no room."""
        raise NotImplementedError

    def free(self, address: int) -> None:
        raise NotImplementedError

    def memory_info(self) -> tuple[int, int]:
        raise NotImplementedError

    def upload(self, address: int, source: Array) -> None:
        """Queue a copy of a contiguous array's present values to the device."""
        raise NotImplementedError

    def download(self, target: Array, address: int) -> None:
        """Fill a contiguous array from the device, once earlier work is done."""
        raise NotImplementedError

    def wait(self) -> None:
        raise NotImplementedError

    def follow(self, stream: int | None) -> None:
        """Have our later work come after all that another library has queued on a stream."""

    def hand_over(self, stream: int | None) -> None:
        """Have later work on another library's stream come after all of ours so far."""

    def submit(self) -> None:
        """Start any work that has been held back."""

    def load(self, program: Program) -> Start:
        raise NotImplementedError

    # What is built on that

    def starter(self, program: Program) -> Start:
        """A function that starts the program, and does not wait."""
        if program not in self._loaded:
            with first_use():
                self._loaded[program] = self._loaded.get(program) or self.load(program)
        return self._loaded[program]

    @functools.cached_property
    def record(self) -> int:
        """The address of the record of faults."""
        address = self.pool.outside(ZEROS + 16)
        self.upload(address, np.zeros(ZEROS + 16, np.uint8))
        return address

    def synchronize(self) -> None:
        self.wait()
        self.raise_faults()

    def raise_faults(self) -> None:
        """Raise the error for any bad value that a kernel has met since the last time."""
        self.checks += 1
        if not self.may_have_fault:
            return
        self.may_have_fault = False
        noted = np.zeros(record.FAULT_WORDS, np.int64)
        self.download(noted, self.record)
        if not noted.any():
            return
        self.upload(self.record, np.zeros_like(noted))
        self.faults += 1
        raise error_of(*noted[record.KIND : record.RAISED].tolist())

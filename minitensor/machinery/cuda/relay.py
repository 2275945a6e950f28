"""A copy whose ends are read from device memory, so that each launch of a graph can have others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import Device
from minitensor.core.op import Op
from minitensor.core.registry import Call
from minitensor.core.spec import dense
from minitensor.machinery.cuda.addresses import vectors_at
from minitensor.machinery.cuda.intrinsics import BLOCK, wide_copy
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Dense

_PACK = 16  # bytes for each thread
_copy_pack, _both = wide_copy(_PACK), vectors_at(np.uint8, np.uint8)


class Relay(Op):
    """It gives the launch a name."""


def _relay(block: int, thread: int, ends: Annotated[Dense, 2], size: int) -> None:
    (target, source), first = _both(ends, size), (block * BLOCK + thread) * _PACK
    if first + _PACK <= size and (ends[0] | ends[1]) % _PACK == 0:
        _copy_pack(target[first:], source[first:])
    else:
        for i in range(first, min(first + _PACK, size)):
            target[i] = source[i]


def relay(device: Device, size: int) -> Callable[[int], None]:
    """A function that copies some bytes. It takes the address of two others: to, and from."""
    ends = dense((2,), dtypes.int64).on(device)
    job = Job(Call(Relay(), dtypes.uint8, (ends,), ()))
    job.each(_relay, parts(size, _PACK), job.arrays[0], size)
    return lambda address: job(DeviceArray(address, ends, None))

# Made from the source by tools/make_stubs.py.
"""What the threads of a user's kernel work together with."""

from typing import TypeVar
from minitensor.core.spec import Array

_Number = TypeVar("_Number", bound=complex)

def syncthreads() -> None:
    """In a CUDA kernel: wait until all the block's threads have come, and see what they wrote.

    Every thread of the block must reach the same call.
    """

def shuffle(value: _Number, lane: int) -> _Number:
    """In a CUDA kernel: the value that the thread in a lane of this warp gives to the same call.

    A warp is 32 threads, which must all make the call. Lanes count modulo 32.
    """

def atomic_add(x: Array, index: int | tuple[int, ...], value: _Number) -> _Number:
    """In a kernel: `x[index] += value` as one step, for an element that several threads add to.

    It returns what was there. The additions' order varies, and so may a float sum's last bits.
    """

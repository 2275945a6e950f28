"""A block's threads with no GPU. Each is a greenlet, which runs until it must wait for others.

Their order is shuffled at every wait, so that a missing barrier shows as a wrong number.
"""

from __future__ import annotations

import ctypes
import functools
import random
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core.errors import DeviceError
from minitensor.core.loading import first_use, lock
from minitensor.machinery.cuda.intrinsics import WAIT, WARP, Collective

# For each warp that runs, by its first thread: the copies that it has begun and not waited for.
_copies: dict[Any, list[tuple[int, bytes]]] = {}
_running: Any = None  # the first thread of the warp whose turn it is


def begin_copy(target: int, data: bytes) -> None:
    """An asynchronous copy. Until the warp waits for it, the target holds NaNs."""
    ctypes.memset(target, 0xFF, len(data))
    _copies.setdefault(_running, []).append((target, data))


def finish_copies() -> None:
    for target, data in _copies.pop(_running, ()):
        ctypes.memmove(target, data, len(data))


def wait(message: bytes) -> bytes:
    """What a Collective calls in code that was compiled for the CPU."""
    instruction = Collective.known[int.from_bytes(message[:8], "little")]
    operands = struct.unpack_from(f"={instruction.numbers}", message, 8)
    return struct.pack(f"={instruction.results}", *Collective.wait((instruction, operands)))


@functools.cache
@first_use()
def _greenlet() -> Any:
    try:
        import greenlet
    except ImportError:
        raise DeviceError("CUDA kernels need greenlet on the CPU: pip install greenlet") from None
    setattr(sys, WAIT, wait)
    return greenlet


def run_block(run: Callable[[int], Any], threads: range, order: random.Random) -> None:
    """Call `run(thread)` for each thread."""
    everyone = [_greenlet().greenlet(lambda _, i=i: run(i) or (None, ())) for i in threads]
    warps = [everyone[first : first + WARP] for first in range(0, len(threads), WARP)]
    with lock:
        Collective.wait = _greenlet().getcurrent().switch
        try:
            while not everyone[0].dead:
                order.shuffle(warps)
                _agreed({_run_warp(warp, order) for warp in warps})
        finally:
            _copies.clear()
            for thread in filter(None, everyone):  # those that still wait
                thread.throw()


def _run_warp(warp: list[Any], order: random.Random) -> Collective | None:
    """Run a warp's threads up to the next barrier, which is returned, or to their end."""
    global _running
    _running, lanes = warp[0], list(range(len(warp)))
    answers: list[Any] = [()] * len(warp)
    while True:
        order.shuffle(lanes)
        for lane in lanes:
            answers[lane] = warp[lane].switch(answers[lane])
        instructions, operands = zip(*answers, strict=True)
        reached = _agreed(set(instructions))
        if reached is None or reached.combine is None:
            return reached
        results = reached.combine(*map(np.fromiter, zip(*operands, strict=True), reached.numbers))
        columns = map(np.asarray, results, reached.results)
        answers = list(zip(*columns, strict=True)) or [()] * len(warp)


def _agreed(reached: set[Collective | None]) -> Collective | None:
    if len(reached) > 1:
        raise DeviceError(
            "only some threads reached a syncthreads() or a shuffle, which is undefined on a GPU; "
            "move it out of any branch, and let no thread return before it"
        )
    return reached.pop()

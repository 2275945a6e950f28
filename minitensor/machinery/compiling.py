"""Keeping count of compiles, and telling a person who is waiting for one."""

from __future__ import annotations

import contextlib
import gc
import itertools
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from minitensor.core.loading import first_use

PATIENCE: float = 1.0  # seconds of compiling, in one wait, before anything is said
PAUSE: float = 2.0  # seconds without a compile, after which the next begins another wait
NOTICE: str = (
    "minitensor: compiling kernels, please wait. They are kept on disk, so later runs start "
    "quickly. (`python -m minitensor warm` compiles the usual ones; MINITENSOR_QUIET=1 hides this.)"
)
REMINDER: str = "minitensor: compiling more kernels, please wait."


class Compile(NamedTuple):
    """One kernel's compile, on the clock of `time.perf_counter`."""

    name: str
    start: float
    seconds: float
    thread: int


_done: list[Compile] = []
_collects = False  # whether the collector was on before this compile
_told = 0.0  # when the last notice was given


@contextlib.contextmanager
def timed(name: str) -> Iterator[None]:
    """Put this around every compile."""
    global _collects
    start = time.perf_counter()
    began, waited = _wait_before(start)
    timer = threading.Timer(PATIENCE - waited, _tell)
    collects = _collects = gc.isenabled()
    try:
        gc.disable()  # Numba makes so many objects that collecting would add a third to the time
        if _told < began and _someone_waits():
            with contextlib.suppress(RuntimeError):  # if no thread can start, nothing is said
                timer.start()
        with first_use():
            yield
    finally:
        if collects:
            gc.enable()
        timer.cancel()
        _done.append(Compile(name, start, time.perf_counter() - start, threading.get_ident()))


def collect_garbage() -> None:
    """In an idle moment of a compile, do the collecting that it has put off."""
    if _collects:
        gc.collect(0)


def since(moment: float) -> list[Compile]:
    """This thread's compiles that began at or after a moment."""
    recent = itertools.takewhile(lambda x: x.start + x.seconds >= moment, reversed(_done))
    return [x for x in recent if x.thread == threading.get_ident()][::-1]


def _wait_before(moment: float) -> tuple[float, float]:
    """When the present run of compiles began, and how long they have taken."""
    waited = 0.0
    for x in reversed(_done):
        if x.start + x.seconds + PAUSE < moment:
            break
        moment, waited = x.start, waited + x.seconds
    return moment, waited


def _someone_waits() -> bool:
    """Whether stderr leads to a terminal or a notebook, rather than to a log or a program."""
    if os.environ.get("MINITENSOR_QUIET", "0") not in ("", "0"):
        return False
    try:
        return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    except (AttributeError, ValueError):  # there is none, or it is closed
        return False


def _tell() -> None:
    global _told
    text, _told = REMINDER if _told else NOTICE, time.perf_counter()
    with contextlib.suppress(OSError, ValueError):
        print(text, file=sys.stderr, flush=True)

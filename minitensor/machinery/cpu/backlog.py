"""The functions that are to be compiled, and how their compiles overlap.

Numba's part of a compile is Python, and runs in the thread that asked. LLVM's part takes as long,
and gets a thread of its own. Meanwhile Numba begins on the next function: one that the same job
needs, or else one that the op's gradient will. Hold `loading.lock` to call anything here.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from minitensor.core import loading, threads
from minitensor.machinery import cache, compiling
from minitensor.machinery.cpu.routines import routines_of
from minitensor.machinery.cpu.target import host
from minitensor.machinery.unpacking import Entry

if TYPE_CHECKING:
    from minitensor.machinery.cpu.generation import Generation

_COMPILER = (
    "builder", "compiler", "generation", "inference", "loops", "lowering", "native", "pipeline",
    "target",
)  # fmt: skip

_waiting: dict[str, Entry] = {}  # the last is the next
_begun: dict[str, tuple[Entry, Generation, threading.Thread | None]] = {}
_finished: set[str] = set()  # which the cache may have failed to keep


def key_of(entry: Entry) -> str:
    """A function's name, here and in the cache."""
    return cache.key_of(_environment(), entry)


def symbol_of(key: str) -> str:
    return f"minitensor_{key}"


def add(key: str, entry: Entry, *, urgent: bool) -> None:
    """Have a function compiled when Numba is idle: next if it is urgent, and otherwise last."""
    global _waiting
    _waiting.pop(key, None)
    _waiting = _waiting | {key: entry} if urgent else {key: entry} | _waiting


def compiled(key: str, entry: Entry) -> tuple[bytes, list[str]]:
    """A function's object file, and what must be loaded before it."""
    if key not in _begun:
        _begin(key, entry)
    _, generation, thread = _begun[key]
    if thread is None:
        generation.run()
    else:
        _keep_busy(thread)
    del _begun[key]
    _finished.add(key)
    return generation.result()


def _keep_busy(thread: threading.Thread) -> None:
    """Until a thread has ended."""
    loading.look_ahead()
    while thread.is_alive():
        with contextlib.suppress(Exception):  # it will fail again for whoever asks for it
            _add_routines()
            if _waiting:
                _begin_if_needed(*_waiting.popitem())
                continue
        compiling.collect_garbage()
        thread.join(0.01)


def _add_routines() -> None:
    """Those that LLVM has by now found to be called."""
    for entry, generation, _ in _begun.values():
        if generation.routines:
            symbols, generation.routines = generation.routines, []
            for routine in routines_of(entry, symbols).values():
                add(key_of(routine), routine, urgent=True)


def _begin_if_needed(key: str, entry: Entry) -> None:
    is_lacking = key not in _begun and key not in _finished and cache.read(key) is None
    if is_lacking and key == key_of(entry):  # something that it uses may have changed since
        _begin(key, entry)


def _begin(key: str, entry: Entry) -> None:
    from minitensor.machinery.cpu import compiler

    _waiting.pop(key, None)
    generation = compiler.lowered(entry, symbol_of(key))
    is_alone = threads.get_num_threads() == 1
    _begun[key] = entry, generation, None if is_alone else loading.in_background(generation.run)


@functools.cache
def _environment() -> str:
    """All but the function itself that decides what code comes out."""
    files = [Path(__file__).with_name(f"{name}.py") for name in _COMPILER]
    return cache.toolchain(files=files) + repr(host())

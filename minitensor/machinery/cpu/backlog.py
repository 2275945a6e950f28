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
from minitensor.machinery import cache
from minitensor.machinery.cpu.target import host
from minitensor.machinery.unpacking import Entry

if TYPE_CHECKING:
    from minitensor.machinery.cpu.generation import Generation

_COMPILER = "builder", "compiler", "generation", "loops", "lowering", "pipeline", "target"

_waiting: dict[str, Entry] = {}  # the last is the next
_begun: dict[str, tuple[Generation, threading.Thread | None]] = {}


def key_of(entry: Entry) -> str:
    """A function's name, here and in the cache."""
    return cache.key_of(_environment(), entry)


def symbol_of(key: str) -> str:
    return f"minitensor_{key}"


def add(key: str, entry: Entry, *, urgent: bool) -> None:
    """Have a function compiled when Numba is idle: next if it is urgent, and otherwise last."""
    global _waiting
    drop(key)
    if key not in _begun:
        _waiting = _waiting | {key: entry} if urgent else {key: entry} | _waiting


def drop(key: str) -> None:
    _waiting.pop(key, None)


def compiled(key: str, entry: Entry) -> tuple[bytes, list[str]]:
    """A function's object file, and what must be loaded before it."""
    drop(key)
    if key not in _begun:
        _begin(key, entry)
    generation, thread = _begun.pop(key)
    if thread is None:
        generation.run()
        return generation.result()
    loading.look_ahead()
    while _waiting and thread.is_alive():
        key, entry = _waiting.popitem()
        with contextlib.suppress(Exception):  # it will fail again for whoever asks for it
            if key == key_of(entry):  # unless something that it uses has changed since
                _begin(key, entry)
    thread.join()
    return generation.result()


def _begin(key: str, entry: Entry) -> None:
    from minitensor.machinery.cpu import compiler

    generation = compiler.lowered(entry, symbol_of(key))
    is_alone = threads.get_num_threads() == 1
    _begun[key] = generation, None if is_alone else loading.in_background(generation.run)


@functools.cache
def _environment() -> str:
    """All but the function itself that decides what code comes out."""
    files = [Path(__file__).with_name(f"{name}.py") for name in _COMPILER]
    return cache.toolchain(files=files) + repr(host())

"""From a Python function to the address of its machine code, by way of the disk cache.

A native function takes and returns 64-bit integers, most of them addresses. Loading one needs only
llvmlite; Numba is imported when something has to be compiled.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from minitensor.core.loading import NotCompiled, first_use, is_rehearsal
from minitensor.machinery import cache, compiling
from minitensor.machinery.binding import Group
from minitensor.machinery.cpu import backlog
from minitensor.machinery.cpu.routines import routines_of
from minitensor.machinery.cpu.target import host
from minitensor.machinery.unpacking import Entry

RAISED: int = -1  # what a native function returns if its Python form raised

Native: TypeAlias = Entry | Callable[..., object]

_addresses: dict[str, int] = {}
functions: dict[int, list[Entry]] = {}  # by address: each, and its routines


def address(function: Native) -> int:
    """Where the machine code of an entry, or a function of integers, lies. It stays for good."""
    return addresses([function])[0]


def addresses(wanted: Sequence[Native]) -> list[int]:
    """The same for several, which then compile side by side."""
    entries = [x if isinstance(x, Entry) else _of_integers(x) for x in wanted]
    with first_use():
        keys = [backlog.key_of(x) for x in entries]
        new = {key: x for key, x in zip(keys, entries, strict=True) if key not in _addresses}
        stored = {key: cache.read(key) for key in new}
        for key in reversed(new):
            if stored[key] is None:
                backlog.add(key, new[key], urgent=not is_rehearsal.get())
        if new and is_rehearsal.get():
            raise NotCompiled
        for key, entry in new.items():
            if key not in _addresses:  # unless an earlier one has called for it
                _link(key, entry, stored[key] or _compiled(key, entry))
        return [_addresses[key] for key in keys]


def _of_integers(function: Callable[..., object]) -> Entry:
    count = function.__code__.co_argcount
    return Entry(function, Group(tuple, ()), count, (int,) * count)


def _compiled(key: str, entry: Entry) -> bytes:
    """What the cache then holds: a line of the function's needs, and its object file."""
    with compiling.timed(entry.kernel.__name__):
        code, needs = backlog.compiled(key, entry)
    stored = " ".join(needs).encode() + b"\n" + code
    cache.write(key, stored)
    return stored


def _link(key: str, entry: Entry, stored: bytes) -> None:
    """Load a function, after the routines that it calls and any need of Numba's runtime."""
    import llvmlite.binding as llvm

    listed, _, code = stored.partition(b"\n")
    needs = listed.decode().split()
    routines = routines_of(entry, needs)
    if len(routines) < len(needs):
        from minitensor.machinery.cpu import compiler

        compiler.load_runtime()
    called = addresses([*routines.values()])
    for symbol, found in zip(routines, called, strict=True):
        llvm.add_symbol(symbol, found)
    _addresses[key] = _load(backlog.symbol_of(key), code)
    functions[_addresses[key]] = [entry, *[x for found in called for x in functions[found]]]


def _load(symbol: str, code: bytes) -> int:
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    found: int = engine.get_function_address(symbol)
    engine.detach()  # never freed: a helper thread may still be in this code as Python exits
    return found

"""From a Python function to the address of its machine code, by way of the disk cache.

A native function takes and returns 64-bit integers, most of them addresses. Loading one needs only
llvmlite; Numba is imported when something has to be compiled.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path

from minitensor.core.loading import first_use
from minitensor.machinery import cache, compiling, formulas
from minitensor.machinery.binding import Group
from minitensor.machinery.cpu.routines import Routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.unpacking import Entry

RAISED: int = -1  # what a native function returns if its Python form raised
NUMBA: str = "numba"  # among a function's needs: it calls into Numba's own runtime

_addresses: dict[str, int] = {}
functions: dict[int, list[Entry]] = {}  # by address: each, and its routines


def address(function: Entry | Callable[..., object]) -> int:
    """Where the machine code of an entry, or a function of integers, lies. It stays for good."""
    if not isinstance(function, Entry):
        count = function.__code__.co_argcount
        function = Entry(function, Group(tuple, ()), count, (int,) * count)
    with first_use():
        key = cache.key_of(_environment(), function)
        if key not in _addresses:
            symbol, stored = f"minitensor_{key}", cache.read(key)
            if stored is None:
                with compiling.timed(function.kernel.__name__):
                    from minitensor.machinery.cpu import compiler

                    code, needs = compiler.compile_function(function, symbol)
                stored = " ".join(needs).encode() + b"\n" + code
                cache.write(key, stored)
            listed, _, code = stored.partition(b"\n")
            called = [x for need in listed.decode().split() for x in _provide(need, function)]
            _addresses[key] = _load(symbol, code)
            functions[_addresses[key]] = [function, *called]
        return _addresses[key]


def _provide(need: str, caller: Entry) -> list[Entry]:
    """Load a routine for one type, or Numba's runtime, so that LLVM can link the caller to it."""
    import llvmlite.binding as llvm

    if need == NUMBA:
        from minitensor.machinery.cpu import compiler

        compiler.load_runtime()
        return []
    name, _, code = need.rpartition("_")
    routines = {x.name: x for x in formulas.reached(caller.kernel) if isinstance(x, Routine)}
    found = address(routines[name].entry(code))
    llvm.add_symbol(need, found)
    return functions[found]


@functools.cache
def _environment() -> str:
    """All but the function itself that decides what code comes out."""
    files = [Path(__file__).with_name(name) for name in ("compiler.py", "native.py", "target.py")]
    return cache.toolchain(files=files) + repr(host())


def _load(symbol: str, code: bytes) -> int:
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    found: int = engine.get_function_address(symbol)
    engine.detach()  # never freed: a helper thread may still be in this code as Python exits
    return found

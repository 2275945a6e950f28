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
from minitensor.machinery.cpu.target import host
from minitensor.machinery.instructions import I64, Instruction, call_named

RAISED: int = -1  # what a native function returns if its Python form raised
ROUTINE: str = "minitensor_routine_"  # how the symbol of each begins

_addresses: dict[str, int] = {}
functions: dict[int, Callable[..., object]] = {}  # by address


class Routine(Instruction):
    """A function of integers that is compiled once, on its own, and that many kernels call.

    Any other helper is compiled into each of its callers.
    """

    function: Callable[..., object]
    symbol: str

    def __init__(self, function: Callable[..., object]) -> None:
        self.function, self.symbol = function, ROUTINE + formulas.fingerprint(function)
        super().__init__(
            lambda builder, *words: call_named(builder, self.symbol, I64, *words), "int64"
        )

    def fingerprint(self) -> str:
        return self.symbol


def routines_of(function: Callable[..., object]) -> list[Routine]:
    """Those that a function, or one of its helpers, calls."""
    return [value for value in formulas.reached(function) if isinstance(value, Routine)]


def address(function: Callable[..., object]) -> int:
    """Where the function's machine code lies. It stays there for the life of the process."""
    with first_use():
        key = cache.key_of(_environment(), function)
        if key not in _addresses:
            for routine in routines_of(function):
                _link(routine)
            symbol = f"minitensor_{key}"
            entry = cache.read(key)
            if entry is None:
                with compiling.timed(function.__name__):
                    from minitensor.machinery.cpu import compiler

                    code, needs_numba = compiler.compile_function(function, symbol)
                entry = bytes([needs_numba]) + code
                cache.write(key, entry)
            _addresses[key] = _load(symbol, entry[1:], needs_numba=bool(entry[0]))
            functions[_addresses[key]] = function
        return _addresses[key]


@functools.cache
def _link(routine: Routine) -> None:
    import llvmlite.binding as llvm

    llvm.add_symbol(routine.symbol, address(routine.function))


@functools.cache
def _environment() -> str:
    """All but the function itself that decides what code comes out."""
    files = [Path(__file__).with_name(name) for name in ("compiler.py", "native.py", "target.py")]
    return cache.toolchain(files=files) + repr(host())


def _load(symbol: str, code: bytes, *, needs_numba: bool) -> int:
    import llvmlite.binding as llvm

    if needs_numba:
        from minitensor.machinery.cpu import compiler

        compiler.load_runtime()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    found: int = engine.get_function_address(symbol)
    engine.detach()  # never freed: a helper thread may still be in this code as Python exits
    return found

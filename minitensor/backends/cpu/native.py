"""From a Python function to the address of its machine code, by way of the disk cache.

A native function takes and returns 64-bit integers, most of them addresses. Loading one needs only
llvmlite; Numba is imported when something has to be compiled.
"""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from minitensor.backends import formulas
from minitensor.backends.cpu import cache
from minitensor.core.loading import lock

RAISED: int = -1  # what a native function returns if its Python form raised

_HERE = Path(__file__).parent
_TOOLCHAIN = ("compiler.py", "instructions.py", "native.py", "target.py", "../formulas.py")
_NO_EFFECT_ON_CODE = {"NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER"}

_addresses: dict[str, int] = {}


def address(function: Callable[..., object]) -> int:
    """Where the function's machine code lies. It stays there for the life of the process."""
    with lock:
        key = hashlib.sha256((_environment() + formulas.fingerprint(function)).encode()).hexdigest()
        if key not in _addresses:
            symbol = f"minitensor_{key}"
            entry = cache.read(key)
            if entry is None:
                from minitensor.backends.cpu import compiler

                code, needs_numba = compiler.compile_function(function, symbol)
                entry = bytes([needs_numba]) + code
                cache.write(key, entry)
            _addresses[key] = _load(symbol, entry[1:], needs_numba=bool(entry[0]))
        return _addresses[key]


@functools.cache
def _environment() -> str:
    """All but the function itself that decides what code comes out."""
    import llvmlite

    from minitensor.backends.cpu.target import host

    numba = importlib.util.find_spec("numba")
    if numba is None or numba.origin is None:
        raise ImportError("minitensor's CPU kernels need Numba: pip install numba")
    files = [Path(numba.origin).with_name("_version.py"), *(_HERE / name for name in _TOOLCHAIN)]
    settings = sorted(
        item
        for item in os.environ.items()
        if item[0].startswith("NUMBA_") and item[0] not in _NO_EFFECT_ON_CODE
    )
    sources = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return repr((sys.version, np.__version__, llvmlite.__version__, host(), settings, sources))


def _load(symbol: str, code: bytes, *, needs_numba: bool) -> int:
    import llvmlite.binding as llvm

    from minitensor.backends.cpu.target import host

    if needs_numba:
        from minitensor.backends.cpu import compiler

        compiler.load_runtime()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    found: int = engine.get_function_address(symbol)
    engine.detach()  # never freed: a helper thread may still be in this code as Python exits
    return found

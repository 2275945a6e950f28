"""Arrays that a kernel finds through a table in device memory, and not through its signature.

So one launch can take any number of them, and a graph can take other ones at each launch.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core.spec import Array
from minitensor.machinery.instructions import (
    I8,
    I64,
    ArrayType,
    Builder,
    Register,
    TupleType,
    Window,
    compiled_as,
    on_gpu,
)


def vectors_at(*elements: type[np.generic]) -> Callable[[Array, int], tuple[Array, ...]]:
    """`vectors(entries, length)`: the dense vectors, of these types, that the entries stand for."""

    def emit(builder: Builder, entries: Window, length: Register) -> list[Window]:
        starts = [builder.load(builder.gep(entries.start, [I64(i)])) for i in range(len(elements))]
        if on_gpu(builder):  # say that they are in global memory
            starts = [builder.inttoptr(x, I8.as_pointer(1)) for x in starts]
            starts = [builder.addrspacecast(x, I8.as_pointer()) for x in starts]
        return [Window(start, [length], [I64(1)]) for start in starts]

    @compiled_as(emit, lambda *_: TupleType(tuple, tuple(ArrayType(x, 1) for x in elements)))
    def vectors(entries: Array, length: int) -> tuple[Array, ...]:
        pairs = zip(entries.tolist(), elements, strict=False)
        return tuple(_vector(address, np.dtype(x), int(length)) for address, x in pairs)

    return vectors


def _vector(address: int, dtype: np.dtype[Any], length: int) -> Array:
    memory: Any = ctypes.c_char * (length * dtype.itemsize)
    return np.frombuffer(memory.from_address(address), dtype)

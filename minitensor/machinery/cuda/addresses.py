"""Arrays that a kernel finds through a table in device memory, and not through its signature.

So one launch can take any number of them, and a graph can take other ones at each launch.
"""

from __future__ import annotations

import ctypes
import functools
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


@functools.cache
def vectors_at(count: int) -> Callable[[Array, Array, int], tuple[Array, ...]]:
    """`vectors(like, entries, length)`: the dense vectors that the first entries stand for."""

    def emit(builder: Builder, like: Window, entries: Window, length: Register) -> list[Window]:
        starts = [builder.load(builder.gep(entries.start, [I64(i)])) for i in range(count)]
        if on_gpu(builder):  # say that they are in global memory
            starts = [builder.inttoptr(x, I8.as_pointer(1)) for x in starts]
            starts = [builder.addrspacecast(x, I8.as_pointer()) for x in starts]
        return [Window(start, [length], [I64(1)]) for start in starts]

    @compiled_as(emit, lambda like, *_: TupleType(tuple, (ArrayType(like.dtype, 1),) * count))
    def vectors(like: Array, entries: Array, length: int) -> tuple[Array, ...]:
        memory: Any = ctypes.c_char * (int(length) * like.itemsize)
        return tuple(
            np.frombuffer(memory.from_address(int(x)), like.dtype) for x in entries[:count]
        )

    return vectors

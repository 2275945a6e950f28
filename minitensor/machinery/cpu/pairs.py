"""Views between matrices of bfloat16 and matrices of their pairs.

A pair is a uint32 if vectors are to multiply it, and an int32 if the matrix unit is.
"""

from __future__ import annotations

import numpy as np

from minitensor.core.spec import Array
from minitensor.machinery.instructions import I64, ArrayType, Builder, Window, compiled_as


def holds_pairs(element: object) -> bool:
    """For a type of NumPy's or Numba's."""
    return str(element) in ("uint32", "int32")


@compiled_as(lambda builder, x: I64(int(str(x.element) == "int32")), "int64")
def is_for_unit(x: Array) -> bool:
    """Whether an array holds pairs for the matrix unit."""
    return bool(x.dtype == np.int32)


@compiled_as(lambda builder, x: I64(2 if holds_pairs(x.element) else 1), "int64")
def terms_in(x: Array) -> int:
    """How many numbers each element holds."""
    return 2 if holds_pairs(x.dtype) else 1


def _halves_of(builder: Builder, x: Window) -> Window:
    steps = [builder.mul(step, I64(2)) for step in x.steps]
    return Window(x.start, [*x.shape, I64(2)], [*steps, I64(1)])


@compiled_as(_halves_of, lambda pairs: ArrayType(np.uint16, 3))
def halves_of(pairs: Array) -> Array:
    """The same memory, with a last axis for the two halves of each pair."""
    return pairs[..., None].view(np.uint16)


def _pairs_of(builder: Builder, x: Window, like: Window) -> Window:
    columns, pitch = builder.ashr(x.shape[1], I64(1)), builder.ashr(x.steps[0], I64(1))
    return Window(x.start, [x.shape[0], columns], [pitch, I64(1)])


@compiled_as(_pairs_of, lambda halves, like: like.copy(ndim=2))
def pairs_of(halves: Array, like: Array) -> Array:
    """For dense rows that lie an even distance apart. An odd last column is left out."""
    return halves[:, : halves.shape[1] // 2 * 2].view(like.dtype)


@compiled_as(lambda builder, x, like: x, lambda x, like: x.copy(dtype=like.dtype))
def typed_like(x: Array, like: Array) -> Array:
    """x, for a branch that is taken only where it has the other's type, but is always compiled."""
    return x

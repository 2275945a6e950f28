"""Adding up the partial sums that an earlier kernel has left, always in the same order."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.machinery.cpu.entries import Launch
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Dense, Region, Scratch

WIDTH: int = 2048  # columns in an item


def add_up(
    item: int,
    partial: Annotated[Dense, "count", "n"],
    out: Annotated[Dense, "n"],
    totals: Annotated[Scratch, np.float64, WIDTH],
    rounded: Annotated[Scratch, WIDTH],
) -> None:
    columns = slice(item * WIDTH, (item + 1) * WIDTH)
    block, sums = partial[:, columns], out[columns]
    totals[: len(sums)] = 0
    for i in range(len(block)):
        for j in range(len(sums)):
            totals[j] += block[i, j]
    for j in range(len(sums)):
        rounded[j] = totals[j]
    copy(sums[None], rounded[None, : len(sums)])  # which may be in half precision


def summing(partial: Region, out: Region) -> Launch:
    """out = the sum of `partial` over its first axis."""
    sizes = {"count": partial.shape[0], "n": out.size}
    return Launch(add_up, parts(out.size, WIDTH), partial.size, partial, out, **sizes)

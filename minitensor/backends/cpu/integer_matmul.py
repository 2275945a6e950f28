"""The matmul of integers. Sums wrap around in any order, so plain loops vectorise."""

from __future__ import annotations

import math
from typing import Annotated

from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.thin import Bias, Left, Result, Right
from minitensor.machinery.cpu.entries import Launch
from minitensor.machinery.intrinsics import parts, shaped, unravel
from minitensor.machinery.signatures import Region, Scratch

SIDE: int = 64  # rows of `c` in an item, and rows of `b` in a block
WIDTH: int = 256


def integer_rectangle(
    item: int, a: Left, b: Right, bias: Bias, c: Result, batch: tuple[int, ...],
    grid: tuple[int, int, int], packed: Annotated[Scratch, SIDE, WIDTH], k: int,
) -> None:  # fmt: skip
    matrix, down, across = unravel(item, grid)
    rows, columns = (
        slice(down * SIDE, (down + 1) * SIDE),
        slice(across * WIDTH, (across + 1) * WIDTH),
    )
    which = unravel(matrix, batch)
    left, right, out = a[which][rows], b[which][:, columns], c[which][rows, columns]
    width = out.shape[1]
    for i in range(len(out)):
        for j in range(width):
            out[i, j] = bias[columns.start + j] if len(bias) else 0
    for block in range(parts(k, SIDE)):
        part = right[block * SIDE :][:SIDE]
        copy(packed[: len(part), :width], part)
        for i in range(len(out)):
            sums = shaped(out[i], width)
            for term in range(len(part)):
                factor = left[i, block * SIDE + term]
                for j in range(width):
                    sums[j] += factor * packed[term, j]


def integer_launch(a: Region, b: Region, bias: Region, c: Region) -> Launch:
    *batch, m, n = c.shape
    grid, work = (math.prod(batch), parts(m, SIDE), parts(n, WIDTH)), c.size * max(a.shape[-1], 1)
    return Launch(integer_rectangle, math.prod(grid), work, a, b, bias, c, grid=grid, packed=c)

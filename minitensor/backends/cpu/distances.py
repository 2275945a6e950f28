"""Euclidean distances of one point from all the later ones. Float64 holds their squares."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np

from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.signatures import Dense, Scratch, regions
from minitensor.ops.distances import Pdist
from minitensor.scalar_math import muladd


def distances_from(
    item: int, x: Annotated[Dense, "width", "n"], out: Annotated[Dense, "pairs"],
    squares: Annotated[Scratch, np.float64, "n"], n: int,
) -> None:  # fmt: skip
    i = n - 1 - (item >> 1) if item & 1 else item >> 1  # long and short rows alternate
    totals, results = squares[: n - 1 - i], out[i * n - (i * (i + 1) >> 1) :]
    totals[:] = 0
    for k in range(len(x)):
        own, others = np.float64(x[k, i]), x[k, i + 1 :]
        for j in range(len(totals)):
            totals[j] = muladd(others[j] - own, others[j] - own, totals[j])
    for j in range(len(totals)):
        results[j] = math.sqrt(totals[j])


@numba_kernel(Pdist)
def pdist(call: Call) -> Run:
    x, out = regions(call)
    return job(call, Launch(distances_from, x.shape[1], out.size * (x.shape[0] + 4), x, out))

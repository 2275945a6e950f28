"""Sums of bags of a table's rows. Each bag's members are listed first, as for an embedding."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.embedding import PerRow, PerUse, list_uses
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.signatures import Dense, Scratch, regions, workspace
from minitensor.ops.bags import BagSum
from minitensor.scalar_math import muladd


def sum_bag(
    bag: int, table: Annotated[Dense, "choices", "width"], shares: PerUse, ids: PerUse,
    first: PerRow, following: PerUse, out: Annotated[Dense, "rows", "width"],
    totals: Annotated[Scratch, np.float64, "width"],
) -> None:  # fmt: skip
    use = first[bag]
    totals[:] = 0
    while use >= 0:
        row, share = table[ids[use]], np.float64(shares[use])
        use = following[use]
        if use < 0:
            for j in range(len(totals)):
                totals[j] = muladd(share, row[j], totals[j])
        else:  # two rows for each trip of the totals through memory
            second, its_share = table[ids[use]], np.float64(shares[use])
            for j in range(len(totals)):
                totals[j] = muladd(its_share, second[j], muladd(share, row[j], totals[j]))
            use = following[use]
    for j in range(len(totals)):
        out[bag, j] = totals[j]


@numba_kernel(BagSum)
def bag_sum(call: Call) -> Run:
    table, shares, ids, bags, out = regions(call)
    first = workspace(call, out.shape[:1], np.int64)
    following = workspace(call, ids.shape, np.int64, after=first)
    arrays, work = (table, shares, ids, first, following, out), ids.size * out.shape[1] + out.size
    listing = Launch(list_uses, 1, 0, bags, first, following, -1)
    return job(call, listing, Launch(sum_bag, out.shape[0], work, *arrays))

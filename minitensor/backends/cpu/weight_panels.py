"""Packing a convolution's weights: a panel has a row for each tap of each input."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.intrinsics import parts, shaped, spaced
from minitensor.machinery.signatures import Dense, Scratch, Strided

PACKED_INPUTS: int = 64  # at a time

# For each tap that is used: its number, its first row, and how far apart the inputs' rows lie.
Order = Annotated[Dense, "used_taps", "fields"]
Spare = Annotated[Scratch, "spare_size"]


def spare_size(panel: int, taps: int) -> int:
    """The spare memory that quickens `pack` of a transposed convolution's weights, if any does."""
    return panel * taps * PACKED_INPUTS if 1 < taps <= 49 else 0


@routine()
def pack(
    panel: Annotated[Strided, "depth", "columns"],
    weight: Annotated[Strided, "outputs", "inputs", "taps"],
    order: Annotated[Dense, np.int64, "used_taps", "fields"], spare: Annotated[Dense, "spare_size"],
) -> None:  # fmt: skip
    """With no `order`, the rows are each input's taps in turn, as a convolution's weights lie."""
    (outputs, inputs, taps), size = weight.shape, weight.itemsize
    if outputs < panel.shape[1]:
        panel[:] = 0
    if len(order) == 0:
        rows = spaced(weight, (len(panel), outputs), (1, weight.strides[0] // size))
        copy(panel[:, :outputs], rows)
    for block in range(parts(inputs, PACKED_INPUTS) if len(order) else 0):
        own = weight[:, block * PACKED_INPUTS : (block + 1) * PACKED_INPUTS]
        count = own.shape[1]
        turned = shaped(spare, outputs, taps, count if len(spare) else 0)
        if len(spare):  # two transposes take whole vectors, where one would pick single values
            rows = spaced(own, (outputs * taps, count), (1, own.strides[1] // size))
            copy(shaped(spare, outputs * taps, count), rows)
        for i in range(len(order)):
            tap, row, step = order[i, 0], order[i, 1], order[i, 2]
            target = panel[row + block * PACKED_INPUTS * step :: step, :outputs][:count]
            if len(spare):
                copy(target, turned[:, tap].T)
            else:
                copy(target, own[:, :, tap].T)

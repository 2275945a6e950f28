"""Packing a convolution's weights: a panel has a row for each tap of each input."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.packing import packed
from minitensor.core.spec import Array
from minitensor.machinery.cpu.pairs import terms_in
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.intrinsics import parts, shaped, spaced
from minitensor.machinery.signatures import Dense, Scratch, Strided

PACKED_INPUTS: int = 64  # at a time

# For each tap that is used: its number, its first row, and how far apart the inputs' rows lie.
Order = Annotated[Dense, "used_taps", "fields"]
Spare = Annotated[Scratch, "spare_size"]


def spare_size(panel: int, taps: int) -> int:
    """The spare memory, of the weight's type, that quickens `pack` in an order, if any does."""
    return panel * taps * PACKED_INPUTS if 1 < taps <= 49 else 0


@routine()
def pack(
    panel: Annotated[Strided, "depth", "columns"],
    weight: Annotated[Strided, "outputs", "inputs", "taps"],
    order: Annotated[Dense, np.int64, "used_taps", "fields"], spare: Annotated[Dense, "spare_size"],
) -> None:  # fmt: skip
    """With no `order`, the rows are each input's taps in turn, as a convolution's weights lie."""
    outputs, inputs, _ = weight.shape
    if outputs < panel.shape[1]:
        panel[:] = 0
    if len(order) == 0 and terms_in(panel) == 1:
        rows = spaced(weight, (len(panel), outputs), (1, weight.strides[0] // weight.itemsize))
        copy(panel[:, :outputs], rows)
    for block in range(parts(inputs, PACKED_INPUTS) if len(order) else 0):
        own = weight[:, block * PACKED_INPUTS : (block + 1) * PACKED_INPUTS]
        own = _taps_apart(spare, own) if len(spare) else own
        for i in range(len(order)):
            tap, row, step = order[i, 0], order[i, 1], order[i, 2]
            row += block * (PACKED_INPUTS // terms_in(panel)) * step
            packed(panel[row::step].T, own[:, :, tap])


def _taps_apart(spare: Array, weight: Array) -> Array:
    """The same values, transposed in memory, so that a tap's can be read in whole vectors."""
    (outputs, inputs, taps), size = weight.shape, weight.itemsize
    if weight.strides[0] == taps * size:  # as in a transposed convolution
        shape, pitch = (outputs * taps, inputs), weight.strides[1]
        steps = taps * inputs, 1, inputs
    else:
        shape, pitch = (inputs * taps, outputs), weight.strides[0]
        steps = 1, taps * outputs, outputs
    copy(shaped(spare, *shape), spaced(weight, shape, (1, pitch // size)))
    return spaced(spare, weight.shape, steps)

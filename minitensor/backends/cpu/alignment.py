"""Connectionist temporal classification (Graves and others, 2006), a sample at a time.

A row of log-probabilities has two places that nothing reaches, and then one for each state. The
pass backwards is the pass forwards, over the frames and the states in reverse.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.signatures import Dense, Scratch, regions
from minitensor.ops.alignment import Aligning, Ctc, CtcGrad
from minitensor.scalar_math import Scalar, exp, log

Frames = Annotated[Dense, "frames", "batch", "classes"]
Labels = Annotated[Dense, "batch", "longest"]
PerSample = Annotated[Dense, "batch"]
Table = Annotated[Dense, "batch", "rows", "places"]
Symbols = Annotated[Scratch, np.int64, "places"]


def log_sum(a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    top = max(a, b, c)
    top = 0.0 if abs(top) == math.inf else top
    return top + log(exp(a - top) + exp(b - top) + exp(c - top))


def spell(symbols: Array, labels: Array, blank: int, backwards: bool) -> None:
    for s in range(len(symbols)):
        symbols[s] = blank
    for k in range(len(labels)):
        symbols[2 * k + 3] = labels[len(labels) - 1 - k if backwards else k]


def begin(row: Array) -> None:
    for s in range(len(row)):
        row[s] = 0.0 if s == 2 else -math.inf


def arrive(row: Array, before: Array, symbols: Array) -> None:
    """A state follows itself or the last; or the one before that, if their symbols differ."""
    row[0] = row[1] = -math.inf
    for s in range(len(symbols) - 2):
        skipping = before[s] + (0.0 if symbols[s] != symbols[s + 2] else -math.inf)
        row[s + 2] = log_sum(before[s + 2], before[s + 1], skipping)


def loss_of(row: Array) -> Scalar:
    return -log_sum(row[len(row) - 1], row[len(row) - 2], -math.inf)


def forwards(
    n: int, x: Frames, labels: Labels, durations: PerSample, lengths: PerSample, losses: PerSample,
    table: Table, blank: int, spelling: Symbols,
) -> None:  # fmt: skip
    symbols = spelling[: 2 * lengths[n] + 3]
    spell(symbols, labels[n, : lengths[n]], blank, False)
    table[n] = 0
    rows = table[n, :, : len(symbols)]
    begin(rows[0])
    for t in range(durations[n]):
        arrive(rows[t + 1], rows[t], symbols)
        for s in range(2, len(symbols)):
            rows[t + 1, s] += x[t, n, symbols[s]]
    losses[n] = loss_of(rows[durations[n]])


def backwards(
    n: int, x: Frames, labels: Labels, durations: PerSample, lengths: PerSample, table: Table,
    grad: PerSample, out: Frames, blank: int, spelling: Symbols,
    spare: Annotated[Scratch, np.float64, 2, "places"],
) -> None:  # fmt: skip
    symbols = spelling[: 2 * lengths[n] + 3]
    spell(symbols, labels[n, : lengths[n]], blank, True)
    rows, later, now = table[n, :, : len(symbols)], spare[0, : len(symbols)], spare[1]
    loss = loss_of(rows[durations[n]])
    out[:, n] = 0
    begin(later)
    for t in range(-1 if loss == math.inf else durations[n] - 1, -1, -1):
        arrive(now, later, symbols)
        for s in range(2, len(symbols)):
            later[s] = now[s] + x[t, n, symbols[s]]
        for s in range(2, len(symbols)):  # the share of all the ways that go through each state
            now[s] = exp(now[s] + rows[t + 1, len(symbols) + 1 - s] + loss)
        for s in range(2, len(symbols)):
            out[t, n, symbols[s]] -= grad[n] * now[s]


@numba_kernel(Ctc)
@numba_kernel(CtcGrad)
def alignment(call: Call) -> Run:
    op, (x, labels, *rest) = cast("Aligning", call.op), regions(call)
    kernel, work = forwards if type(op) is Ctc else backwards, 32 * x.shape[0] * labels.size
    return job(call, Launch(kernel, x.shape[1], work, x, labels, *rest, op.blank))

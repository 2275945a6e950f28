"""The negative log-likelihood of class labels, and its gradient."""

from __future__ import annotations

from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.softmax import PerRow, Rows, counted
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.signatures import Dense, regions
from minitensor.ops.losses import Nll, NllGrad

One = Annotated[Dense, 1]


def total_loss(
    item: int, x: Rows, labels: PerRow, out: One, n: int, ignored: int, mean: bool
) -> None:
    total, count = np.float64(0), 0
    for row in range(len(labels)):
        if labels[row] != ignored:
            if not 0 <= labels[row] < n:
                raise IndexError
            total -= x[row, labels[row]]
            count += 1
    out[0] = total / count if mean else total


def share_rows(
    some: range, grad: One, labels: PerRow, out: Rows, n: int, ignored: int, mean: bool
) -> None:
    share = np.float64(grad[0]) / max(counted(labels, ignored) if mean else 1, 1)
    for row in some:
        out[row] = 0
        if labels[row] != ignored and 0 <= labels[row] < n:
            out[row, labels[row]] = -share


@numba_kernel(Nll)
def nll(call: Call) -> Run:
    op = cast("Nll", call.op)
    return job(
        call, Launch(total_loss, 1, 0, *regions(call), ignored=op.ignore_index, mean=op.mean)
    )


@numba_kernel(NllGrad)
def nll_grad(call: Call) -> Run:
    op, (out,) = cast("NllGrad", call.op).loss, call.results
    numbers = {"ignored": op.ignore_index, "mean": op.mean}
    return job(call, Launch(share_rows, out.shape[0], out.size, *regions(call), **numbers))

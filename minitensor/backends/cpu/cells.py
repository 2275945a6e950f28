"""The arithmetic of recurrent cells, for some units of one sequence at one step.

`x` and `sums` are the input's and the state's parts of the gates, with a row for each gate. `c`,
or its gradient, is replaced by the next. `ops/sequences.py` says what the rows of `kept` are.
"""

from __future__ import annotations

from minitensor.core.spec import Array
from minitensor.machinery.intrinsics import independent
from minitensor.ops.recurrence import Cell, gru_shares, lstm_shares
from minitensor.scalar_math import Scalar, by_type, sigmoid, tanh
from minitensor.scalar_math.reals import LOG2_E, exp2_in_range

TANH, RELU, GRU, LSTM = range(4)
CODES: dict[Cell, int] = {"tanh": TANH, "relu": RELU, "gru": GRU, "lstm": LSTM}


def _gate32(x: Scalar) -> Scalar:
    power = -LOG2_E * x
    power = -126.0 if power < -126.0 else power
    return 1.0 / (1.0 + exp2_in_range(128.0 if power > 128.0 else power))


# The sigmoid, in half the instructions. Only a tiny result, a gate that is shut, is less exact.
_gate = by_type(float32=_gate32, float64=sigmoid)


def advance(cell: int, x: Array, sums: Array, h: Array, c: Array, kept: Array) -> None:
    independent()
    if cell == LSTM:
        for j in range(len(c)):
            i, f = _gate(x[0, j] + sums[0, j]), _gate(x[1, j] + sums[1, j])
            g, o = tanh(x[2, j] + sums[2, j]), _gate(x[3, j] + sums[3, j])
            kept[0, j], kept[1, j], kept[2, j], kept[3, j], kept[4, j] = i, f, g, o, c[j]
            c[j] = f * c[j] + i * g
        for j in range(len(c)):  # apart, since one long chain would leave the processor waiting
            kept[5, j] = squashed = tanh(c[j])
            h[j] = kept[3, j] * squashed
    elif cell == GRU:
        for j in range(len(c)):
            kept[0, j], kept[1, j] = _gate(x[0, j] + sums[0, j]), _gate(x[1, j] + sums[1, j])
        for j in range(len(c)):
            n = tanh(x[2, j] + kept[0, j] * sums[2, j])
            kept[2, j], kept[3, j], kept[4, j] = n, sums[2, j], c[j]
            h[j] = c[j] = n + kept[1, j] * (c[j] - n)
    else:
        for j in range(len(c)):
            h[j] = kept[0, j] = _activated(cell, x[0, j] + sums[0, j])


def retreat(cell: int, kept: Array, dh: Array, dc: Array, of_sums: Array, of_new: Array) -> None:
    """The gradient of `sums` is that of `x` too, but for a GRU's last gate, which has `of_new`."""
    independent()
    if cell == LSTM:
        for j in range(len(dc)):
            i, f, g, o = kept[0, j], kept[1, j], kept[2, j], kept[3, j]
            shares = lstm_shares(dh[j], dc[j], i, f, g, o, kept[4, j], kept[5, j])
            of_sums[0, j], of_sums[1, j], of_sums[2, j], of_sums[3, j], dc[j] = shares
    elif cell == GRU:
        for j in range(len(dc)):
            r, z, n = kept[0, j], kept[1, j], kept[2, j]
            shares = gru_shares(dh[j] + dc[j], r, z, n, kept[3, j], kept[4, j])
            of_sums[0, j], of_sums[1, j], of_new[j], of_sums[2, j], dc[j] = shares
    else:
        for j in range(len(dc)):
            of_sums[0, j] = _through_activation(cell, dh[j], kept[0, j])


def _activated(cell: int, x: Scalar) -> Scalar:
    return tanh(x) if cell == TANH else 0.0 if x < 0.0 else x


def _through_activation(cell: int, grad: Scalar, h: Scalar) -> Scalar:
    return grad * (1.0 - h * h) if cell == TANH else 0.0 if h <= 0.0 else grad

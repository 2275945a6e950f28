"""One step of a recurrent cell. After its matrix products, it is one kernel each way.

The arithmetic of a gradient is written once, for numbers and for tensors alike. Compiled, it is
the fused kernel; run on tensors, it is recorded, and so gives gradients of gradients.
"""

from __future__ import annotations

from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply_many
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import record
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.slices import narrow
from minitensor.scalar_math import Scalar, sigmoid, tanh

Cell: TypeAlias = Literal["tanh", "relu", "gru", "lstm"]
GATES: dict[Cell, int] = {"tanh": 1, "relu": 1, "gru": 3, "lstm": 4}


class StateWeights(NamedTuple):
    """Those of a cell's weights that meet its state."""

    weight: Tensor
    bias: Tensor | None
    projection: Tensor | None


def step(cell: Cell, gates: Tensor, h: Tensor, c: Tensor, w: StateWeights) -> tuple[Tensor, Tensor]:
    """The next h and c, given the input's part of the gates.

    h goes through the weight, and c is what each unit carries for itself. In a GRU they are equal,
    and the plain cells carry nothing, so their c stays as it is.
    """
    linear = mt.nn.functional.linear
    sums = linear(h, w.weight, w.bias)
    if cell == "gru":
        (h,) = GruStep().run(gates, sums, c)
        return h, h
    if cell == "lstm":
        h, c = LstmStep().run(gates + sums, c)
        return h if w.projection is None else linear(h, w.projection), c
    return mt.tanh(gates + sums) if cell == "tanh" else mt.relu(gates + sums), c


class Fused(Elementwise):
    """A formula with several results, each like the last operand, which is the state."""

    results: ClassVar[int]
    accepts = dtypes.REAL

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        super().infer(dtype, *operands)
        return (dense(operands[-1].shape, dtype),) * self.results


class Step(Fused):
    """The kernel takes each gate by itself. The history takes them as they come, side by side.

    So the views of the gates cost no nodes, and their gradients need not be summed into one.
    """

    def run(self, *operands: Tensor) -> tuple[Tensor, ...]:
        """The new states, from the matrices of gates and, last, the old state."""
        results = apply_many(self, *_gates([x.detach() for x in operands]))
        if is_grad_enabled():
            record(self, operands, results, None)
        return results


def _gates(operands: list[Tensor]) -> list[Tensor]:
    """The operands, with each but the last cut into gates as wide as that one."""
    *joined, state = operands
    width = state.shape[1]
    cuts = [narrow(x, 1, i, i + width) for x in joined for i in range(0, x.shape[1], width)]
    return [*cuts, state]


class LstmStep(Step):
    results = 2

    @staticmethod
    def scalar(i: Scalar, f: Scalar, g: Scalar, o: Scalar, c: Scalar) -> tuple[Scalar, Scalar]:
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        return sigmoid(o) * tanh(c), c

    def vjp(self, grads: tuple[Tensor | None, ...], out: Any, *operands: Tensor) -> Gradients:
        dh, dc = [0.0 if grad is None else grad for grad in grads]
        i, f, g, o, c = _gates(list(operands))
        if is_grad_enabled():
            i, f, g, o = mt.sigmoid(i), mt.sigmoid(f), mt.tanh(g), mt.sigmoid(o)
            shares = lstm_shares(dh, dc, i, f, g, o, c, mt.tanh(f * c + i * g))
        else:
            shares = apply_many(LstmStepGrad(), dh, dc, i, f, g, o, c)
        return mt.concat(shares[:4], 1), shares[4]


def lstm_shares(
    dh: Any, dc: Any, i: Any, f: Any, g: Any, o: Any, c: Any, shown: Any
) -> tuple[Any, ...]:
    """The gradients, from the gates after their activations and the tanh of the new cell."""
    dc = dc + dh * o * (1.0 - shown * shown)
    return (
        dc * g * i * (1.0 - i),
        dc * c * f * (1.0 - f),
        dc * i * (1.0 - g * g),
        dh * shown * o * (1.0 - o),
        dc * f,
    )


class LstmStepGrad(Fused):
    results = 5

    @staticmethod
    def scalar(
        dh: Scalar, dc: Scalar, i: Scalar, f: Scalar, g: Scalar, o: Scalar, c: Scalar
    ) -> tuple[Scalar, ...]:
        i, f, g, o = sigmoid(i), sigmoid(f), tanh(g), sigmoid(o)
        return lstm_shares(dh, dc, i, f, g, o, c, tanh(f * c + i * g))


class GruStep(Step):
    """The gates from the input come first, and then those from the state."""

    results = 1

    @staticmethod
    def scalar(
        xr: Scalar, xz: Scalar, xn: Scalar, hr: Scalar, hz: Scalar, hn: Scalar, h: Scalar
    ) -> Scalar:
        n = tanh(xn + sigmoid(xr + hr) * hn)
        return n + sigmoid(xz + hz) * (h - n)

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
        xr, xz, xn, hr, hz, hn, h = gates = _gates(list(operands))
        if is_grad_enabled():
            r, z = mt.sigmoid(xr + hr), mt.sigmoid(xz + hz)
            dr, dz, dxn, dhn, dh = gru_shares(grad, r, z, mt.tanh(xn + r * hn), hn, h)
        else:
            dr, dz, dxn, dhn, dh = apply_many(GruStepGrad(), grad, *gates)
        return mt.concat([dr, dz, dxn], 1), mt.concat([dr, dz, dhn], 1), dh


def gru_shares(grad: Any, r: Any, z: Any, n: Any, hn: Any, h: Any) -> tuple[Any, ...]:
    dn = grad * (1.0 - z) * (1.0 - n * n)
    return dn * hn * r * (1.0 - r), grad * (h - n) * z * (1.0 - z), dn, dn * r, grad * z


class GruStepGrad(Fused):
    results = 5

    @staticmethod
    def scalar(
        dh: Scalar,
        xr: Scalar,
        xz: Scalar,
        xn: Scalar,
        hr: Scalar,
        hz: Scalar,
        hn: Scalar,
        h: Scalar,
    ) -> tuple[Scalar, ...]:
        r = sigmoid(xr + hr)
        return gru_shares(dh, r, sigmoid(xz + hz), tanh(xn + r * hn), hn, h)

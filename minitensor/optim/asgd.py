"""The stochastic average gradient method."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Update, decayed
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class ASGDGroup(ParamGroup):
    """One of ASGD's parameter groups."""

    batch_num: int
    weight_decay: float


class NewASGDGroup(NewGroup, total=False):
    """A group as a caller gives it to ASGD."""

    batch_num: int
    weight_decay: float


class ASGDState(ParamState):
    """What ASGD keeps for a parameter."""

    grad_sum: Tensor
    grad_history: Tensor


class ASGDRates(NamedTuple):
    decay: float
    step_size: float


class AsgdUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, total: Scalar, oldest: Scalar, g: Scalar, c: ASGDRates) -> Scalar:
        g = decayed(g, c.decay, p)
        total = total - oldest + g
        return p - c.step_size * total, total, g


class ASGD(BuiltIn[ASGDGroup, ASGDState, NewASGDGroup]):
    """Stochastic average gradient, as in PaddlePaddle. PyTorch's ASGD is `AveragedSGD`.

        g += λp;  p -= lr · the mean of the last min(t, batch_num) values of g

    It keeps `batch_num` gradients for each parameter.

    Schmidt, Le Roux and Bach, "Minimizing Finite Sums with the Stochastic Average Gradient" (2017).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.ASGD([p], lr=0.1, batch_num=4)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Iterable[Param | NewASGDGroup],
        lr: Rate = 1e-3,
        *,
        batch_num: int,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, dict(lr=lr, batch_num=batch_num, weight_decay=weight_decay))

    def init_state(self, param: Tensor, group: Options) -> ASGDState:
        shape = group["batch_num"], *param.shape
        history = mt.zeros(shape, dtype=param.dtype, device=param.device)
        return ASGDState(step=0, grad_sum=mt.zeros_like(param), grad_history=history)

    def update(self, param: Tensor, grad: Tensor, state: ASGDState, group: Options) -> None:
        t, length, history = state["step"], group["batch_num"], state["grad_history"]
        rates = ASGDRates(decay=group["weight_decay"], step_size=group["lr"] / min(t, length))
        AsgdUpdate().run((param, state["grad_sum"], history[(t - 1) % length], grad), rates)
        if t % length == 0 and length > 1:  # or the running sum would keep every rounding error
            state["grad_sum"].copy_(mt.sum(history, 0))

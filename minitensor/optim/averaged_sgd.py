"""Averaged stochastic gradient descent."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, decayed, one_pass, shrunk, sign
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class AveragedSGDGroup(ParamGroup):
    """One of AveragedSGD's parameter groups."""

    lambd: float
    alpha: float
    t0: float
    weight_decay: float
    maximize: bool


class NewAveragedSGDGroup(NewGroup, total=False):
    """A group as a caller gives it to AveragedSGD."""

    lambd: float
    alpha: float
    t0: float
    weight_decay: float
    maximize: bool


class AveragedSGDState(ParamState):
    """What AveragedSGD keeps for a parameter."""

    ax: Tensor
    eta: float
    mu: float


class AveragedSGDRates(NamedTuple):
    sign: float
    decay: float
    shrink: float  # lambd·η
    eta: float
    mu: float


class AveragedSgdUpdate(Update):
    writes = 2

    @staticmethod
    def scalar(p: Scalar, average: Scalar, g: Scalar, c: AveragedSGDRates) -> Scalar:
        p = shrunk(p, c.shrink, c.eta * decayed(c.sign * g, c.decay, p))
        return p, p if c.mu == 1.0 else average + c.mu * (p - average)


class AveragedSGD(Fused[AveragedSGDGroup, AveragedSGDState, NewAveragedSGDGroup]):
    """SGD at a falling rate η, which also averages the parameter from step `t0` on.

        g += λp;  p = (1 - lambd·η)p - ηg;  a += μ(p - a)
        and for the next step, η = lr / (1 + lambd·lr·t)^α and μ = 1 / max(1, t - t0)

    η starts at lr and μ at 1. The average a is `state[p]["ax"]`. This is `torch.optim.ASGD`.

    Polyak and Juditsky, "Acceleration of Stochastic Approximation by Averaging" (1992).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.AveragedSGD([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    _numbers = operator.itemgetter("eta", "mu")

    def __init__(
        self,
        params: Iterable[Param | NewAveragedSGDGroup],
        lr: Rate = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, maximize=maximize
        )
        super().__init__(params, defaults)

    def init_state(self, param: Tensor, group: Options) -> AveragedSGDState:
        return AveragedSGDState(step=0, ax=mt.zeros_like(param), eta=group["lr"], mu=1.0)

    def rates(self, state: AveragedSGDState, group: Options) -> AveragedSGDRates:
        return AveragedSGDRates(
            sign=sign(group),
            decay=group["weight_decay"],
            shrink=group["lambd"] * state["eta"],
            eta=state["eta"],
            mu=state["mu"],
        )

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AveragedSGDState, group: Options, rates: Tensor
    ) -> None:
        AveragedSgdUpdate().run((param, state["ax"], grad), rates)

    def advance(self, state: AveragedSGDState, group: Options) -> None:
        lr, t = group["lr"], state["step"]
        state["eta"] = lr * (1 + group["lambd"] * lr * t) ** -group["alpha"]
        state["mu"] = 1 / max(1, t - group["t0"])

"""Adadelta."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, decayed, one_pass, sign
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class AdadeltaGroup(ParamGroup):
    """One of Adadelta's parameter groups."""

    rho: float
    eps: Rate
    weight_decay: float
    maximize: bool


class NewAdadeltaGroup(NewGroup, total=False):
    """A group as a caller gives it to Adadelta."""

    rho: float
    eps: Rate
    weight_decay: float
    maximize: bool


class AdadeltaState(ParamState):
    """What Adadelta keeps for a parameter."""

    square_avg: Tensor
    acc_delta: Tensor


class AdadeltaRates(NamedTuple):
    lr: float
    sign: float
    decay: float
    rho: float
    intake: float  # 1 - ρ
    eps: float


class AdadeltaUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, v: Scalar, u: Scalar, g: Scalar, c: AdadeltaRates) -> Scalar:
        g = decayed(c.sign * g, c.decay, p)
        v = c.rho * v + c.intake * g * g
        delta = math.sqrt(u + c.eps) / math.sqrt(v + c.eps) * g
        return p - c.lr * delta, v, c.rho * u + c.intake * delta * delta


class Adadelta(Fused[AdadeltaGroup, AdadeltaState, NewAdadeltaGroup]):
    """Steps scaled by the size of recent steps over the size of recent gradients.

        g += λp;  v = ρv + (1 - ρ)g²;  Δ = g·√(u + ε) / √(v + ε);  u = ρu + (1 - ρ)Δ²;  p -= lr·Δ

    Zeiler, "ADADELTA: An Adaptive Learning Rate Method" (2012).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adadelta([p])
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9968
    """

    def __init__(
        self,
        params: Iterable[Param | NewAdadeltaGroup],
        lr: Rate = 1.0,
        rho: float = 0.9,
        eps: Rate = 1e-6,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize)
        super().__init__(params, defaults)

    def init_state(self, param: Tensor, group: Options) -> AdadeltaState:
        v, u = mt.zeros_like(param), mt.zeros_like(param)
        return AdadeltaState(step=0, square_avg=v, acc_delta=u)

    def rates(self, state: AdadeltaState, group: Options) -> AdadeltaRates:
        return AdadeltaRates(
            lr=group["lr"],
            sign=sign(group),
            decay=group["weight_decay"],
            rho=group["rho"],
            intake=1 - group["rho"],
            eps=group["eps"],
        )

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdadeltaState, group: Options, rates: Tensor
    ) -> None:
        AdadeltaUpdate().run((param, state["square_avg"], state["acc_delta"], grad), rates)

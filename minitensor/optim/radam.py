"""RAdam."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.adam import moments, shared_rates
from minitensor.optim.fused import Fused, Update, decayed, one_pass, shrunk
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class RAdamGroup(ParamGroup):
    """One of RAdam's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    decoupled_weight_decay: bool
    maximize: bool


class NewRAdamGroup(NewGroup, total=False):
    """A group as a caller gives it to RAdam."""

    betas: Betas
    eps: Rate
    weight_decay: float
    decoupled_weight_decay: bool
    maximize: bool


class RAdamState(ParamState):
    """What RAdam keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor


class RAdamRates(NamedTuple):
    sign: float
    decay: float
    shrink: float
    intake1: float
    beta2: float
    intake2: float
    eps: float
    step_size: float
    adaptive: float  # 1 once ρ > 5


class RadamUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, c: RAdamRates) -> Scalar:
        m, v = moments(m, v, decayed(c.sign * g, c.decay, p), c)
        direction = m / (math.sqrt(v) + c.eps) if c.adaptive > 0.0 else m
        return shrunk(p, c.shrink, c.step_size * direction), m, v


class RAdam(Fused[RAdamGroup, RAdamState, NewRAdamGroup]):
    """Adam that allows for how uncertain v is early on, and so needs no warm-up.

        ρ∞ = 2 / (1 - β₂) - 1;  ρ = ρ∞ - 2tβ₂ᵗ / (1 - β₂ᵗ)
        r = √((ρ - 4)(ρ - 2)ρ∞ / ((ρ∞ - 4)(ρ∞ - 2)ρ))
        p -= lr·m̂·r·√(1 - β₂ᵗ) / (√v + ε) if ρ > 5, and otherwise lr·m̂

    m̂ and v are Adam's. So is the weight decay, or AdamW's with `decoupled_weight_decay`.

    Liu et al., "On the Variance of the Adaptive Learning Rate and Beyond" (2020).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.RAdam([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Iterable[Param | NewRAdamGroup],
        lr: Rate = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-8,
        weight_decay: float = 0.0,
        decoupled_weight_decay: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            decoupled_weight_decay=decoupled_weight_decay,
            maximize=maximize,
        )
        super().__init__(params, defaults)

    def init_state(self, param: Tensor, group: Options) -> RAdamState:
        return RAdamState(step=0, exp_avg=mt.zeros_like(param), exp_avg_sq=mt.zeros_like(param))

    def rates(self, state: RAdamState, group: Options) -> RAdamRates:
        (beta1, beta2), t = group["betas"], state["step"]
        limit = 2 / (1 - beta2) - 1
        rho = limit - 2 * t * beta2**t / (1 - beta2**t)
        step_size = group["lr"] / (1 - beta1**t)
        if rho > 5:
            ratio = (rho - 4) * (rho - 2) * limit / ((limit - 4) * (limit - 2) * rho)
            step_size *= math.sqrt(ratio * (1 - beta2**t))
        shared = shared_rates(group, group["decoupled_weight_decay"])
        return RAdamRates(*shared, step_size=step_size, adaptive=rho > 5)

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: RAdamState, group: Options, rates: Tensor
    ) -> None:
        RadamUpdate().run((param, state["exp_avg"], state["exp_avg_sq"], grad), rates)

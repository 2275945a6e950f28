"""NAdam."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.adam import moments, shared_rates
from minitensor.optim.fused import Fused, Update, decayed, one_pass, shrunk
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class NAdamGroup(ParamGroup):
    """One of NAdam's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    momentum_decay: float
    decoupled_weight_decay: bool
    maximize: bool


class NewNAdamGroup(NewGroup, total=False):
    """A group as a caller gives it to NAdam."""

    betas: Betas
    eps: Rate
    weight_decay: float
    momentum_decay: float
    decoupled_weight_decay: bool
    maximize: bool


class NAdamState(ParamState):
    """What NAdam keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor
    mu_product: float


class NAdamRates(NamedTuple):
    sign: float
    decay: float
    shrink: float
    intake1: float
    beta2: float
    intake2: float
    eps: float
    of_g: float  # lr·(1 - μₜ) / (1 - Πₜ)
    of_m: float  # lr·μₜ₊₁ / (1 - Πₜ₊₁)
    unbias: float


class NadamUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, c: NAdamRates) -> Scalar:
        g = decayed(c.sign * g, c.decay, p)
        m, v = moments(m, v, g, c)
        step = (c.of_g * g + c.of_m * m) / (math.sqrt(v) * c.unbias + c.eps)
        return shrunk(p, c.shrink, step), m, v


class NAdam(Fused[NAdamGroup, NAdamState, NewNAdamGroup]):
    """Adam with Nesterov's momentum, which warms up at the rate ψ = `momentum_decay`.

        μₜ = β₁(1 - 0.96^(tψ) / 2);  Πₜ = μ₁···μₜ
        p -= lr·((1 - μₜ)g / (1 - Πₜ) + μₜ₊₁m / (1 - Πₜ₊₁)) / (√v̂ + ε)

    m and v̂ are Adam's. So is the weight decay, or AdamW's with `decoupled_weight_decay`.

    Dozat, "Incorporating Nesterov Momentum into Adam" (2016).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.NAdam([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8944
    """

    _numbers = operator.itemgetter("step", "mu_product")

    def __init__(
        self,
        params: Iterable[Param | NewNAdamGroup],
        lr: Rate = 2e-3,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-8,
        weight_decay: float = 0.0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            momentum_decay=momentum_decay,
            decoupled_weight_decay=decoupled_weight_decay,
            maximize=maximize,
        )
        super().__init__(params, defaults)

    def init_state(self, param: Tensor, group: Options) -> NAdamState:
        m, v = mt.zeros_like(param), mt.zeros_like(param)
        return NAdamState(step=0, exp_avg=m, exp_avg_sq=v, mu_product=1.0)

    def rates(self, state: NAdamState, group: Options) -> NAdamRates:
        lr, t = group["lr"], state["step"]
        mu, ahead = _momentum(group, t), _momentum(group, t + 1)
        product = state["mu_product"] * mu
        return NAdamRates(
            *shared_rates(group, group["decoupled_weight_decay"]),
            of_g=lr * (1 - mu) / (1 - product),
            of_m=lr * ahead / (1 - product * ahead),
            unbias=(1 - group["betas"][1] ** t) ** -0.5,
        )

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: NAdamState, group: Options, rates: Tensor
    ) -> None:
        NadamUpdate().run((param, state["exp_avg"], state["exp_avg_sq"], grad), rates)

    def advance(self, state: NAdamState, group: Options) -> None:
        state["mu_product"] *= _momentum(group, state["step"])


def _momentum(group: Options, t: int) -> float:
    return float(group["betas"][0] * (1 - 0.5 * 0.96 ** (t * group["momentum_decay"])))

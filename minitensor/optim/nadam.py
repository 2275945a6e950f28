"""NAdam."""

from __future__ import annotations

import math
from collections.abc import Iterable

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.adam import decays
from minitensor.optim.fused import Update, decayed
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import Betas, NewGroup, Options, ParamGroup, ParamState, Rate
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


class NadamUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        sign, decay, intake1, beta2, intake2, shrink, of_g, of_m, unbias, eps = constants
        g = decayed(sign * g, decay, p)
        m = m + intake1 * (g - m)
        v = beta2 * v + intake2 * g * g
        return shrink * p - (of_g * g + of_m * m) / (math.sqrt(v) * unbias + eps), m, v


class NAdam(BuiltIn[NAdamGroup, NAdamState, NewNAdamGroup]):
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

    def __init__(
        self,
        params: Iterable[Tensor | NewNAdamGroup],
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

    def update(self, param: Tensor, grad: Tensor, state: NAdamState, group: Options) -> None:
        lr, (beta1, beta2), t = group["lr"], group["betas"], state["step"]
        mu, ahead = (beta1 * (1 - 0.5 * 0.96 ** (n * group["momentum_decay"])) for n in (t, t + 1))
        product = state["mu_product"] * mu
        coupled, shrink = decays(group, group["decoupled_weight_decay"])
        for_moments = -1 if group["maximize"] else 1, coupled, 1 - beta1, beta2, 1 - beta2
        weights = lr * (1 - mu) / (1 - product), lr * ahead / (1 - product * ahead)
        for_move = shrink, *weights, (1 - beta2**t) ** -0.5, group["eps"]
        tensors = param, state["exp_avg"], state["exp_avg_sq"], grad
        NadamUpdate().run(tensors, for_moments + for_move)
        state["mu_product"] = product

"""Adam."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, decayed, one_pass, shrunk, sign
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class AdamGroup(ParamGroup):
    """One of Adam's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    amsgrad: bool
    maximize: bool


class NewAdamGroup(NewGroup, total=False):
    """A group as a caller gives it to Adam."""

    betas: Betas
    eps: Rate
    weight_decay: float
    amsgrad: bool
    maximize: bool


class AdamState(ParamState):
    """What Adam keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor
    max_exp_avg_sq: NotRequired[Tensor]


class AdamRates(NamedTuple):
    sign: float
    decay: float  # the weight decay that joins the gradient
    shrink: float  # and the share of the parameter that is taken off instead
    intake1: float  # 1 - β₁
    beta2: float
    intake2: float  # 1 - β₂
    eps: float
    step_size: float  # lr / (1 - β₁ᵗ)
    unbias: float  # 1 / √(1 - β₂ᵗ)


def shared_rates(
    group: Options, decoupled: bool
) -> tuple[float, float, float, float, float, float, float]:
    """The first seven of AdamRates, with which those of its variants begin too."""
    (beta1, beta2), amount = group["betas"], group["weight_decay"]
    decay, shrink = (0, group["lr"] * amount) if decoupled else (amount, 0)
    return sign(group), decay, shrink, 1 - beta1, beta2, 1 - beta2, group["eps"]


def moments(m: Scalar, v: Scalar, g: Scalar, c: Scalar) -> Scalar:
    """The running means of the gradient and of its square."""
    return m + c.intake1 * (g - m), c.beta2 * v + c.intake2 * g * g


class AdamUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, c: AdamRates) -> Scalar:
        m, v = moments(m, v, decayed(c.sign * g, c.decay, p), c)
        return shrunk(p, c.shrink, c.step_size * m / (math.sqrt(v) * c.unbias + c.eps)), m, v


class AmsgradUpdate(Update):
    writes = 4

    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, top: Scalar, g: Scalar, c: AdamRates) -> Scalar:
        m, v = moments(m, v, decayed(c.sign * g, c.decay, p), c)
        top = top if top > v else v
        return shrunk(p, c.shrink, c.step_size * m / (math.sqrt(top) * c.unbias + c.eps)), m, v, top


_ADAM = AdamUpdate()


class AdamBase(Fused[AdamGroup, AdamState, NewAdamGroup]):
    """What Adam and AdamW share: all but where the weight decay enters."""

    _decoupled: bool

    def init_state(self, param: Tensor, group: Options) -> AdamState:
        state = AdamState(step=0, exp_avg=mt.zeros_like(param), exp_avg_sq=mt.zeros_like(param))
        if group["amsgrad"]:
            state["max_exp_avg_sq"] = mt.zeros_like(param)
        return state

    def rates(self, state: AdamState, group: Options) -> AdamRates:
        (beta1, beta2), t = group["betas"], state["step"]
        step_size, unbias = group["lr"] / (1 - beta1**t), (1 - beta2**t) ** -0.5
        return AdamRates._make((*shared_rates(group, self._decoupled), step_size, unbias))

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdamState, group: Options, rates: Tensor
    ) -> None:
        m, v = state["exp_avg"], state["exp_avg_sq"]
        if group["amsgrad"]:
            AmsgradUpdate().run((param, m, v, state["max_exp_avg_sq"], grad), rates)
        else:
            _ADAM.run((param, m, v, grad), rates)

    def _adopted_group(self, saved: dict[str, Any]) -> dict[str, Any]:
        decoupled = saved.pop("decoupled_weight_decay", self._decoupled)
        if decoupled != self._decoupled and saved.get("weight_decay"):
            other = "AdamW" if decoupled else "Adam"
            raise ValueError(f"its weight decay is that of {other}; load it into one")
        return super()._adopted_group(saved)


class Adam(AdamBase):
    """Adam, with weight decay λ added to the gradient.

        g += λp;  m = β₁m + (1 - β₁)g;  v = β₂v + (1 - β₂)g²;  p -= lr·m̂ / (√v̂ + ε)

    where m̂ = m / (1 - β₁ᵗ) and v̂ = v / (1 - β₂ᵗ). With `amsgrad`, v is the largest so far.

    Kingma and Ba, "Adam: A Method for Stochastic Optimization" (2015).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adam([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    _decoupled = False

    def __init__(
        self,
        params: Iterable[Param | NewAdamGroup],
        lr: Rate = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
        )
        super().__init__(params, defaults)

"""Adamax."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, decayed, one_pass, sign
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class AdamaxGroup(ParamGroup):
    """One of Adamax's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    maximize: bool


class NewAdamaxGroup(NewGroup, total=False):
    """A group as a caller gives it to Adamax."""

    betas: Betas
    eps: Rate
    weight_decay: float
    maximize: bool


class AdamaxState(ParamState):
    """What Adamax keeps for a parameter."""

    exp_avg: Tensor
    exp_inf: Tensor


class AdamaxRates(NamedTuple):
    sign: float
    decay: float
    intake1: float  # 1 - β₁
    beta2: float
    eps: float  # added to the running maximum
    floor: float  # added to the gradient's size
    step_size: float


class AdamaxUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, m: Scalar, u: Scalar, g: Scalar, c: AdamaxRates) -> Scalar:
        g = decayed(c.sign * g, c.decay, p)
        m = m + c.intake1 * (g - m)
        u = c.beta2 * u + c.eps
        u = u if u > abs(g) + c.floor else abs(g) + c.floor
        return p - c.step_size * m / u, m, u


class Adamax(Fused[AdamaxGroup, AdamaxState, NewAdamaxGroup]):
    """Adam with a running maximum in place of the second moment.

        g += λp;  m = β₁m + (1 - β₁)g;  u = max(|g|, β₂u + ε);  p -= lr·m̂ / u

    This is PaddlePaddle's form. PyTorch adds ε to |g| instead.

    Kingma and Ba, "Adam: A Method for Stochastic Optimization" (2015).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adamax([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    _eps_in_maximum = True

    def __init__(
        self,
        params: Iterable[Param | NewAdamaxGroup],
        lr: Rate = 2e-3,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-8,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, dict(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, maximize=maximize)
        )

    def init_state(self, param: Tensor, group: Options) -> AdamaxState:
        return AdamaxState(step=0, exp_avg=mt.zeros_like(param), exp_inf=mt.zeros_like(param))

    def rates(self, state: AdamaxState, group: Options) -> AdamaxRates:
        beta1, beta2 = group["betas"]
        return AdamaxRates(
            sign=sign(group),
            decay=group["weight_decay"],
            intake1=1 - beta1,
            beta2=beta2,
            eps=group["eps"] if self._eps_in_maximum else 0.0,
            floor=0.0 if self._eps_in_maximum else group["eps"],
            step_size=group["lr"] / (1 - beta1 ** state["step"]),
        )

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdamaxState, group: Options, rates: Tensor
    ) -> None:
        AdamaxUpdate().run((param, state["exp_avg"], state["exp_inf"], grad), rates)

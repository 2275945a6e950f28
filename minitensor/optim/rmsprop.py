"""RMSprop."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple, NotRequired

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, decayed, one_pass, sign
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class RMSpropGroup(ParamGroup):
    """One of RMSprop's parameter groups."""

    alpha: float
    eps: Rate
    weight_decay: float
    momentum: float
    centered: bool
    maximize: bool


class NewRMSpropGroup(NewGroup, total=False):
    """A group as a caller gives it to RMSprop."""

    alpha: float
    eps: Rate
    weight_decay: float
    momentum: float
    centered: bool
    maximize: bool


class RMSpropState(ParamState):
    """What RMSprop keeps for a parameter."""

    square_avg: Tensor
    grad_avg: NotRequired[Tensor]
    momentum_buffer: NotRequired[Tensor]


class RMSpropRates(NamedTuple):
    lr: float
    sign: float
    decay: float
    alpha: float
    intake: float  # 1 - α
    eps: float
    momentum: float


def _plain(p: Scalar, v: Scalar, g: Scalar, c: RMSpropRates) -> Scalar:
    g = decayed(c.sign * g, c.decay, p)
    v = c.alpha * v + c.intake * g * g
    return g / (math.sqrt(v) + c.eps), v


def _centered(p: Scalar, v: Scalar, a: Scalar, g: Scalar, c: RMSpropRates) -> Scalar:
    g = decayed(c.sign * g, c.decay, p)
    v, a = c.alpha * v + c.intake * g * g, a + c.intake * (g - a)
    variance = v - a * a  # rounding takes this below 0 when the gradient is steady
    return g / (math.sqrt(0.0 if variance < 0.0 else variance) + c.eps), v, a


class RmspropUpdate(Update):
    writes = 2

    @staticmethod
    def scalar(p: Scalar, v: Scalar, g: Scalar, c: RMSpropRates) -> Scalar:
        r, v = _plain(p, v, g, c)
        return p - c.lr * r, v


class RmspropMomentumUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, v: Scalar, b: Scalar, g: Scalar, c: RMSpropRates) -> Scalar:
        r, v = _plain(p, v, g, c)
        b = c.momentum * b + r
        return p - c.lr * b, v, b


class CenteredRmspropUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, v: Scalar, a: Scalar, g: Scalar, c: RMSpropRates) -> Scalar:
        r, v, a = _centered(p, v, a, g, c)
        return p - c.lr * r, v, a


class CenteredRmspropMomentumUpdate(Update):
    writes = 4

    @staticmethod
    def scalar(p: Scalar, v: Scalar, a: Scalar, b: Scalar, g: Scalar, c: RMSpropRates) -> Scalar:
        r, v, a = _centered(p, v, a, g, c)
        b = c.momentum * b + r
        return p - c.lr * b, v, a, b


class RMSprop(Fused[RMSpropGroup, RMSpropState, NewRMSpropGroup]):
    """Steps divided by a running root mean square of the gradient.

        g += λp;  v = αv + (1 - α)g²;  b = μb + g / (√v + ε);  p -= lr·b

    If `centered`, a = αa + (1 - α)g, and the variance v - a² takes the place of v under the root.

    Tieleman and Hinton, "Neural Networks for Machine Learning", lecture 6.5 (2012); the centered
    form is from Graves, "Generating Sequences With Recurrent Neural Networks" (2013).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.RMSprop([p])
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewRMSpropGroup],
        lr: Rate = 1e-2,
        alpha: float = 0.99,
        eps: Rate = 1e-8,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr,
            alpha=alpha,
            eps=eps,
            weight_decay=weight_decay,
            momentum=momentum,
            centered=centered,
            maximize=maximize,
        )
        super().__init__(params, defaults)

    def check_group(self, group: Options) -> None:
        if group["alpha"] > 1:
            raise ValueError(f"RMSprop: alpha must be at most 1, got {group['alpha']}")

    def init_state(self, param: Tensor, group: Options) -> RMSpropState:
        state = RMSpropState(step=0, square_avg=mt.zeros_like(param))
        if group["centered"]:
            state["grad_avg"] = mt.zeros_like(param)
        if group["momentum"]:
            state["momentum_buffer"] = mt.zeros_like(param)
        return state

    def rates(self, state: RMSpropState, group: Options) -> RMSpropRates:
        return RMSpropRates(
            lr=group["lr"],
            sign=sign(group),
            decay=group["weight_decay"],
            alpha=group["alpha"],
            intake=1 - group["alpha"],
            eps=group["eps"],
            momentum=group["momentum"],
        )

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: RMSpropState, group: Options, rates: Tensor
    ) -> None:
        v, centered = state["square_avg"], group["centered"]
        tensors = (param, v, state["grad_avg"]) if centered else (param, v)
        if group["momentum"]:
            update = CenteredRmspropMomentumUpdate() if centered else RmspropMomentumUpdate()
            update.run((*tensors, state["momentum_buffer"], grad), rates)
        else:
            (CenteredRmspropUpdate() if centered else RmspropUpdate()).run((*tensors, grad), rates)

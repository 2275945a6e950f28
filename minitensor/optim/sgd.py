"""Stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, decayed, one_pass, sign
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class SGDGroup(ParamGroup):
    """One of SGD's parameter groups."""

    momentum: float
    dampening: float
    weight_decay: float
    nesterov: bool
    maximize: bool


class NewSGDGroup(NewGroup, total=False):
    """A group as a caller gives it to SGD."""

    momentum: float
    dampening: float
    weight_decay: float
    nesterov: bool
    maximize: bool


class SGDState(ParamState):
    """What SGD keeps for a parameter."""

    momentum_buffer: NotRequired[Tensor]


class SGDRates(NamedTuple):
    lr: float
    sign: float
    decay: float
    momentum: float
    intake: float  # 1 - τ, or 1 at the first step
    nesterov: float


class SgdUpdate(Update):
    writes = 1

    @staticmethod
    def scalar(p: Scalar, g: Scalar, c: SGDRates) -> Scalar:
        return p - c.lr * decayed(c.sign * g, c.decay, p)


class MomentumUpdate(Update):
    writes = 2

    @staticmethod
    def scalar(p: Scalar, b: Scalar, g: Scalar, c: SGDRates) -> Scalar:
        g = decayed(c.sign * g, c.decay, p)
        b = c.momentum * b + c.intake * g
        return p - c.lr * (g + c.momentum * b if c.nesterov else b), b


class SGD(Fused[SGDGroup, SGDState, NewSGDGroup]):
    """Stochastic gradient descent, with momentum μ, dampening τ and weight decay λ.

        g += λp;  b = μb + (1 - τ)g, or g at the first step;  p -= lr·b, or lr·(g + μb) if Nesterov

    Sutskever, Martens, Dahl and Hinton, "On the importance of initialization and momentum in deep
    learning" (2013).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.SGD([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Iterable[Param | NewSGDGroup],
        lr: Rate = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr,
            momentum=momentum,
            dampening=dampening,
            weight_decay=weight_decay,
            nesterov=nesterov,
            maximize=maximize,
        )
        super().__init__(params, defaults)

    def check_group(self, group: Options) -> None:
        if group["nesterov"] and (group["dampening"] or not group["momentum"]):
            raise ValueError("SGD: nesterov needs a positive momentum and no dampening")

    def init_state(self, param: Tensor, group: Options) -> SGDState:
        if group["momentum"]:
            return SGDState(step=0, momentum_buffer=mt.zeros_like(param))
        return SGDState(step=0)

    def rates(self, state: SGDState, group: Options) -> SGDRates:
        return SGDRates(
            lr=group["lr"],
            sign=sign(group),
            decay=group["weight_decay"],
            momentum=group["momentum"],
            intake=1 if state["step"] == 1 else 1 - group["dampening"],
            nesterov=group["nesterov"],
        )

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: SGDState, group: Options, rates: Tensor
    ) -> None:
        if group["momentum"]:
            MomentumUpdate().run((param, state["momentum_buffer"], grad), rates)
        else:
            SgdUpdate().run((param, grad), rates)

    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]:
        # PyTorch counts no steps here, and may have None for a buffer that it has not made.
        made = {name: value for name, value in saved.items() if value is not None}
        return made and {"step": 1, **made}

"""Stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NotRequired

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Update, decayed
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, ParamGroup, ParamState, Rate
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


class SgdUpdate(Update):
    writes = 1

    @staticmethod
    def scalar(p: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        lr, sign, decay = constants
        return p - lr * decayed(sign * g, decay, p)


class MomentumUpdate(Update):
    writes = 2

    @staticmethod
    def scalar(p: Scalar, b: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        lr, sign, decay, momentum, intake, nesterov = constants
        g = decayed(sign * g, decay, p)
        b = momentum * b + intake * g
        return p - lr * (g + momentum * b if nesterov else b), b


class SGD(BuiltIn[SGDGroup, SGDState, NewSGDGroup]):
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
        params: Iterable[Tensor | NewSGDGroup],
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

    def update(self, param: Tensor, grad: Tensor, state: SGDState, group: Options) -> None:
        constants = group["lr"], -1 if group["maximize"] else 1, group["weight_decay"]
        if not group["momentum"]:
            SgdUpdate().run((param, grad), constants)
            return
        intake = 1 if state["step"] == 1 else 1 - group["dampening"]
        more = group["momentum"], intake, group["nesterov"]
        MomentumUpdate().run((param, state["momentum_buffer"], grad), constants + more)

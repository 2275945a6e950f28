"""RMSprop."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NotRequired

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Update, decayed
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, ParamGroup, ParamState, Rate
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


def _plain(p: Scalar, v: Scalar, g: Scalar, constants: Scalar) -> Scalar:
    sign, decay, alpha, intake, eps = constants[2:]
    g = decayed(sign * g, decay, p)
    v = alpha * v + intake * g * g
    return g / (math.sqrt(v) + eps), v


def _centered(p: Scalar, v: Scalar, a: Scalar, g: Scalar, constants: Scalar) -> Scalar:
    sign, decay, alpha, intake, eps = constants[2:]
    g = decayed(sign * g, decay, p)
    v, a = alpha * v + intake * g * g, a + intake * (g - a)
    variance = v - a * a  # rounding takes this below 0 when the gradient is steady
    return g / (math.sqrt(0.0 if variance < 0.0 else variance) + eps), v, a


class RmspropUpdate(Update):
    writes = 2

    @staticmethod
    def scalar(p: Scalar, v: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        r, v = _plain(p, v, g, constants)
        return p - constants[0] * r, v


class RmspropMomentumUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, v: Scalar, b: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        r, v = _plain(p, v, g, constants)
        b = constants[1] * b + r
        return p - constants[0] * b, v, b


class CenteredRmspropUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, v: Scalar, a: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        r, v, a = _centered(p, v, a, g, constants)
        return p - constants[0] * r, v, a


class CenteredRmspropMomentumUpdate(Update):
    writes = 4

    @staticmethod
    def scalar(p: Scalar, v: Scalar, a: Scalar, b: Scalar, g: Scalar, constants: Scalar) -> Scalar:
        r, v, a = _centered(p, v, a, g, constants)
        b = constants[1] * b + r
        return p - constants[0] * b, v, a, b


class RMSprop(BuiltIn[RMSpropGroup, RMSpropState, NewRMSpropGroup]):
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
        params: Iterable[Tensor | NewRMSpropGroup],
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

    def update(self, param: Tensor, grad: Tensor, state: RMSpropState, group: Options) -> None:
        tensors = [param, state["square_avg"]]
        kernels: tuple[type[Update], type[Update]] = RmspropUpdate, RmspropMomentumUpdate
        if group["centered"]:
            tensors.append(state["grad_avg"])
            kernels = CenteredRmspropUpdate, CenteredRmspropMomentumUpdate
        if group["momentum"]:
            tensors.append(state["momentum_buffer"])
        sign, alpha = -1 if group["maximize"] else 1, group["alpha"]
        for_root = sign, group["weight_decay"], alpha, 1 - alpha, group["eps"]
        kernel = kernels[1] if group["momentum"] else kernels[0]
        kernel().run((*tensors, grad), (group["lr"], group["momentum"], *for_root))

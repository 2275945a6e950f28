"""Resilient backpropagation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass, sign
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar


class RpropGroup(ParamGroup):
    """One of Rprop's parameter groups."""

    etas: tuple[float, float]
    step_sizes: tuple[float, float]
    maximize: bool


class NewRpropGroup(NewGroup, total=False):
    """A group as a caller gives it to Rprop."""

    etas: tuple[float, float]
    step_sizes: tuple[float, float]
    maximize: bool


class RpropState(ParamState):
    """What Rprop keeps for a parameter."""

    prev: Tensor
    step_size: Tensor


class RpropRates(NamedTuple):
    sign: float
    shrink: float  # η₋
    grow: float  # η₊
    least: float
    most: float


class RpropUpdate(Update):
    writes = 3

    @staticmethod
    def scalar(p: Scalar, before: Scalar, size: Scalar, g: Scalar, c: RpropRates) -> Scalar:
        g = c.sign * g
        agreement = g * before
        size = size * c.grow if agreement > 0.0 else size * c.shrink if agreement < 0.0 else size
        size = c.least if size < c.least else c.most if size > c.most else size
        g = 0.0 if agreement < 0.0 else g
        return p - size if g > 0.0 else p + size if g < 0.0 else p, g, size


class Rprop(Fused[RpropGroup, RpropState, NewRpropGroup]):
    """Steps that use only the gradient's sign, each element with its own size s; for full batches.

        s = η₊s if g has kept its sign;  s = η₋s and g = 0 if it has changed;  p -= s·sign(g)

    `etas` is (η₋, η₊), and s is held within `step_sizes`. `lr` is only where s starts, so a
    schedule has no effect after the first step.

    Riedmiller and Braun, "A Direct Adaptive Method for Faster Backpropagation Learning: The RPROP
    Algorithm" (1993).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Rprop([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewRpropGroup],
        lr: Rate = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50.0),
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(lr=lr, etas=etas, step_sizes=step_sizes, maximize=maximize)
        super().__init__(params, defaults)

    def init_state(self, param: Tensor, group: Options) -> RpropState:
        size = mt.full_like(param, group["lr"])
        return RpropState(step=0, prev=mt.zeros_like(param), step_size=size)

    def rates(self, state: RpropState, group: Options) -> RpropRates:
        (shrink, grow), (least, most) = group["etas"], group["step_sizes"]
        return RpropRates(sign=sign(group), shrink=shrink, grow=grow, least=least, most=most)

    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: RpropState, group: Options, rates: Tensor
    ) -> None:
        RpropUpdate().run((param, state["prev"], state["step_size"], grad), rates)

# Made from the source by tools/make_stubs.py.
"""Stochastic gradient descent."""

from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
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
    intake: float
    nesterov: float

class SgdUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, g: Scalar, c: SGDRates) -> Scalar: ...

class MomentumUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, b: Scalar, g: Scalar, c: SGDRates) -> Scalar: ...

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
        lr: Rate = 0.001,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None: ...
    def check_group(self, group: Options) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> SGDState: ...
    def rates(self, state: SGDState, group: Options) -> SGDRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: SGDState, group: Options, rates: Tensor
    ) -> None: ...
    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]: ...

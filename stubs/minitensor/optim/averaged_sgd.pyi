# Made from the source by tools/make_stubs.py.
"""Averaged stochastic gradient descent."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class AveragedSGDGroup(ParamGroup):
    """One of AveragedSGD's parameter groups."""

    lambd: float
    alpha: float
    t0: float
    weight_decay: float
    maximize: bool

class NewAveragedSGDGroup(NewGroup, total=False):
    """A group as a caller gives it to AveragedSGD."""

    lambd: float
    alpha: float
    t0: float
    weight_decay: float
    maximize: bool

class AveragedSGDState(ParamState):
    """What AveragedSGD keeps for a parameter."""

    ax: Tensor
    eta: float
    mu: float

class AveragedSGDRates(NamedTuple):
    sign: float
    decay: float
    shrink: float
    eta: float
    mu: float

class AveragedSgdUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, average: Scalar, g: Scalar, c: AveragedSGDRates) -> Scalar: ...

class AveragedSGD(Fused[AveragedSGDGroup, AveragedSGDState, NewAveragedSGDGroup]):
    """SGD at a falling rate η, which also averages the parameter from step `t0` on.

        g += λp;  p = (1 - lambd·η)p - ηg;  a += μ(p - a)
        and for the next step, η = lr / (1 + lambd·lr·t)^α and μ = 1 / max(1, t - t0)

    η starts at lr and μ at 1. The average a is `state[p]["ax"]`. This is `torch.optim.ASGD`.

    Polyak and Juditsky, "Acceleration of Stochastic Approximation by Averaging" (1992).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.AveragedSGD([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Iterable[Param | NewAveragedSGDGroup],
        lr: Rate = 0.01,
        lambd: float = 0.0001,
        alpha: float = 0.75,
        t0: float = 1000000.0,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> AveragedSGDState: ...
    def rates(self, state: AveragedSGDState, group: Options) -> AveragedSGDRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AveragedSGDState, group: Options, rates: Tensor
    ) -> None: ...
    def advance(self, state: AveragedSGDState, group: Options) -> None: ...

# Made from the source by tools/make_stubs.py.
"""Adadelta."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class AdadeltaGroup(ParamGroup):
    """One of Adadelta's parameter groups."""

    rho: float
    eps: Rate
    weight_decay: float
    maximize: bool

class NewAdadeltaGroup(NewGroup, total=False):
    """A group as a caller gives it to Adadelta."""

    rho: float
    eps: Rate
    weight_decay: float
    maximize: bool

class AdadeltaState(ParamState):
    """What Adadelta keeps for a parameter."""

    square_avg: Tensor
    acc_delta: Tensor

class AdadeltaRates(NamedTuple):
    lr: float
    sign: float
    decay: float
    rho: float
    intake: float
    eps: float

class AdadeltaUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, v: Scalar, u: Scalar, g: Scalar, c: AdadeltaRates) -> Scalar: ...

class Adadelta(Fused[AdadeltaGroup, AdadeltaState, NewAdadeltaGroup]):
    """Steps scaled by the size of recent steps over the size of recent gradients.

        g += λp;  v = ρv + (1 - ρ)g²;  Δ = g·√(u + ε) / √(v + ε);  u = ρu + (1 - ρ)Δ²;  p -= lr·Δ

    Zeiler, "ADADELTA: An Adaptive Learning Rate Method" (2012).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adadelta([p])
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9968
    """

    def __init__(
        self,
        params: Iterable[Param | NewAdadeltaGroup],
        lr: Rate = 1.0,
        rho: float = 0.9,
        eps: Rate = 1e-06,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> AdadeltaState: ...
    def rates(self, state: AdadeltaState, group: Options) -> AdadeltaRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdadeltaState, group: Options, rates: Tensor
    ) -> None: ...

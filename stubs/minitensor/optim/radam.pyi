# Made from the source by tools/make_stubs.py.
"""RAdam."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class RAdamGroup(ParamGroup):
    """One of RAdam's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    decoupled_weight_decay: bool
    maximize: bool

class NewRAdamGroup(NewGroup, total=False):
    """A group as a caller gives it to RAdam."""

    betas: Betas
    eps: Rate
    weight_decay: float
    decoupled_weight_decay: bool
    maximize: bool

class RAdamState(ParamState):
    """What RAdam keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor

class RAdamRates(NamedTuple):
    sign: float
    decay: float
    shrink: float
    intake1: float
    beta2: float
    intake2: float
    eps: float
    step_size: float
    adaptive: float

class RadamUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, c: RAdamRates) -> Scalar: ...

class RAdam(Fused[RAdamGroup, RAdamState, NewRAdamGroup]):
    """Adam that allows for how uncertain v is early on, and so needs no warm-up.

        ρ∞ = 2 / (1 - β₂) - 1;  ρ = ρ∞ - 2tβ₂ᵗ / (1 - β₂ᵗ)
        r = √((ρ - 4)(ρ - 2)ρ∞ / ((ρ∞ - 4)(ρ∞ - 2)ρ))
        p -= lr·m̂·r·√(1 - β₂ᵗ) / (√v + ε) if ρ > 5, and otherwise lr·m̂

    m̂ and v are Adam's. So is the weight decay, or AdamW's with `decoupled_weight_decay`.

    Liu et al., "On the Variance of the Adaptive Learning Rate and Beyond" (2020).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.RAdam([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Iterable[Param | NewRAdamGroup],
        lr: Rate = 0.001,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-08,
        weight_decay: float = 0.0,
        decoupled_weight_decay: bool = False,
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> RAdamState: ...
    def rates(self, state: RAdamState, group: Options) -> RAdamRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: RAdamState, group: Options, rates: Tensor
    ) -> None: ...

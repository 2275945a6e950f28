# Made from the source by tools/make_stubs.py.
"""NAdam."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class NAdamGroup(ParamGroup):
    """One of NAdam's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    momentum_decay: float
    decoupled_weight_decay: bool
    maximize: bool

class NewNAdamGroup(NewGroup, total=False):
    """A group as a caller gives it to NAdam."""

    betas: Betas
    eps: Rate
    weight_decay: float
    momentum_decay: float
    decoupled_weight_decay: bool
    maximize: bool

class NAdamState(ParamState):
    """What NAdam keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor
    mu_product: float

class NAdamRates(NamedTuple):
    sign: float
    decay: float
    shrink: float
    intake1: float
    beta2: float
    intake2: float
    eps: float
    of_g: float
    of_m: float
    unbias: float

class NadamUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, c: NAdamRates) -> Scalar: ...

class NAdam(Fused[NAdamGroup, NAdamState, NewNAdamGroup]):
    """Adam with Nesterov's momentum, which warms up at the rate ψ = `momentum_decay`.

        μₜ = β₁(1 - 0.96^(tψ) / 2);  Πₜ = μ₁···μₜ
        p -= lr·((1 - μₜ)g / (1 - Πₜ) + μₜ₊₁m / (1 - Πₜ₊₁)) / (√v̂ + ε)

    m and v̂ are Adam's. So is the weight decay, or AdamW's with `decoupled_weight_decay`.

    Dozat, "Incorporating Nesterov Momentum into Adam" (2016).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.NAdam([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8944
    """

    def __init__(
        self,
        params: Iterable[Param | NewNAdamGroup],
        lr: Rate = 0.002,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-08,
        weight_decay: float = 0.0,
        momentum_decay: float = 0.004,
        decoupled_weight_decay: bool = False,
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> NAdamState: ...
    def rates(self, state: NAdamState, group: Options) -> NAdamRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: NAdamState, group: Options, rates: Tensor
    ) -> None: ...
    def advance(self, state: NAdamState, group: Options) -> None: ...

def _momentum(group: Options, t: int) -> float: ...

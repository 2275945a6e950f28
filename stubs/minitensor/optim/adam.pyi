# Made from the source by tools/make_stubs.py.
"""Adam."""

from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class AdamGroup(ParamGroup):
    """One of Adam's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    amsgrad: bool
    maximize: bool

class NewAdamGroup(NewGroup, total=False):
    """A group as a caller gives it to Adam."""

    betas: Betas
    eps: Rate
    weight_decay: float
    amsgrad: bool
    maximize: bool

class AdamState(ParamState):
    """What Adam keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor
    max_exp_avg_sq: NotRequired[Tensor]

class AdamRates(NamedTuple):
    sign: float
    decay: float
    shrink: float
    intake1: float
    beta2: float
    intake2: float
    eps: float
    step_size: float
    unbias: float

def shared_rates(
    group: Options, decoupled: bool
) -> tuple[float, float, float, float, float, float, float]:
    """The first seven of AdamRates, with which those of its variants begin too."""

def moments(m: Scalar, v: Scalar, g: Scalar, c: Scalar) -> Scalar:
    """The running means of the gradient and of its square."""

class AdamUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, g: Scalar, c: AdamRates) -> Scalar: ...

class AmsgradUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, m: Scalar, v: Scalar, top: Scalar, g: Scalar, c: AdamRates) -> Scalar: ...

class AdamBase(Fused[AdamGroup, AdamState, NewAdamGroup]):
    """What Adam and AdamW share: all but where the weight decay enters."""

    _decoupled: bool

    def init_state(self, param: Tensor, group: Options) -> AdamState: ...
    def rates(self, state: AdamState, group: Options) -> AdamRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdamState, group: Options, rates: Tensor
    ) -> None: ...
    def _adopted_group(self, saved: dict[str, Any]) -> dict[str, Any]: ...

class Adam(AdamBase):
    """Adam, with weight decay λ added to the gradient.

        g += λp;  m = β₁m + (1 - β₁)g;  v = β₂v + (1 - β₂)g²;  p -= lr·m̂ / (√v̂ + ε)

    where m̂ = m / (1 - β₁ᵗ) and v̂ = v / (1 - β₂ᵗ). With `amsgrad`, v is the largest so far.

    Kingma and Ba, "Adam: A Method for Stochastic Optimization" (2015).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adam([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewAdamGroup],
        lr: Rate = 0.001,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-08,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None: ...

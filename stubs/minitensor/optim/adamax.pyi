# Made from the source by tools/make_stubs.py.
"""Adamax."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import Betas, NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class AdamaxGroup(ParamGroup):
    """One of Adamax's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    maximize: bool

class NewAdamaxGroup(NewGroup, total=False):
    """A group as a caller gives it to Adamax."""

    betas: Betas
    eps: Rate
    weight_decay: float
    maximize: bool

class AdamaxState(ParamState):
    """What Adamax keeps for a parameter."""

    exp_avg: Tensor
    exp_inf: Tensor

class AdamaxRates(NamedTuple):
    sign: float
    decay: float
    intake1: float
    beta2: float
    eps: float
    floor: float
    step_size: float

class AdamaxUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, m: Scalar, u: Scalar, g: Scalar, c: AdamaxRates) -> Scalar: ...

class Adamax(Fused[AdamaxGroup, AdamaxState, NewAdamaxGroup]):
    """Adam with a running maximum in place of the second moment.

        g += λp;  m = β₁m + (1 - β₁)g;  u = max(|g|, β₂u + ε);  p -= lr·m̂ / u

    This is PaddlePaddle's form. PyTorch adds ε to |g| instead.

    Kingma and Ba, "Adam: A Method for Stochastic Optimization" (2015).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adamax([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewAdamaxGroup],
        lr: Rate = 0.002,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-08,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> AdamaxState: ...
    def rates(self, state: AdamaxState, group: Options) -> AdamaxRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdamaxState, group: Options, rates: Tensor
    ) -> None: ...

# Made from the source by tools/make_stubs.py.
"""Adagrad."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class AdagradGroup(ParamGroup):
    """One of Adagrad's parameter groups."""

    lr_decay: float
    weight_decay: float
    initial_accumulator_value: float
    eps: Rate
    maximize: bool

class NewAdagradGroup(NewGroup, total=False):
    """A group as a caller gives it to Adagrad."""

    lr_decay: float
    weight_decay: float
    initial_accumulator_value: float
    eps: Rate
    maximize: bool

class AdagradState(ParamState):
    """What Adagrad keeps for a parameter."""

    sum: Tensor

class AdagradRates(NamedTuple):
    lr: float
    sign: float
    decay: float
    eps: float

class AdagradUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, s: Scalar, g: Scalar, c: AdagradRates) -> Scalar: ...

class Adagrad(Fused[AdagradGroup, AdagradState, NewAdagradGroup]):
    """Steps divided by the root of the sum of all the squared gradients so far.

        g += λp;  s += g²;  p -= lr / (1 + (t - 1)·lr_decay) · g / (√s + ε)

    s starts at `initial_accumulator_value`.

    Duchi, Hazan and Singer, "Adaptive Subgradient Methods for Online Learning and Stochastic
    Optimization" (2011).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adagrad([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewAdagradGroup],
        lr: Rate = 0.01,
        lr_decay: float = 0.0,
        weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0,
        eps: Rate = 1e-10,
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> AdagradState: ...
    def rates(self, state: AdagradState, group: Options) -> AdagradRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: AdagradState, group: Options, rates: Tensor
    ) -> None: ...

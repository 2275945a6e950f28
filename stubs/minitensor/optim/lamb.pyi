# Made from the source by tools/make_stubs.py.
"""Lamb: Adam's direction, scaled layer by layer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.ops.updates import NormedUpdate
from minitensor.optim.fused import Fused, Move, Update
from minitensor.optim.options import (
    Betas,
    ExcludeFn,
    NewGroup,
    Options,
    Param,
    ParamGroup,
    ParamState,
    Rate,
)
from minitensor.scalar_math import Scalar

class LambGroup(ParamGroup):
    """One of Lamb's parameter groups."""

    betas: Betas
    eps: Rate
    weight_decay: float
    always_adapt: bool

class NewLambGroup(NewGroup, total=False):
    """A group as a caller gives it to Lamb."""

    betas: Betas
    eps: Rate
    weight_decay: float
    always_adapt: bool

class LambState(ParamState):
    """What Lamb keeps for a parameter."""

    exp_avg: Tensor
    exp_avg_sq: Tensor

class LambRates(NamedTuple):
    lr: float
    decay: float
    intake1: float
    beta2: float
    intake2: float
    unbias1: float
    unbias2: float
    eps: float
    adapts: float

def _direction(p: Scalar, m: Scalar, v: Scalar, c: LambRates) -> Scalar: ...
def _move(p: Scalar, r: Scalar, p_norm: Scalar, r_norm: Scalar, c: LambRates) -> Scalar: ...

class LambStep(NormedUpdate): ...

class LambDirection(Update):
    @staticmethod
    def scalar(r: Scalar, m: Scalar, v: Scalar, p: Scalar, g: Scalar, c: LambRates) -> Scalar: ...

class LambUpdate(Update): ...

class Lamb(Fused[LambGroup, LambState, NewLambGroup]):
    """Adam's direction, with each parameter's step in proportion to its norm; for large batches.

        r = m̂ / (√v̂ + ε) + λp;  p -= lr·trust·r

    The trust is ‖p‖ / ‖r‖ if λ > 0 or `always_adapt`, and both norms are positive; otherwise 1.
    A parameter for which `exclude_from_weight_decay_fn` is true has λ = 0.

    You et al., "Large Batch Optimization for Deep Learning: Training BERT in 76 minutes" (2020).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Lamb([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewLambGroup],
        lr: Rate = 0.001,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-06,
        weight_decay: float = 0.01,
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
        always_adapt: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> LambState: ...
    def rates(self, state: LambState, group: Options) -> LambRates: ...
    def move(
        self, param: Tensor, grad: Tensor, state: LambState, group: Options, rates: Tensor
    ) -> None: ...
    def move_together(self, moves: Sequence[Move]) -> None: ...

def _adapts(group: Options) -> bool: ...

# Made from the source by tools/make_stubs.py.
"""The stochastic average gradient method."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Update
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class ASGDGroup(ParamGroup):
    """One of ASGD's parameter groups."""

    batch_num: int
    weight_decay: float

class NewASGDGroup(NewGroup, total=False):
    """A group as a caller gives it to ASGD."""

    batch_num: int
    weight_decay: float

class ASGDState(ParamState):
    """What ASGD keeps for a parameter."""

    grad_sum: Tensor
    grad_history: Tensor

class ASGDRates(NamedTuple):
    decay: float
    step_size: float

class AsgdUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, total: Scalar, oldest: Scalar, g: Scalar, c: ASGDRates) -> Scalar: ...

class ASGD(BuiltIn[ASGDGroup, ASGDState, NewASGDGroup]):
    """Stochastic average gradient, as in PaddlePaddle. PyTorch's ASGD is `AveragedSGD`.

        g += λp;  p -= lr · the mean of the last min(t, batch_num) values of g

    It keeps `batch_num` gradients for each parameter.

    Schmidt, Le Roux and Bach, "Minimizing Finite Sums with the Stochastic Average Gradient" (2017).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.ASGD([p], lr=0.1, batch_num=4)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Iterable[Param | NewASGDGroup],
        lr: Rate = 0.001,
        *,
        batch_num: int,
        weight_decay: float = 0.0,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> ASGDState: ...
    def update(self, param: Tensor, grad: Tensor, state: ASGDState, group: Options) -> None: ...

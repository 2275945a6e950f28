# Made from the source by tools/make_stubs.py.
"""RMSprop."""

from collections.abc import Iterable
from typing import NamedTuple, NotRequired
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class RMSpropGroup(ParamGroup):
    """One of RMSprop's parameter groups."""

    alpha: float
    eps: Rate
    weight_decay: float
    momentum: float
    centered: bool
    maximize: bool

class NewRMSpropGroup(NewGroup, total=False):
    """A group as a caller gives it to RMSprop."""

    alpha: float
    eps: Rate
    weight_decay: float
    momentum: float
    centered: bool
    maximize: bool

class RMSpropState(ParamState):
    """What RMSprop keeps for a parameter."""

    square_avg: Tensor
    grad_avg: NotRequired[Tensor]
    momentum_buffer: NotRequired[Tensor]

class RMSpropRates(NamedTuple):
    lr: float
    sign: float
    decay: float
    alpha: float
    intake: float
    eps: float
    momentum: float

def _plain(p: Scalar, v: Scalar, g: Scalar, c: RMSpropRates) -> Scalar: ...
def _centered(p: Scalar, v: Scalar, a: Scalar, g: Scalar, c: RMSpropRates) -> Scalar: ...

class RmspropUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, v: Scalar, g: Scalar, c: RMSpropRates) -> Scalar: ...

class RmspropMomentumUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, v: Scalar, b: Scalar, g: Scalar, c: RMSpropRates) -> Scalar: ...

class CenteredRmspropUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, v: Scalar, a: Scalar, g: Scalar, c: RMSpropRates) -> Scalar: ...

class CenteredRmspropMomentumUpdate(Update):
    @staticmethod
    def scalar(
        p: Scalar, v: Scalar, a: Scalar, b: Scalar, g: Scalar, c: RMSpropRates
    ) -> Scalar: ...

class RMSprop(Fused[RMSpropGroup, RMSpropState, NewRMSpropGroup]):
    """Steps divided by a running root mean square of the gradient.

        g += λp;  v = αv + (1 - α)g²;  b = μb + g / (√v + ε);  p -= lr·b

    If `centered`, a = αa + (1 - α)g, and the variance v - a² takes the place of v under the root.

    Tieleman and Hinton, "Neural Networks for Machine Learning", lecture 6.5 (2012); the centered
    form is from Graves, "Generating Sequences With Recurrent Neural Networks" (2013).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.RMSprop([p])
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewRMSpropGroup],
        lr: Rate = 0.01,
        alpha: float = 0.99,
        eps: Rate = 1e-08,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
        *,
        maximize: bool = False,
    ) -> None: ...
    def check_group(self, group: Options) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> RMSpropState: ...
    def rates(self, state: RMSpropState, group: Options) -> RMSpropRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: RMSpropState, group: Options, rates: Tensor
    ) -> None: ...

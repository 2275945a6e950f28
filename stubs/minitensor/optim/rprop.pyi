# Made from the source by tools/make_stubs.py.
"""Resilient backpropagation."""

from collections.abc import Iterable
from typing import NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, one_pass
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class RpropGroup(ParamGroup):
    """One of Rprop's parameter groups."""

    etas: tuple[float, float]
    step_sizes: tuple[float, float]
    maximize: bool

class NewRpropGroup(NewGroup, total=False):
    """A group as a caller gives it to Rprop."""

    etas: tuple[float, float]
    step_sizes: tuple[float, float]
    maximize: bool

class RpropState(ParamState):
    """What Rprop keeps for a parameter."""

    prev: Tensor
    step_size: Tensor

class RpropRates(NamedTuple):
    sign: float
    shrink: float
    grow: float
    least: float
    most: float

class RpropUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, before: Scalar, size: Scalar, g: Scalar, c: RpropRates) -> Scalar: ...

class Rprop(Fused[RpropGroup, RpropState, NewRpropGroup]):
    """Steps that use only the gradient's sign, each element with its own size s; for full batches.

        s = η₊s if g has kept its sign;  s = η₋s and g = 0 if it has changed;  p -= s·sign(g)

    `etas` is (η₋, η₊), and s is held within `step_sizes`. `lr` is only where s starts, so a
    schedule has no effect after the first step.

    Riedmiller and Braun, "A Direct Adaptive Method for Faster Backpropagation Learning: The RPROP
    Algorithm" (1993).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Rprop([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewRpropGroup],
        lr: Rate = 0.01,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-06, 50.0),
        *,
        maximize: bool = False,
    ) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> RpropState: ...
    def rates(self, state: RpropState, group: Options) -> RpropRates: ...
    @one_pass
    def move(
        self, param: Tensor, grad: Tensor, state: RpropState, group: Options, rates: Tensor
    ) -> None: ...

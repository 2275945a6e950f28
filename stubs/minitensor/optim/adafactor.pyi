# Made from the source by tools/make_stubs.py.
"""Adafactor."""

from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

class AdafactorGroup(ParamGroup):
    """One of Adafactor's parameter groups."""

    beta2_decay: float
    eps: tuple[float | None, float]
    d: float
    weight_decay: float
    maximize: bool

class NewAdafactorGroup(NewGroup, total=False):
    """A group as a caller gives it to Adafactor."""

    beta2_decay: float
    eps: tuple[float | None, float]
    d: float
    weight_decay: float
    maximize: bool

class AdafactorState(ParamState):
    """What Adafactor keeps: the first two for a parameter of several axes, or else the third."""

    row_var: NotRequired[Tensor]
    col_var: NotRequired[Tensor]
    variance: NotRequired[Tensor]

class AdafactorRates(NamedTuple):
    step_size: float
    shrink: float
    intake: float
    eps1: float
    eps2: float
    d: float

class RunningMean(Update):
    @staticmethod
    def scalar(mean: Scalar, x: Scalar, c: AdafactorRates) -> Scalar: ...

class AdafactorUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, u: Scalar, p_rms: Scalar, u_rms: Scalar, c: AdafactorRates) -> Scalar: ...

def _epsilons(value: Any) -> tuple[float | None, float]: ...

class Adafactor(Fused[AdafactorGroup, AdafactorState, NewAdafactorGroup]):
    """Adam's scaling, with a matrix's second moments kept as one row and one column.

        β = 1 - t^beta2_decay;  r = βr + (1 - β)·rowmean(g²);  c = βc + (1 - β)·colmean(g²)
        v = rc / max(mean(r), ε₁);  u = g / max(√v, ε₁)
        p -= lr·λp + min(lr, 1 / √t)·max(ε₂, rms(p))·u / max(1, rms(u) / d)

    A vector keeps v whole, and a parameter of more axes is a stack of matrices. `eps` is (ε₁, ε₂);
    an ε₁ of None is the machine epsilon of the state's dtype.

    Shazeer and Stern, "Adafactor: Adaptive Learning Rates with Sublinear Memory Cost" (2018).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.Adafactor([p], lr=0.1)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.9
    """

    def __init__(
        self,
        params: Iterable[Param | NewAdafactorGroup],
        lr: Rate = 0.01,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 0.001),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None: ...
    def check_group(self, group: Options) -> None: ...
    def _check_parameter(self, p: Tensor) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> AdafactorState: ...
    def rates(self, state: AdafactorState, group: Options) -> AdafactorRates: ...
    def move(
        self, param: Tensor, grad: Tensor, state: AdafactorState, group: Options, rates: Tensor
    ) -> None: ...

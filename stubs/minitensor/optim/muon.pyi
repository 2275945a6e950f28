# Made from the source by tools/make_stubs.py.
"""Muon: momentum, made orthogonal."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias
from minitensor.core.modes import full_precision
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate
from minitensor.scalar_math import Scalar

Adjustment: TypeAlias = Literal["original", "match_rms_adamw"] | None

class MuonGroup(ParamGroup):
    """One of Muon's parameter groups."""

    weight_decay: float
    momentum: float
    nesterov: bool
    ns_coefficients: tuple[float, float, float]
    eps: Rate
    ns_steps: int
    adjust_lr_fn: Adjustment

class NewMuonGroup(NewGroup, total=False):
    """A group as a caller gives it to Muon."""

    weight_decay: float
    momentum: float
    nesterov: bool
    ns_coefficients: tuple[float, float, float]
    eps: Rate
    ns_steps: int
    adjust_lr_fn: Adjustment

class MuonState(ParamState):
    """What Muon keeps for a parameter."""

    momentum_buffer: Tensor

class MuonRates(NamedTuple):
    lr: float
    shrink: float
    intake: float
    nesterov: float
    eps: float
    a: float
    b: float
    c: float

class MuonDirection(Update):
    @staticmethod
    def scalar(r: Scalar, m: Scalar, g: Scalar, c: MuonRates) -> Scalar: ...

class MuonUpdate(Update):
    @staticmethod
    def scalar(p: Scalar, r: Scalar, c: MuonRates) -> Scalar: ...

def _coefficients(value: Any) -> tuple[float, ...]: ...

class Muon(Fused[MuonGroup, MuonState, NewMuonGroup]):
    """Momentum whose singular values are all brought near 1; for the matrices of hidden layers.

        m = μm + (1 - μ)g;  X = μm + (1 - μ)g if Nesterov, or else m;  X /= max(‖X‖, ε)
        `ns_steps` times, in bfloat16:  G = XXᵀ;  X = aX + (bG + cG²)X
        p -= lr·λp + lr·s·X

    s is √max(1, rows / columns); or with `adjust_lr_fn="match_rms_adamw"` it is
    0.2·√max(rows, columns), so that AdamW's rate serves. Give biases and embeddings to AdamW.

    Jordan et al., "Muon: An optimizer for hidden layers in neural networks" (2024).

    >>> p = mt.tensor([[1.0, 0.0], [0.0, 4.0]], requires_grad=True)
    >>> optimizer = optim.Muon([p], lr=0.1, weight_decay=0.0)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p[0, 0].item(), 1), round(p[1, 1].item(), 1)
    (0.9, 3.9)
    """

    def __init__(
        self,
        params: Iterable[Param | NewMuonGroup],
        lr: Rate = 0.001,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: Rate = 1e-07,
        ns_steps: int = 5,
        adjust_lr_fn: Adjustment = None,
    ) -> None: ...
    def _check_parameter(self, p: Tensor) -> None: ...
    def init_state(self, param: Tensor, group: Options) -> MuonState: ...
    def rates(self, state: MuonState, group: Options) -> MuonRates: ...
    def move(
        self, param: Tensor, grad: Tensor, state: MuonState, group: Options, rates: Tensor
    ) -> None: ...
    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]: ...

@full_precision
def _orthogonal(x: Tensor, steps: int, c: MuonRates) -> Tensor:
    """The Newton-Schulz iteration. Each sum of products is rounded once, as in PyTorch."""

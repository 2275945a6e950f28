"""Muon: momentum, made orthogonal."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import DTypeError
from minitensor.core.modes import full_precision
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused, Update, shrunk
from minitensor.optim.options import (
    READERS,
    NewGroup,
    Options,
    Param,
    ParamGroup,
    ParamState,
    Rate,
    fraction,
    one_of,
    real,
    whole,
)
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
    shrink: float  # lr·λ
    intake: float  # 1 - μ
    nesterov: float
    eps: float
    a: float
    b: float
    c: float


class MuonDirection(Update):
    writes = 2

    @staticmethod
    def scalar(r: Scalar, m: Scalar, g: Scalar, c: MuonRates) -> Scalar:
        m = m + c.intake * (g - m)
        return m + c.intake * (g - m) if c.nesterov else m, m


class MuonUpdate(Update):
    writes = 1

    @staticmethod
    def scalar(p: Scalar, r: Scalar, c: MuonRates) -> Scalar:
        return shrunk(p, c.shrink, c.lr * r)


def _coefficients(value: Any) -> tuple[float, ...]:
    if not isinstance(value, tuple | list) or len(value) != 3:
        raise ValueError("must be three numbers")
    return tuple(map(real, value))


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

    _readers = {
        **READERS,
        "momentum": fraction,
        "ns_coefficients": _coefficients,
        "ns_steps": whole,
        "adjust_lr_fn": one_of("original", "match_rms_adamw", None),
    }

    def __init__(
        self,
        params: Iterable[Param | NewMuonGroup],
        lr: Rate = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: Rate = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: Adjustment = None,
    ) -> None:
        defaults = dict(
            lr=lr,
            weight_decay=weight_decay,
            momentum=momentum,
            nesterov=nesterov,
            ns_coefficients=ns_coefficients,
            eps=eps,
            ns_steps=ns_steps,
            adjust_lr_fn=adjust_lr_fn,
        )
        super().__init__(params, defaults)

    def _check_parameter(self, p: Tensor) -> None:
        super()._check_parameter(p)
        if p.dtype in dtypes.COMPLEX:
            raise DTypeError(f"Muon: a parameter must be real, not {p.dtype}; give it to AdamW")
        if p.ndim != 2:
            raise ValueError(
                f"Muon: a parameter must be a matrix, not of shape {p.shape}; give it to AdamW"
            )

    def init_state(self, param: Tensor, group: Options) -> MuonState:
        return MuonState(step=0, momentum_buffer=mt.zeros_like(param))

    def rates(self, state: MuonState, group: Options) -> MuonRates:
        lr, (a, b, c) = group["lr"], group["ns_coefficients"]
        return MuonRates(
            lr=lr,
            shrink=lr * group["weight_decay"],
            intake=1 - group["momentum"],
            nesterov=group["nesterov"],
            eps=group["eps"],
            a=a,
            b=b,
            c=c,
        )

    def move(
        self, param: Tensor, grad: Tensor, state: MuonState, group: Options, rates: Tensor
    ) -> None:
        r, (rows, columns) = mt.empty_like(param), param.shape
        MuonDirection().run((r, state["momentum_buffer"], grad), rates)
        c, steps = MuonRates._make(mt.unstack(rates)), group["ns_steps"]
        # The wide way round, G is the smaller square.
        r = _orthogonal(r.mT, steps, c).mT if rows > columns else _orthogonal(r, steps, c)
        if group["adjust_lr_fn"] == "match_rms_adamw":
            r = r * (0.2 * math.sqrt(max(rows, columns)))
        elif rows > columns > 0:
            r = r * math.sqrt(rows / columns)
        MuonUpdate().run((param, r), rates)

    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]:
        return saved and {"step": 1, **saved}  # PyTorch counts no steps here


@full_precision
def _orthogonal(x: Tensor, steps: int, c: MuonRates) -> Tensor:
    """The Newton-Schulz iteration. Each sum of products is rounded once, as in PyTorch."""

    def rounded(y: Tensor) -> Tensor:
        return y.astype(dtypes.bfloat16).astype(y.dtype)

    x = rounded(x)
    x = rounded(x / rounded(mt.maximum(mt.linalg.vector_norm(x), c.eps)))
    for _ in range(steps):
        gram = rounded(x @ x.mT)
        x = rounded(c.a * x + rounded(c.b * gram + c.c * (gram @ gram)) @ x)
    return x

"""Adafactor."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import DTypeError
from minitensor.core.tensor import Tensor
from minitensor.ops.statistics import root_mean_square
from minitensor.optim.fused import Fused, Update, shrunk, sign
from minitensor.optim.options import (
    READERS,
    NewGroup,
    Options,
    Param,
    ParamGroup,
    ParamState,
    Rate,
    amount,
    real,
)
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import larger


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
    step_size: float  # min(lr, 1 / √t), with the gradient's sign
    shrink: float  # lr·λ
    intake: float  # 1 - β
    eps1: float
    eps2: float
    d: float


class RunningMean(Update):
    writes = 1

    @staticmethod
    def scalar(mean: Scalar, x: Scalar, c: AdafactorRates) -> Scalar:
        return mean + c.intake * (x - mean)


class AdafactorUpdate(Update):
    writes = 1

    @staticmethod
    def scalar(p: Scalar, u: Scalar, p_rms: Scalar, u_rms: Scalar, c: AdafactorRates) -> Scalar:
        size = c.step_size * larger(c.eps2, p_rms) / larger(1.0, u_rms / c.d)
        return shrunk(p, c.shrink, size * u)


def _epsilons(value: Any) -> tuple[float | None, float]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ValueError("must be a pair")
    return None if value[0] is None else amount(value[0]), amount(value[1])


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

    _readers = {**READERS, "beta2_decay": real, "eps": _epsilons, "d": amount}

    def __init__(
        self,
        params: Iterable[Param | NewAdafactorGroup],
        lr: Rate = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr,
            beta2_decay=beta2_decay,
            eps=eps,
            d=d,
            weight_decay=weight_decay,
            maximize=maximize,
        )
        super().__init__(params, defaults)

    def check_group(self, group: Options) -> None:
        if (power := group["beta2_decay"]) > 0:
            raise ValueError(f"Adafactor: beta2_decay must be at most 0, got {power}")
        if group["d"] < 1:
            raise ValueError(f"Adafactor: d must be at least 1, got {group['d']}")

    def _check_parameter(self, p: Tensor) -> None:
        super()._check_parameter(p)
        if p.dtype in dtypes.COMPLEX:
            raise DTypeError(f"Adafactor: a parameter must be real, not {p.dtype}; use AdamW")

    def init_state(self, param: Tensor, group: Options) -> AdafactorState:
        if param.ndim < 2:
            return AdafactorState(step=0, variance=mt.zeros_like(param))
        *stack, rows, columns = param.shape
        row_var, col_var = (
            mt.zeros((*stack, *shape), dtype=param.dtype, device=param.device)
            for shape in ((rows, 1), (1, columns))
        )
        return AdafactorState(step=0, row_var=row_var, col_var=col_var)

    def rates(self, state: AdafactorState, group: Options) -> AdafactorRates:
        lr, (eps1, eps2), t = group["lr"], group["eps"], state["step"]
        return AdafactorRates(
            step_size=sign(group) * min(lr, 1 / math.sqrt(t)),
            shrink=lr * group["weight_decay"],
            intake=t ** group["beta2_decay"],
            eps1=eps1 or 0.0,
            eps2=eps2,
            d=group["d"],
        )

    def move(
        self, param: Tensor, grad: Tensor, state: AdafactorState, group: Options, rates: Tensor
    ) -> None:
        if not param.size:
            return
        limits, squares = mt.finfo(param.dtype), grad * grad
        if group["eps"][0]:
            eps1 = AdafactorRates._make(mt.unstack(rates)).eps1
        else:  # even for 0 there is a floor, or a gradient of 0 would give NaN
            eps1 = limits.eps if group["eps"][0] is None else limits.smallest_normal
        if param.ndim < 2:
            RunningMean().run((state["variance"], squares), rates)
            root = mt.sqrt(state["variance"])
        else:
            row, column = state["row_var"], state["col_var"]
            RunningMean().run((row, mt.mean(squares, -1, keepdims=True)), rates)
            RunningMean().run((column, mt.mean(squares, -2, keepdims=True)), rates)
            overall = mt.maximum(mt.mean(row, -2, keepdims=True), eps1)
            root = mt.sqrt(row / overall) * mt.sqrt(column)
        u = grad / mt.maximum(root, eps1)
        sizes = [root_mean_square(x, None, False, param.size) for x in (param, u)]
        AdafactorUpdate().run((param, u, *sizes), rates)

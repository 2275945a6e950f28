"""Lamb: Adam's direction, scaled layer by layer."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply_in_place
from minitensor.core.tensor import Tensor
from minitensor.ops.statistics import root_mean_square
from minitensor.ops.updates import NormedUpdate, sums_of_squares, write_together
from minitensor.optim.adam import moments
from minitensor.optim.fused import Fused, Move, Update, decayed, with_names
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
    intake1: float  # 1 - β₁
    beta2: float
    intake2: float  # 1 - β₂
    unbias1: float  # 1 / (1 - β₁ᵗ)
    unbias2: float  # 1 / √(1 - β₂ᵗ)
    eps: float
    adapts: float


def _direction(p: Scalar, m: Scalar, v: Scalar, c: LambRates) -> Scalar:
    return decayed(m * c.unbias1 / (math.sqrt(v) * c.unbias2 + c.eps), c.decay, p)


def _move(p: Scalar, r: Scalar, p_norm: Scalar, r_norm: Scalar, c: LambRates) -> Scalar:
    trust = p_norm / r_norm if (c.adapts > 0.0) & (p_norm > 0.0) & (r_norm > 0.0) else 1.0
    return p - c.lr * trust * r


class LambStep(NormedUpdate):
    advance = staticmethod(with_names(moments, LambRates))
    direction = staticmethod(with_names(_direction, LambRates))
    move = staticmethod(with_names(_move, LambRates))


class LambDirection(Update):
    writes = 3

    @staticmethod
    def scalar(r: Scalar, m: Scalar, v: Scalar, p: Scalar, g: Scalar, c: LambRates) -> Scalar:
        m, v = moments(m, v, g, c)
        return _direction(p, m, v, c), m, v


class LambUpdate(Update):
    writes = 1
    scalar = staticmethod(_move)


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
        lr: Rate = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-6,
        weight_decay: float = 0.01,
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
        always_adapt: bool = False,
    ) -> None:
        defaults = dict(
            lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, always_adapt=always_adapt
        )
        super().__init__(params, defaults, exclude_from_weight_decay_fn)

    def init_state(self, param: Tensor, group: Options) -> LambState:
        return LambState(step=0, exp_avg=mt.zeros_like(param), exp_avg_sq=mt.zeros_like(param))

    def rates(self, state: LambState, group: Options) -> LambRates:
        (beta1, beta2), t = group["betas"], state["step"]
        return LambRates(
            lr=group["lr"],
            decay=group["weight_decay"],
            intake1=1 - beta1,
            beta2=beta2,
            intake2=1 - beta2,
            unbias1=1 / (1 - beta1**t),
            unbias2=(1 - beta2**t) ** -0.5,
            eps=group["eps"],
            adapts=_adapts(group),
        )

    def move(
        self, param: Tensor, grad: Tensor, state: LambState, group: Options, rates: Tensor
    ) -> None:
        m, v, spec = state["exp_avg"], state["exp_avg_sq"], param._spec
        plain = spec.contiguous and spec.dtype is dtypes.float32 and spec.device is CPU
        if plain and m._spec.contiguous and v._spec.contiguous and grad._spec.contiguous:
            apply_in_place(LambStep(), (0, 1, 2), param, m, v, grad, rates)
            return
        r = mt.empty_like(param)
        LambDirection().run((r, m, v, param, grad), rates)
        norms = [root_mean_square(x, None, False) for x in (param, r)] if _adapts(group) else [r, r]
        LambUpdate().run((param, r, *norms), rates)

    def move_together(self, moves: Sequence[Move]) -> None:
        are_alike = len(moves) > 1 and all(
            x.param.dtype is dtypes.float32 and x.param.device is moves[0].param.device
            for x in moves
        )
        if not are_alike or moves[0].param.device is CPU or type(self).move is not Lamb.move:
            super().move_together(moves)
            return
        directions = [mt.empty_like(x.param) for x in moves]
        write_together([
            (LambDirection(), 3, (r, state["exp_avg"], state["exp_avg_sq"], p, grad, rates))
            for r, (p, grad, state, _, rates) in zip(directions, moves, strict=True)
        ])  # fmt: skip
        squares = sums_of_squares([*[x.param for x in moves], *directions])
        assert squares is not None
        norms = mt.unstack(mt.sqrt(squares).astype(dtypes.float32))
        write_together([
            (LambUpdate(), 1, (x.param, r, norms[i], norms[len(moves) + i], x.rates))
            for i, (r, x) in enumerate(zip(directions, moves, strict=True))
        ])  # fmt: skip


def _adapts(group: Options) -> bool:
    return bool(group["weight_decay"] or group["always_adapt"])

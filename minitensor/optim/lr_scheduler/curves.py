"""The schedules that work each rate out from the initial one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import amount, count, function


class CosineAnnealingWarmRestarts(LRScheduler):
    """Lower the rate towards `eta_min` along half a cosine, again and again from the top.

    The first fall takes `T_0` steps, and each of the others `T_mult` times as many as the last.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> schedule = optim.lr_scheduler.CosineAnnealingWarmRestarts(optimizer, T_0=4)
    >>> schedule.step(6.0)
    >>> round(schedule.get_last_lr()[0], 4)
    0.5
    """

    T_0: int
    T_mult: int
    eta_min: float
    _part: float  # how far the schedule is beyond step number `last_epoch`

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        self.T_0 = self._read("T_0", count, T_0)
        self.T_mult = self._read("T_mult", count, T_mult)
        self.eta_min = self._read("eta_min", amount, eta_min)
        super().__init__(optimizer, last_epoch)

    def _begin(self) -> None:
        self.step(0)

    def step(self, epoch: float | None = None) -> None:
        """Go on to the next step; or go to `epoch`, which may lie between two steps."""
        place = self.last_epoch + self._part + 1 if epoch is None else epoch
        place = self._read("epoch", amount, place)
        self._set_rates(self._rates_at(place))
        self.last_epoch, self._part = int(place), place % 1.0

    def get_lr(self) -> list[float]:
        return self._rates_at(self.last_epoch + self._part)

    def _rates_at(self, place: float) -> list[float]:
        length = self.T_0
        while self.T_mult > 1 and place >= length:
            place, length = place - length, length * self.T_mult
        height = math.cos(math.pi / 2 * (place % length) / length) ** 2
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]


class ByFunction(LRScheduler):
    """A schedule that has a function of the step's number for each group."""

    lr_lambdas: list[Callable[[int], float]]
    _unsaved = ("optimizer", "lr_lambdas")

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        self.lr_lambdas = self._per_group("lr_lambda", function, lr_lambda)
        super().__init__(optimizer, last_epoch)


class LambdaLR(ByFunction):
    """The first rate times `lr_lambda(step)`. A list gives a function for each group.

    The functions are not part of `state_dict`.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, (step + 1) / 4)).get_last_lr()
    [0.25]
    """

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.lr_lambdas, strict=True)
        return [base * factor(self.last_epoch) for base, factor in pairs]

"""The schedules that change the present rate by a ratio, so that several can act together."""

from __future__ import annotations

import math
from collections.abc import Iterable

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.lr_scheduler.curves import ByFunction
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import amount, count, fraction, whole
from minitensor.optim.origins import Origin


class RatioSchedule(LRScheduler):
    """A schedule that starts from the present rate, unless another has run that down to nothing."""

    def _starts_again(self, origin: Origin, rate: float) -> bool:
        """Whether to start from the initial rate, instead of where a schedule's steps have led."""
        return rate == 0

    def _start(self) -> None:
        origins = self._origins()
        rates = [
            origin.initial if origin.stepped and self._starts_again(origin, rate) else rate
            for origin, rate in zip(origins, self._rates(), strict=True)
        ]
        pairs = zip(origins, rates, strict=True)
        self.base_lrs = [rate if origin.stepped else origin.initial for origin, rate in pairs]
        self._set_rates(rates)
        self._begin()


class WarmUp(RatioSchedule):
    """A schedule that may hold the rate down at first. A new one takes over from one cut short."""

    total_iters: int

    def _rises(self) -> bool:
        raise NotImplementedError

    def _starts_again(self, origin: Origin, rate: float) -> bool:
        return rate == 0 or (origin.warming_up and self._rises())

    def step(self) -> None:
        """Go on to the next step, and set each group's rate."""
        super().step()
        if self._rises() and self.last_epoch <= self.total_iters:
            for origin in self._origins():
                origin.warming_up = self.last_epoch < self.total_iters


class StepLR(RatioSchedule):
    """Multiply the rate by `gamma` every `step_size` steps.

    >>> schedule = optim.lr_scheduler.StepLR(optim.SGD([mt.ones(1)], lr=1.0), 1, gamma=0.5)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.5]
    """

    step_size: int
    gamma: float

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size = self._read("step_size", count, step_size)
        self.gamma = self._read("gamma", amount, gamma)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        due = self.last_epoch > 0 and self.last_epoch % self.step_size == 0
        return [rate * self.gamma if due else rate for rate in self._rates()]


class MultiStepLR(RatioSchedule):
    """Multiply the rate by `gamma` at each of the `milestones`; twice, at one that is listed twice.

    >>> schedule = optim.lr_scheduler.MultiStepLR(optim.SGD([mt.ones(1)], lr=1.0), [1, 30])
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.1]
    """

    milestones: list[int]
    gamma: float

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones = [self._read("a milestone", whole, step) for step in milestones]
        self.gamma = self._read("gamma", amount, gamma)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        factor = self.gamma ** self.milestones.count(self.last_epoch)
        return [rate * factor for rate in self._rates()]


class ExponentialLR(RatioSchedule):
    """Multiply the rate by `gamma` at every step.

    >>> schedule = optim.lr_scheduler.ExponentialLR(optim.SGD([mt.ones(1)], lr=1.0), 0.9)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.9]
    """

    gamma: float

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = self._read("gamma", amount, gamma)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [rate * self.gamma if self.last_epoch else rate for rate in self._rates()]


class MultiplicativeLR(ByFunction, RatioSchedule):
    """Multiply the rate by `lr_lambda(step)` at every step. A list gives a function for each group.

    The functions are not part of `state_dict`.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> schedule = optim.lr_scheduler.MultiplicativeLR(optimizer, lambda step: 0.9)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.9]
    """

    def get_lr(self) -> list[float]:
        t, pairs = self.last_epoch, zip(self._rates(), self.lr_lambdas, strict=True)
        return [rate * factor(t) if t else rate for rate, factor in pairs]


class PolynomialLR(RatioSchedule):
    """Scale the rate by (1 - step / total_iters) to the `power`, and so down to 0.

    >>> schedule = optim.lr_scheduler.PolynomialLR(optim.SGD([mt.ones(1)], lr=1.0), 2, power=2)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.25]
    """

    total_iters: int
    power: float

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters = self._read("total_iters", whole, total_iters)
        self.power = self._read("power", amount, power)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        left = self.total_iters - self.last_epoch
        ratio = (left / (left + 1)) ** self.power if 0 <= left < self.total_iters else 1.0
        return [rate * ratio for rate in self._rates()]


class ConstantLR(WarmUp):
    """Scale the rate by `factor` for the first `total_iters` steps.

    >>> optim.lr_scheduler.ConstantLR(optim.SGD([mt.ones(1)], lr=1.0), 0.25).get_last_lr()
    [0.25]
    """

    factor: float

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.factor = self._read("factor", fraction, factor)
        self.total_iters = self._read("total_iters", whole, total_iters)
        super().__init__(optimizer, last_epoch)

    def _rises(self) -> bool:
        return self.factor < 1

    def get_lr(self) -> list[float]:
        if self.last_epoch == 0:
            return [rate * self.factor if self.total_iters else rate for rate in self._rates()]
        if self.last_epoch != self.total_iters:
            return self._rates()
        # No ratio leads up from zero.
        return [rate / self.factor for rate in self._rates()] if self.factor else self.base_lrs


class LinearLR(WarmUp):
    """Scale the rate by a factor that goes from `start_factor` to `end_factor` in `total_iters`.

    >>> optim.lr_scheduler.LinearLR(optim.SGD([mt.ones(1)], lr=1.0), 0.25).get_last_lr()
    [0.25]
    """

    start_factor: float
    end_factor: float

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.start_factor = self._read("start_factor", fraction, start_factor)
        self.end_factor = self._read("end_factor", fraction, end_factor)
        self.total_iters = self._read("total_iters", whole, total_iters)
        if not self.start_factor:
            raise ValueError("LinearLR: start_factor must be above 0")
        super().__init__(optimizer, last_epoch)

    def _rises(self) -> bool:
        return self.start_factor < self.end_factor

    def get_lr(self) -> list[float]:
        t, total = self.last_epoch, self.total_iters
        ratio = self.start_factor if t == 0 else 1.0
        if 0 < t <= total:
            before, now = (
                self.start_factor * (total - n) + self.end_factor * n for n in (t - 1, t)
            )
            ratio = now / before
        return [rate * ratio for rate in self._rates()]


class CosineAnnealingLR(RatioSchedule):
    """Lower the rate to `eta_min` along half a cosine, in `T_max` steps. Then it rises again.

        lr = eta_min + (lr₀ - eta_min)·(1 + cos(πt / T_max)) / 2

    Loshchilov and Hutter, "SGDR: Stochastic Gradient Descent with Warm Restarts" (2017).

    >>> schedule = optim.lr_scheduler.CosineAnnealingLR(optim.SGD([mt.ones(1)], lr=1.0), 2)
    >>> schedule.step()
    >>> round(schedule.get_last_lr()[0], 4)
    0.5
    """

    T_max: int
    eta_min: float

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max = self._read("T_max", count, T_max)
        self.eta_min = self._read("eta_min", amount, eta_min)
        super().__init__(optimizer, last_epoch)

    def _starts_again(self, origin: Origin, rate: float) -> bool:
        return rate <= self.eta_min

    def get_lr(self) -> list[float]:
        t, floor, rates = self.last_epoch, self.eta_min, self._rates()
        if t == 0:
            return rates
        # (1 + cos 2x) / 2 as cos² x, which keeps its digits near the bottom.
        before, now = (
            0.0
            if n % (2 * self.T_max) == self.T_max
            else math.cos(math.pi / 2 * n / self.T_max) ** 2
            for n in (t - 1, t)
        )
        if before == 0:  # no ratio leads up from the bottom
            pairs = zip(rates, self.base_lrs, strict=False)
            return [rate + (base - floor) * now for rate, base in pairs]
        return [floor + (rate - floor) * (now / before) for rate in rates]

"""Lowering the rate when a measure stops improving."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, SupportsFloat

from minitensor.optim.lr_scheduler.base import Schedule
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import amount, one_of, whole


class ReduceLROnPlateau(Schedule):
    """Multiply the rate by `factor` after more than `patience` steps with no improvement.

    To count, a value must beat the best by `threshold`: a share of its size, or with
    `threshold_mode="abs"`, an amount. After a cut, `cooldown` steps are not counted. No rate goes
    below `min_lr`, and a cut of less than `eps` is not made.

    >>> schedule = optim.lr_scheduler.ReduceLROnPlateau(optim.SGD([mt.ones(1)], lr=1.0), patience=1)
    >>> for loss in (3.0, 3.0, 3.0):
    ...     schedule.step(loss)
    >>> schedule.get_last_lr()
    [0.1]
    """

    mode: Literal["min", "max"]
    factor: float
    patience: int
    threshold: float
    threshold_mode: Literal["rel", "abs"]
    cooldown: int
    min_lrs: list[float]
    default_min_lr: float  # for a group that is added later
    eps: float
    best: float
    num_bad_epochs: int
    cooldown_counter: int
    _by_group = (*Schedule._by_group, "min_lrs")

    def __init__(
        self,
        optimizer: Optimizer,
        mode: Literal["min", "max"] = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: Literal["rel", "abs"] = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0.0,
        eps: float = 1e-8,
    ) -> None:
        self._attach(optimizer)
        self.mode = self._read("mode", one_of("min", "max"), mode)
        self.factor = self._read("factor", amount, factor)
        self.patience = self._read("patience", whole, patience)
        self.threshold = self._read("threshold", amount, threshold)
        self.threshold_mode = self._read("threshold_mode", one_of("rel", "abs"), threshold_mode)
        self.cooldown = self._read("cooldown", whole, cooldown)
        self.min_lrs = self._per_group("min_lr", amount, min_lr)
        self.default_min_lr = min(self.min_lrs)
        self.eps = self._read("eps", amount, eps)
        if self.factor >= 1:
            raise ValueError(f"ReduceLROnPlateau: factor must be below 1, got {factor}")
        self.best = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.num_bad_epochs = self.cooldown_counter = 0
        self._last_lr = self._rates()

    def step(self, metrics: SupportsFloat) -> None:
        """Take the latest value of the measure, such as a validation loss."""
        if not isinstance(metrics, SupportsFloat):
            raise TypeError(f"ReduceLROnPlateau: step needs a number, got {metrics!r:.60}")
        value, self._last_lr = float(metrics), self._rates()
        self.last_epoch += 1
        self.num_bad_epochs += 1
        if self._improves(value):
            self.best, self.num_bad_epochs = value, 0
        if self.cooldown_counter > 0:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            self._cut()

    def _improves(self, value: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        if self.threshold_mode == "rel" and math.isfinite(self.best):
            margin *= abs(self.best)
        bar = self.best + margin
        return value < bar if self.mode == "min" else value > bar

    def _cut(self) -> None:
        rates = self._rates()
        self.min_lrs += [self.default_min_lr] * (len(rates) - len(self.min_lrs))
        for index, least in enumerate(self.min_lrs):
            lower = max(rates[index] * self.factor, least)
            if rates[index] - lower > self.eps:
                rates[index] = lower
        self._set_rates(rates)

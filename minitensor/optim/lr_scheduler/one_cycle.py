"""The one-cycle schedule."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import amount, count, flag, fraction, one_of


class OneCycleLR(LRScheduler):
    """Raise the rate to `max_lr` and lower it far below its start. Step it after every batch.

    The rate starts at `max_lr / div_factor`, peaks after `pct_start` of the steps, and ends at the
    start over `final_div_factor`. With `three_phase` it first comes back to the start as fast as
    it rose. With `cycle_momentum`, the momentum or β₁ falls while the rate rises, and the reverse.

    Smith and Topin, "Super-Convergence: Very Fast Training of Neural Networks Using Large Learning
    Rates" (2018).

    >>> optim.lr_scheduler.OneCycleLR(optim.SGD([mt.ones(1)]), 1.0, total_steps=100).get_last_lr()
    [0.04]
    """

    total_steps: int
    max_lrs: list[float]
    base_momentums: list[float]
    max_momentums: list[float]
    pct_start: float
    anneal_strategy: Literal["cos", "linear"]
    cycle_momentum: bool
    div_factor: float
    final_div_factor: float
    three_phase: bool
    _by_group = (*LRScheduler._by_group, "max_lrs", "base_momentums", "max_momentums")

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: Literal["cos", "linear"] = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.85,
        max_momentum: float | Sequence[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        if total_steps is None:
            if epochs is None or steps_per_epoch is None:
                raise ValueError("OneCycleLR: give total_steps, or epochs and steps_per_epoch")
            epochs = self._read("epochs", count, epochs)
            total_steps = epochs * self._read("steps_per_epoch", count, steps_per_epoch)
        self.total_steps = self._read("total_steps", count, total_steps)
        self.max_lrs = self._per_group("max_lr", amount, max_lr)
        self.base_momentums = self._per_group("base_momentum", fraction, base_momentum)
        self.max_momentums = self._per_group("max_momentum", fraction, max_momentum)
        self.pct_start = self._read("pct_start", fraction, pct_start)
        self.anneal_strategy = self._read(
            "anneal_strategy", one_of("cos", "linear"), anneal_strategy
        )
        self.cycle_momentum = self._read("cycle_momentum", flag, cycle_momentum)
        self.div_factor = self._read("div_factor", amount, div_factor)
        self.final_div_factor = self._read("final_div_factor", amount, final_div_factor)
        self.three_phase = self._read("three_phase", flag, three_phase)
        if not (self.div_factor and self.final_div_factor):
            raise ValueError("OneCycleLR: div_factor and final_div_factor must be above 0")
        if cycle_momentum and not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError(
                f"OneCycleLR: {type(optimizer).__name__} has no momentum; pass cycle_momentum=False"
            )
        super().__init__(optimizer, last_epoch)

    def _starting_rates(self) -> list[float]:
        return [rate / self.div_factor for rate in self.max_lrs]

    def _between(self, start: float, peak: float, end: float) -> float:
        """The present value of something that has these values at the turns of the cycle."""
        rise = self.pct_start * self.total_steps - 1
        back = [(2 * rise, start)] if self.three_phase else []
        turns = [(0.0, start), (rise, peak), *back, (self.total_steps - 1, end)]
        while len(turns) > 2 and self.last_epoch > turns[1][0]:
            del turns[0]
        (first, old), (last, new) = turns[:2]
        share = (self.last_epoch - first) / (last - first) if last != first else 1.0
        if self.anneal_strategy == "cos":
            share = (1 - math.cos(math.pi * share)) / 2
        # The step after the last one goes past the end, and a straight line then crosses zero.
        return max(0.0, old * (1 - share) + new * share)

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"OneCycleLR: all {self.total_steps} steps have been taken")
        pairs = zip(self.base_lrs, self.max_lrs, strict=True)
        return [self._between(base, top, base / self.final_div_factor) for base, top in pairs]

    def step(self) -> None:
        """Go on to the next step, and set each group's rate and momentum."""
        super().step()
        self._set_momentums()

    def _take(self, state: dict[str, Any]) -> None:
        super()._take(state)
        self._set_momentums()

    def _set_momentums(self) -> None:
        if not self.cycle_momentum:
            return
        groups: Sequence[Any] = self.optimizer.param_groups
        for group, low, high in zip(groups, self.base_momentums, self.max_momentums, strict=False):
            momentum = self._between(high, low, high)
            if "betas" in group:
                group["betas"] = (momentum, *group["betas"][1:])
            else:
                group["momentum"] = momentum

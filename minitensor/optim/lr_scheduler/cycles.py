"""The schedules that raise and lower the rate, while the momentum does the reverse."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import amount, count, flag, fraction, function, one_of


class Cycle(LRScheduler):
    """A schedule that may set each group's momentum, or its β₁, as well as its rate."""

    max_lrs: list[float]
    cycle_momentum: bool
    base_momentums: list[float]
    max_momentums: list[float]
    _by_group = (*LRScheduler._by_group, "max_lrs", "base_momentums", "max_momentums")

    def _set_range(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        cycle_momentum: bool,
        base_momentum: float | Sequence[float],
        max_momentum: float | Sequence[float],
    ) -> None:
        self._attach(optimizer)
        self.max_lrs = self._per_group("max_lr", amount, max_lr)
        self.cycle_momentum = self._read("cycle_momentum", flag, cycle_momentum)
        self.base_momentums = self._per_group("base_momentum", fraction, base_momentum)
        self.max_momentums = self._per_group("max_momentum", fraction, max_momentum)
        if cycle_momentum and not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError(
                f"{self._name}: {type(optimizer).__name__} has no momentum; "
                "pass cycle_momentum=False"
            )

    def _momentum(self, low: float, high: float) -> float:
        raise NotImplementedError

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
            momentum = self._momentum(low, high)
            if "betas" in group:
                group["betas"] = (momentum, *group["betas"][1:])
            else:
                group["momentum"] = momentum


class CyclicLR(Cycle):
    """Raise the rate from `base_lr` to `max_lr` along a line and lower it, again and again.

    With `mode="triangular2"` each cycle is half as high as the last, and with "exp_range" the
    height is times `gamma` at every step. Or it is times `scale_fn` of the cycle's number, from 1;
    or with `scale_mode="iterations"`, of the step's. That function is not part of `state_dict`.
    With `cycle_momentum`, the momentum or β₁ falls while the rate rises, and the reverse.

    Smith, "Cyclical Learning Rates for Training Neural Networks" (2017).

    >>> schedule = optim.lr_scheduler.CyclicLR(optim.SGD([mt.ones(1)]), 1.0, 3.0, step_size_up=4)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [1.5]
    """

    step_size_up: float
    step_size_down: float
    mode: Literal["triangular", "triangular2", "exp_range"]
    gamma: float
    scale_fn: Callable[[float], float] | None
    scale_mode: Literal["cycle", "iterations"]
    _unsaved = ("optimizer", "scale_fn")

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: float | Sequence[float],
        max_lr: float | Sequence[float],
        step_size_up: float = 2000,
        step_size_down: float | None = None,
        mode: Literal["triangular", "triangular2", "exp_range"] = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: Literal["cycle", "iterations"] = "cycle",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.8,
        max_momentum: float | Sequence[float] = 0.9,
        last_epoch: int = -1,
    ) -> None:
        self._set_range(optimizer, max_lr, cycle_momentum, base_momentum, max_momentum)
        self.base_lrs = self._per_group("base_lr", amount, base_lr)
        self.step_size_up = self._read("step_size_up", amount, step_size_up)
        down = step_size_up if step_size_down is None else step_size_down
        self.step_size_down = self._read("step_size_down", amount, down)
        self.mode = self._read("mode", one_of("triangular", "triangular2", "exp_range"), mode)
        self.gamma = self._read("gamma", amount, gamma)
        self.scale_fn = None if scale_fn is None else self._read("scale_fn", function, scale_fn)
        self.scale_mode = self._read("scale_mode", one_of("cycle", "iterations"), scale_mode)
        if not self.step_size_up:
            raise ValueError("CyclicLR: step_size_up must be above 0")
        super().__init__(optimizer, last_epoch)

    def _starting_rates(self) -> list[float]:
        return self.base_lrs

    def _height(self) -> float:
        """How far the rate is from `base_lr` towards `max_lr`."""
        t, up, down = self.last_epoch, self.step_size_up, self.step_size_down
        finished, place = divmod(t, up + down)
        height = place / up if place <= up else (up + down - place) / down
        if self.scale_fn is not None:
            return height * self.scale_fn(int(finished) + 1 if self.scale_mode == "cycle" else t)
        if self.mode == "exp_range":
            return height * self.gamma**t
        return math.ldexp(height, -int(finished)) if self.mode == "triangular2" else height

    def _momentum(self, low: float, high: float) -> float:
        return high - (high - low) * self._height()

    def get_lr(self) -> list[float]:
        height, pairs = self._height(), zip(self.base_lrs, self.max_lrs, strict=True)
        return [base + (top - base) * height for base, top in pairs]


class OneCycleLR(Cycle):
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
    pct_start: float
    anneal_strategy: Literal["cos", "linear"]
    div_factor: float
    final_div_factor: float
    three_phase: bool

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
        self._set_range(optimizer, max_lr, cycle_momentum, base_momentum, max_momentum)
        if total_steps is None:
            if epochs is None or steps_per_epoch is None:
                raise ValueError("OneCycleLR: give total_steps, or epochs and steps_per_epoch")
            epochs = self._read("epochs", count, epochs)
            total_steps = epochs * self._read("steps_per_epoch", count, steps_per_epoch)
        self.total_steps = self._read("total_steps", count, total_steps)
        self.pct_start = self._read("pct_start", fraction, pct_start)
        self.anneal_strategy = self._read(
            "anneal_strategy", one_of("cos", "linear"), anneal_strategy
        )
        self.div_factor = self._read("div_factor", amount, div_factor)
        self.final_div_factor = self._read("final_div_factor", amount, final_div_factor)
        self.three_phase = self._read("three_phase", flag, three_phase)
        if not (self.div_factor and self.final_div_factor):
            raise ValueError("OneCycleLR: div_factor and final_div_factor must be above 0")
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

    def _momentum(self, low: float, high: float) -> float:
        return self._between(high, low, high)

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"OneCycleLR: all {self.total_steps} steps have been taken")
        pairs = zip(self.base_lrs, self.max_lrs, strict=True)
        return [self._between(base, top, base / self.final_div_factor) for base, top in pairs]

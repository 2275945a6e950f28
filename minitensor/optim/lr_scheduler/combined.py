"""Schedules made of others: one after another, or all at once."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from typing import Any

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import whole


class Combined(LRScheduler):
    """A schedule that steps others, and saves their state with its own."""

    _schedulers: list[LRScheduler]
    _unsaved = ("optimizer", "_schedulers")

    def _hold(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        self._schedulers = list(schedulers)
        if not self._schedulers:
            raise ValueError(f"{self._name}: got no schedules")
        for schedule in self._schedulers:
            if not isinstance(schedule, LRScheduler):
                raise TypeError(f"{self._name}: a {type(schedule).__name__} cannot be in one")
            if schedule.optimizer is not (optimizer or self._schedulers[0].optimizer):
                raise ValueError(f"{self._name}: every schedule must be for the same optimizer")

    def _current(self, step: int) -> LRScheduler:
        """The schedule that has the last word at a step."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, object]:
        """A copy of the state of this schedule and of those in it."""
        return {**super().state_dict(), "_schedulers": [x.state_dict() for x in self._schedulers]}

    def _loaded(self, saved: object) -> tuple[dict[str, Any], list[str]]:
        state, problems = super()._loaded(saved)
        inner = state.get("_schedulers", [])
        if len(inner) != len(self._schedulers):
            problems.append(f"there are {len(inner)} schedules, not {len(self._schedulers)}")
        for index, schedule in enumerate(self._schedulers[: len(inner)]):
            inner[index], found = schedule._loaded(inner[index])
            problems += [f"schedule {index}: {problem}" for problem in found]
        return state, problems

    def _take(self, state: dict[str, Any]) -> None:
        pairs = zip(self._schedulers, state.pop("_schedulers"), strict=True)
        super()._take(state)
        # The latest to have run goes last, so that its momentum is the one that stays.
        current = self._current(self.last_epoch)
        for schedule, inner in sorted(pairs, key=lambda pair: pair[0] is current):
            schedule._take(inner)


class SequentialLR(Combined):
    """Follow each schedule in turn. At each milestone the next one starts, from its own step 0.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> warm_up = optim.lr_scheduler.LinearLR(optimizer, 0.5, total_iters=10)
    >>> decay = optim.lr_scheduler.CosineAnnealingLR(optimizer, 90)
    >>> optim.lr_scheduler.SequentialLR(optimizer, [warm_up, decay], [10]).get_last_lr()
    [0.5]
    """

    _milestones: list[int]

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        self._hold(schedulers, optimizer)
        self._milestones = [self._read("a milestone", whole, step) for step in milestones]
        in_order = self._milestones == sorted(self._milestones)
        if len(self._milestones) != len(self._schedulers) - 1 or not in_order:
            raise ValueError(
                f"SequentialLR: {len(self._schedulers)} schedules need a milestone between each "
                f"two, in rising order; got {self._milestones}"
            )
        super().__init__(optimizer, last_epoch)

    def _current(self, step: int) -> LRScheduler:
        return self._schedulers[bisect.bisect_right(self._milestones, step)]

    def step(self) -> None:
        """Step the schedule whose turn it is."""
        step = self.last_epoch + 1
        schedule = self._current(step)
        if step == 0 or step in self._milestones:
            self._set_rates(schedule.base_lrs if step else self.base_lrs)
            schedule._begin()
        else:
            schedule.step()
        self.last_epoch, self._last_lr = step, schedule.get_last_lr()


class ChainedScheduler(Combined):
    """Step several schedules together, in order, so that their ratios multiply.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> held = optim.lr_scheduler.ConstantLR(optimizer, 0.5)
    >>> decay = optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    >>> schedule = optim.lr_scheduler.ChainedScheduler([held, decay])
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.45]
    """

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        self._hold(schedulers, optimizer)
        super().__init__(self._schedulers[0].optimizer)

    def _start(self) -> None:
        # Each of them set the rates of step 0 when it was made.
        self.base_lrs, self.last_epoch, self._last_lr = self._starting_rates(), 0, self._rates()

    def _begin(self) -> None:
        for schedule in self._schedulers:
            schedule._begin()
        self.last_epoch, self._last_lr = 0, self._rates()

    def _current(self, step: int) -> LRScheduler:
        return self._schedulers[-1]

    def step(self) -> None:
        """Step each schedule."""
        for schedule in self._schedulers:
            schedule.step()
        self.last_epoch, self._last_lr = self.last_epoch + 1, self._rates()

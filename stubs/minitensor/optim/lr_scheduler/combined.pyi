# Made from the source by tools/make_stubs.py.
"""Schedules made of others: one after another, or all at once."""

from collections.abc import Sequence
from typing import Any
from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer

class Combined(LRScheduler):
    """A schedule that steps others, and saves their state with its own."""

    _schedulers: list[LRScheduler]

    def _hold(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None: ...
    def _current(self, step: int) -> LRScheduler:
        """The schedule that has the last word at a step."""

    def state_dict(self) -> dict[str, object]:
        """A copy of the state of this schedule and of those in it."""

    def _loaded(self, saved: object) -> tuple[dict[str, Any], list[str]]: ...
    def _take(self, state: dict[str, Any]) -> None: ...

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
    ) -> None: ...
    def _current(self, step: int) -> LRScheduler: ...
    def step(self) -> None:
        """Step the schedule whose turn it is."""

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
    ) -> None: ...
    def _start(self) -> None: ...
    def _begin(self) -> None: ...
    def _current(self, step: int) -> LRScheduler: ...
    def step(self) -> None:
        """Step each schedule."""

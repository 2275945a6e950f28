# Made from the source by tools/make_stubs.py.
"""The one-cycle schedule."""

from collections.abc import Sequence
from typing import Any, Literal
from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer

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
        final_div_factor: float = 10000.0,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None: ...
    def _starting_rates(self) -> list[float]: ...
    def _between(self, start: float, peak: float, end: float) -> float:
        """The present value of something that has these values at the turns of the cycle."""

    def get_lr(self) -> list[float]: ...
    def step(self) -> None:
        """Go on to the next step, and set each group's rate and momentum."""

    def _take(self, state: dict[str, Any]) -> None: ...
    def _set_momentums(self) -> None: ...

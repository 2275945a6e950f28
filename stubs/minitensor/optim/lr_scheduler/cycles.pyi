# Made from the source by tools/make_stubs.py.
"""The schedules that raise and lower the rate, while the momentum does the reverse."""

from collections.abc import Callable, Sequence
from typing import Any, Literal
from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer

class Cycle(LRScheduler):
    """A schedule that may set each group's momentum, or its β₁, as well as its rate."""

    max_lrs: list[float]
    cycle_momentum: bool
    base_momentums: list[float]
    max_momentums: list[float]

    def _set_range(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        cycle_momentum: bool,
        base_momentum: float | Sequence[float],
        max_momentum: float | Sequence[float],
    ) -> None: ...
    def _momentum(self, low: float, high: float) -> float: ...
    def step(self) -> None:
        """Go on to the next step, and set each group's rate and momentum."""

    def _take(self, state: dict[str, Any]) -> None: ...
    def _set_momentums(self) -> None: ...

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
    ) -> None: ...
    def _starting_rates(self) -> list[float]: ...
    def _height(self) -> float:
        """How far the rate is from `base_lr` towards `max_lr`."""

    def _momentum(self, low: float, high: float) -> float: ...
    def get_lr(self) -> list[float]: ...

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
        final_div_factor: float = 10000.0,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None: ...
    def _starting_rates(self) -> list[float]: ...
    def _between(self, start: float, peak: float, end: float) -> float:
        """The present value of something that has these values at the turns of the cycle."""

    def _momentum(self, low: float, high: float) -> float: ...
    def get_lr(self) -> list[float]: ...

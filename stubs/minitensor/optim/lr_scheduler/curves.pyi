# Made from the source by tools/make_stubs.py.
"""The schedules that work each rate out from the initial one."""

from collections.abc import Callable, Sequence
from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.optimizer import Optimizer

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
    _part: float

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None: ...
    def _begin(self) -> None: ...
    def step(self, epoch: float | None = None) -> None:
        """Go on to the next step; or go to `epoch`, which may lie between two steps."""

    def get_lr(self) -> list[float]: ...
    def _rates_at(self, place: float) -> list[float]: ...

class ByFunction(LRScheduler):
    """A schedule that has a function of the step's number for each group."""

    lr_lambdas: list[Callable[[int], float]]

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None: ...

class LambdaLR(ByFunction):
    """The first rate times `lr_lambda(step)`. A list gives a function for each group.

    The functions are not part of `state_dict`.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, (step + 1) / 4)).get_last_lr()
    [0.25]
    """

    def get_lr(self) -> list[float]: ...

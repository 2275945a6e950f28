# Made from the source by tools/make_stubs.py.
"""The schedules that change the present rate by a ratio, so that several can act together."""

from collections.abc import Iterable
from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.lr_scheduler.curves import ByFunction
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.origins import Origin

class RatioSchedule(LRScheduler):
    """A schedule that starts from the present rate, unless another has run that down to nothing."""

    def _starts_again(self, origin: Origin, rate: float) -> bool:
        """Whether to start from the initial rate, instead of where a schedule's steps have led."""

    def _start(self) -> None: ...

class WarmUp(RatioSchedule):
    """A schedule that may hold the rate down at first. A new one takes over from one cut short."""

    total_iters: int

    def _rises(self) -> bool: ...
    def _starts_again(self, origin: Origin, rate: float) -> bool: ...
    def step(self) -> None:
        """Go on to the next step, and set each group's rate."""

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
    ) -> None: ...
    def get_lr(self) -> list[float]: ...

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
    ) -> None: ...
    def get_lr(self) -> list[float]: ...

class ExponentialLR(RatioSchedule):
    """Multiply the rate by `gamma` at every step.

    >>> schedule = optim.lr_scheduler.ExponentialLR(optim.SGD([mt.ones(1)], lr=1.0), 0.9)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.9]
    """

    gamma: float

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None: ...
    def get_lr(self) -> list[float]: ...

class MultiplicativeLR(ByFunction, RatioSchedule):
    """Multiply the rate by `lr_lambda(step)` at every step. A list gives a function for each group.

    The functions are not part of `state_dict`.

    >>> optimizer = optim.SGD([mt.ones(1)], lr=1.0)
    >>> schedule = optim.lr_scheduler.MultiplicativeLR(optimizer, lambda step: 0.9)
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.9]
    """

    def get_lr(self) -> list[float]: ...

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
    ) -> None: ...
    def get_lr(self) -> list[float]: ...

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
    ) -> None: ...
    def _rises(self) -> bool: ...
    def get_lr(self) -> list[float]: ...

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
    ) -> None: ...
    def _rises(self) -> bool: ...
    def get_lr(self) -> list[float]: ...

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
    ) -> None: ...
    def _starts_again(self, origin: Origin, rate: float) -> bool: ...
    def get_lr(self) -> list[float]: ...

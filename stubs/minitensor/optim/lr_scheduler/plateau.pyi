# Made from the source by tools/make_stubs.py.
"""Lowering the rate when a measure stops improving."""

from collections.abc import Sequence
from typing import Literal, SupportsFloat
from minitensor.optim.lr_scheduler.base import Schedule
from minitensor.optim.optimizer import Optimizer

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
    default_min_lr: float
    eps: float
    best: float
    num_bad_epochs: int
    cooldown_counter: int

    def __init__(
        self,
        optimizer: Optimizer,
        mode: Literal["min", "max"] = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 0.0001,
        threshold_mode: Literal["rel", "abs"] = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0.0,
        eps: float = 1e-08,
    ) -> None: ...
    def step(self, metrics: SupportsFloat) -> None:
        """Take the latest value of the measure, such as a validation loss."""

    def _improves(self, value: float) -> bool: ...
    def _cut(self) -> None: ...

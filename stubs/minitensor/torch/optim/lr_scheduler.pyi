# Made from the source by tools/make_stubs.py.
"""`torch.optim.lr_scheduler`: the native schedules, which may also be told their epoch."""

from typing import Any
from minitensor.optim.lr_scheduler import LRScheduler
from minitensor.torch.door.classes import extends

@extends(LRScheduler, shared=True)
class _Resuming:
    def __init__(
        self: Any, optimizer: Any, last_epoch: int = -1, verbose: bool = False
    ) -> None: ...
    @property
    def _step_count(self: Any) -> Any: ...
    @_step_count.setter
    def _step_count(self, count: int) -> None: ...

def _step_to(self: Any, epoch: float | None = None) -> None:
    """Go to the next epoch, or to the one that is given."""

__all__ = list(_names)

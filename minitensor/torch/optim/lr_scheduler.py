"""`torch.optim.lr_scheduler`: the native schedules, which may also be told their epoch."""

from __future__ import annotations

import importlib
from typing import Any

from minitensor.optim import lr_scheduler
from minitensor.optim.lr_scheduler import LRScheduler
from minitensor.optim.lr_scheduler.base import Schedule
from minitensor.optim.lr_scheduler.ratios import WarmUp
from minitensor.optim.options import count, read, whole
from minitensor.torch.door.classes import add_member, extends, native
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.signatures import adapt, public_names
from minitensor.torch.door.tables import Function

importlib.import_module("minitensor.torch.optim")  # for groups that may hold `initial_lr`
_names = public_names(lr_scheduler) | {"_LRScheduler": LRScheduler}
_init = native(LRScheduler, "__init__")


_RESUMED = (
    lr_scheduler.StepLR
    | lr_scheduler.MultiStepLR
    | lr_scheduler.ExponentialLR
    | lr_scheduler.CosineAnnealingLR
)


def _goes_by_epoch(schedule: LRScheduler) -> bool:
    """Whether it is a `LambdaLR`, or the program's own, with its own `get_lr`."""
    is_own = not type(schedule).get_lr.__module__.startswith("minitensor")
    return is_own or isinstance(schedule, lr_scheduler.LambdaLR)


@extends(LRScheduler, shared=True)
class _Resuming:
    def __init__(self: Any, optimizer: Any, last_epoch: int = -1, verbose: bool = False) -> None:
        if last_epoch == -1:
            for group in getattr(optimizer, "param_groups", ()):
                group.setdefault("initial_lr", group["lr"])
            _init(self, optimizer)
            return
        if not (_goes_by_epoch(self) or isinstance(self, _RESUMED)):
            raise NotImplementedError(lacks(f"{type(self).__name__}(last_epoch={last_epoch})"))
        self._attach(optimizer)
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        if isinstance(self, lr_scheduler.ExponentialLR | lr_scheduler.CosineAnnealingLR):
            self.last_epoch += 1  # PyTorch's keep the present rates for the first epoch
            self._set_rates(self._rates())
        else:
            self.step()

    @property
    def _step_count(self: Any) -> Any:
        return vars(self).get("_steps", self.last_epoch + 1)

    @_step_count.setter
    def _step_count(self, count: int) -> None:
        self._steps = count


@extends(Schedule, shared=True)
class _Counting:
    def _read(self: Any, name: str, reader: Any, value: Any) -> Any:
        """A number of steps may be a float, as `0.5 * epochs` is."""
        if reader in (count, whole) and isinstance(value, float) and value.is_integer():
            value = int(value)
        return read(self._name, name, reader, value)


def _taking_an_epoch(step: Function) -> Function:
    def step_to(self: Any, epoch: float | None = None) -> None:
        """Go to the next epoch, or to the one that is given."""
        if epoch is not None and epoch != self.last_epoch + 1:
            if not _goes_by_epoch(self):
                # These scale the present rate, so they are run again from the start.
                if epoch != int(epoch) or isinstance(self, lr_scheduler.MultiplicativeLR):
                    raise NotImplementedError(lacks(f"{type(self).__name__}.step({epoch})"))
                self._set_rates(self.base_lrs)
                self.last_epoch = -1
                for _ in range(int(epoch)):
                    step(self)
            self.last_epoch = epoch - 1
        step(self)

    return step_to


adapt(lr_scheduler.ReduceLROnPlateau, "step", "epoch", ignored="epoch")
for _base in (LRScheduler, WarmUp):
    add_member(_base, "step", _taking_an_epoch(native(_base, "step")))
for _cls in _names.values():
    if _cls is not LRScheduler:
        adapt(_cls, "__init__", "verbose", ignored="verbose")
globals().update(_names)
__all__ = list(_names)

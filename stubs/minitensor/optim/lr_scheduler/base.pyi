# Made from the source by tools/make_stubs.py.
"""What all schedules share: reading and setting the rates, and saving their own place."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.origins import Origin

_T = TypeVar("_T")

class Schedule:
    """Something that sets an optimizer's rates. Its attributes are its state."""

    optimizer: Optimizer
    last_epoch: int
    _last_lr: list[float]
    _unsaved: ClassVar[tuple[str, ...]] = ...
    _by_group: ClassVar[tuple[str, ...]] = ...

    def __init_subclass__(cls, **options: Any) -> None: ...
    def _attach(self, optimizer: Optimizer) -> None: ...
    @property
    def _name(self) -> str: ...
    def _read(self, name: str, reader: Callable[[Any], _T], value: object) -> _T: ...
    def _per_group(self, name: str, reader: Callable[[Any], _T], value: object) -> list[_T]:
        """An argument that is one value for all the groups, or a list with one for each."""

    def _rates(self) -> list[float]: ...
    def _set_rates(self, rates: Sequence[float]) -> None: ...
    def get_last_lr(self) -> list[float]:
        """The rate that this schedule last gave each group."""

    def state_dict(self) -> dict[str, object]:
        """A copy of the schedule's settings and place, and of the groups' present rates."""

    def load_state_dict(self, state_dict: Mapping[str, object]) -> None:
        """Go on from what `state_dict` returned. If any of it does not fit, nothing changes."""

    def _loaded(self, saved: object) -> tuple[dict[str, Any], list[str]]: ...
    def _take(self, state: dict[str, Any]) -> None: ...

def _is_amount(rate: object) -> bool: ...

class LRScheduler(Schedule):
    """The base of the schedules that depend only on how many times `step` has been called.

    Making one sets the rates of step 0. A subclass defines `get_lr`. `base_lrs` are the groups'
    rates as they were last set by hand, before any schedule changed them.

    >>> class Harmonic(optim.lr_scheduler.LRScheduler):
    ...     def get_lr(self) -> list[float]:
    ...         return [rate / (1 + self.last_epoch) for rate in self.base_lrs]
    >>> schedule = Harmonic(optim.SGD([mt.ones(1)], lr=1.0))
    >>> schedule.step()
    >>> schedule.get_last_lr()
    [0.5]
    """

    base_lrs: list[float]

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None: ...
    def _start(self) -> None: ...
    def _starting_rates(self) -> list[float]: ...
    def _origins(self) -> list[Origin]:
        """Where each group's rate came from. One that was set by hand is its own origin."""

    def _set_rates(self, rates: Sequence[float]) -> None: ...
    def _begin(self) -> None: ...
    def get_lr(self) -> Sequence[float]:
        """Each group's rate at step number `last_epoch`. It is for `step` to call."""

    def step(self) -> None:
        """Go on to the next step, and set each group's rate."""

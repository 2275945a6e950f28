"""What all schedules share: reading and setting the rates, and saving their own place."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from minitensor.core.errors import CheckpointError
from minitensor.core.watching import opaque, repeated
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import amount, read
from minitensor.optim.origins import Origin
from minitensor.optim.saved import copied, restored

_T = TypeVar("_T")


class Schedule:
    """Something that sets an optimizer's rates. Its attributes are its state."""

    optimizer: Optimizer
    last_epoch: int
    _last_lr: list[float]
    _unsaved: ClassVar[tuple[str, ...]] = ("optimizer",)
    _by_group: ClassVar[tuple[str, ...]] = ("_last_lr", "base_lrs", "lrs")  # lists of amounts

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "step" in vars(cls):
            setattr(cls, "step", repeated(uses_tensors=True)(vars(cls)["step"]))  # noqa: B010

    def _attach(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{self._name}: expected an optimizer, got {optimizer!r:.60}")
        self.optimizer = optimizer

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _read(self, name: str, reader: Callable[[Any], _T], value: object) -> _T:
        return read(self._name, name, reader, value)

    def _per_group(self, name: str, reader: Callable[[Any], _T], value: object) -> list[_T]:
        """An argument that is one value for all the groups, or a list with one for each."""
        groups = len(self.optimizer.param_groups)
        values = value if isinstance(value, list | tuple) else [value] * groups
        if len(values) != groups:
            raise ValueError(
                f"{self._name}: there are {len(values)} values of {name} for {groups} groups"
            )
        return [self._read(name, reader, item) for item in values]

    def _rates(self) -> list[float]:
        return [self._read("lr", amount, group["lr"]) for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[float]) -> None:
        groups, checked = self.optimizer.param_groups, list(rates)
        if len(checked) != len(groups) or not all(map(_is_amount, checked)):
            checked = self._per_group("lr", amount, checked)
        self._last_lr = checked
        for group, rate in zip(groups, checked, strict=True):
            group["lr"] = rate

    def get_last_lr(self) -> list[float]:
        """The rate that this schedule last gave each group."""
        opaque("reading a schedule's rates")
        return list(self._last_lr)

    def state_dict(self) -> dict[str, object]:
        """A copy of the schedule's settings and place, and of the groups' present rates."""
        own = {k: v for k, v in vars(self).items() if k not in self._unsaved and not callable(v)}
        return {**copied(own), "lrs": self._rates()}

    def load_state_dict(self, state_dict: Mapping[str, object]) -> None:
        """Go on from what `state_dict` returned. If any of it does not fit, nothing changes."""
        state, problems = self._loaded(state_dict)
        if problems:
            raise CheckpointError(f"{self._name}.load_state_dict: {'; '.join(problems)}")
        self._take(state)

    def _loaded(self, saved: object) -> tuple[dict[str, Any], list[str]]:
        ours: dict[str, Any] = self.state_dict()
        state, problems = restored(saved, ours, {}, None, strict=True)
        for name in self._by_group:
            if name in state and name in ours:
                try:
                    state[name] = [self._read(name, amount, item) for item in state[name]]
                except (TypeError, ValueError) as error:
                    problems.append(str(error))
                # A group that was added after the schedule was made has no entry in some lists.
                if len(state[name]) not in (len(ours[name]), len(ours["lrs"])):
                    problems.append(
                        f"{name} is for {len(state[name])} groups, not {len(ours[name])}"
                    )
        return state, problems

    def _take(self, state: dict[str, Any]) -> None:
        # Making a schedule sets the rates, perhaps after the optimizer's state was loaded.
        self._set_rates(state.pop("lrs"))
        vars(self).update(state)


def _is_amount(rate: object) -> bool:
    return type(rate) is float and 0 <= rate < math.inf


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

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        if last_epoch != -1:
            raise ValueError(
                f"{self._name}: last_epoch must be -1; to resume, use the schedule's "
                "state_dict and load_state_dict"
            )
        self._start()
        for origin in self._origins():
            origin.stepped = False

    def _start(self) -> None:
        self.base_lrs = self._starting_rates()
        self._begin()
        for origin, base in zip(self._origins(), self.base_lrs, strict=True):
            origin.initial = base

    def _starting_rates(self) -> list[float]:
        return [origin.initial for origin in self._origins()]

    def _origins(self) -> list[Origin]:
        """Where each group's rate came from. One that was set by hand is its own origin."""
        known = self.optimizer._origins
        for index, group in enumerate(self.optimizer.param_groups):
            if index not in known or not known[index].holds(group):
                known[index] = Origin(group["lr"], self._read("lr", amount, group["lr"]))
        return [known[index] for index in range(len(known))]

    def _set_rates(self, rates: Sequence[float]) -> None:
        origins = self._origins()
        super()._set_rates(rates)
        for origin, rate in zip(origins, self._last_lr, strict=True):
            origin.rate, origin.stepped = rate, True

    def _begin(self) -> None:
        self.last_epoch = -1
        self.step()

    def get_lr(self) -> Sequence[float]:
        """Each group's rate at step number `last_epoch`. It is for `step` to call."""
        raise NotImplementedError(f"{self._name} must define get_lr")

    def step(self) -> None:
        """Go on to the next step, and set each group's rate."""
        self.last_epoch += 1
        try:
            self._set_rates(self.get_lr())
        except BaseException:
            self.last_epoch -= 1
            raise

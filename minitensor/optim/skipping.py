"""Steps that a GPU skips by itself, so that the host need not wait to hear of the cause.

The host counts every step, and the device counts those that it has taken. The rates depend on the
true count. Under a scaler any step may be skipped, so the host sends the rates for each count that
is possible, and the device picks; the host catches up when someone asks for the state, and
otherwise after every few steps. A bad value stops all steps until the host has raised its error,
so it need only catch up then.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import Device
from minitensor.core.dispatch import apply_in_place
from minitensor.core.dtypes import DType
from minitensor.core.quiet import quiet
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor, wrap
from minitensor.machinery.cuda.runtime import driver_of
from minitensor.ops.updates import CountStep
from minitensor.optim.optimizer import Optimizer

MOST_IN_DOUBT: int = 32  # steps

_T = TypeVar("_T")
Rates: TypeAlias = Callable[[Any, Any], tuple[float, ...]]  # of a state and a group


class Runner:
    """Runs a scaler's work. In a compiled function, another replays it."""

    def ops(self, function: Callable[..., _T], *tensors: Tensor) -> _T:
        """Call a function whose ops depend on nothing but the tensors' specs."""
        return function(*tensors)

    def step(self, optimizer: Optimizer) -> None:
        optimizer.step()


runner: ContextVar[Runner] = ContextVar("runner", default=Runner())  # noqa: B039


class Doubts:
    """The latest steps of some parameters, any of which a scaler may have skipped."""

    params: Sequence[Tensor]
    steps: int
    taken: Tensor  # how many were not
    finite: Tensor | None  # during a step, whether it is to be taken
    _chosen: dict[object, Tensor]  # that step's rates

    def __init__(self, params: Sequence[Tensor]) -> None:
        self.params, self.steps, self.finite, self._chosen = params, 0, None, {}
        self.taken = mt.zeros((), dtype=dtypes.int64, device=params[0].device)

    def step(self, optimizer: Optimizer, finite: Tensor) -> None:
        self.finite = finite
        try:
            runner.get().step(optimizer)
        finally:
            self.finite, self._chosen = None, {}
        self.steps += 1
        runner.get().ops(_count, self.taken, finite)

    def rates(self, of: Rates, state: Any, group: Any, dtype: DType) -> Tensor:
        """On the device: those of the true count, or NaNs if the step is to be skipped."""
        counts = range(state["step"] - self.steps, state["step"] + 1)
        rows = [[*of({**state, "step": count}, group)] for count in counts]
        table = quiet().run(np.array, rows + rows[-1:] * (MOST_IN_DOUBT - len(rows)), dtype._numpy)
        assert self.finite is not None
        given = wrap(table, dense(table.shape, dtype)), self.taken, self.finite
        return runner.get().ops(_choose, *given)

    def shared_rates(self, of: Rates, state: Any, group: Any, dtype: DType) -> Tensor:
        """The same, worked out once for the parameters of a group that are in step."""
        key = id(group["params"]), group.get("weight_decay"), state["step"], dtype
        if key not in self._chosen:
            self._chosen[key] = self.rates(of, state, group, dtype)
        return self._chosen[key]

    def settle(self, states: Mapping[Tensor, Any]) -> None:
        """Wait for the device, and take what it has skipped off the counts."""
        if self.steps:
            skipped = self.steps - int(self.taken)
            for p in self.params:
                states[p]["step"] -= skipped
            self.taken.zero_()
        self.steps = 0


class Tally:
    """An optimizer's steps with no scaler, of which the last few may have followed a bad value."""

    taken: Tensor
    latest: list[Sequence[Tensor]]  # the parameters of each step since the host last heard
    _steps: int
    _heard: tuple[int, int]  # the driver's checks and faults, then

    def __init__(self, device: Device) -> None:
        self.taken, self.latest = mt.zeros((), dtype=dtypes.int64, device=device), []
        driver = driver_of(device)
        self._steps, self._heard = 0, (driver.checks, driver.faults)

    def count(self) -> None:
        """The device's half of counting a step."""
        _count(self.taken, True)

    def note(self, params: Sequence[Tensor]) -> None:
        """The host's half."""
        last = self.latest[-1] if self.latest else ()
        is_same = len(last) == len(params) and all(map(operator.is_, last, params))
        self.latest.append(last if is_same else params)
        self._steps += 1

    def settle(self, states: Mapping[Tensor, Any]) -> None:
        """If the GPU has raised an error, take what it skipped off the counts. Only that waits."""
        driver, (checks, faults) = driver_of(self.taken.device), self._heard
        if driver.faults != faults:
            skipped = self._steps - int(self.taken)
            self._steps -= skipped
            for params in self.latest[::-1][:skipped]:
                for p in params:
                    states[p]["step"] -= 1
        if driver.checks != checks:
            self.latest, self._heard = [], (driver.checks, driver.faults)


def _count(taken: Tensor, flag: Tensor | bool) -> None:
    apply_in_place(CountStep(), (0,), taken, flag)


def _choose(table: Tensor, taken: Tensor, finite: Tensor) -> Tensor:
    return mt.where(finite, mt.take(table.to(taken.device), taken[None], axis=0)[0], math.nan)

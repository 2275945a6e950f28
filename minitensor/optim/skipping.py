"""Steps that a GPU skips by itself, so that the host need not wait to hear of an overflow.

The host counts every step, and the device counts those that it has skipped. The rates depend on
the true count, so the host sends them for each that is possible, and the device picks. The host
catches up when someone asks for the state, and otherwise after every few steps.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.quiet import quiet
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor, wrap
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
    """The latest steps of some parameters, any of which may have been skipped."""

    params: Sequence[Tensor]
    steps: int
    skipped: Tensor  # how many were
    finite: Tensor | None  # during a step, whether it is to be taken
    _chosen: dict[object, Tensor]  # that step's rates

    def __init__(self, params: Sequence[Tensor]) -> None:
        self.params, self.steps, self.finite, self._chosen = params, 0, None, {}
        self.skipped = mt.zeros((), dtype=dtypes.int64, device=params[0].device)

    def step(self, optimizer: Optimizer, finite: Tensor) -> None:
        self.finite = finite
        try:
            runner.get().step(optimizer)
        finally:
            self.finite, self._chosen = None, {}
        self.steps += 1
        runner.get().ops(_count, self.skipped, finite)

    def rates(self, of: Rates, state: Any, group: Any, dtype: DType) -> Tensor:
        """On the device: those of the true count, or NaNs if the step is to be skipped."""
        rows = [[*of({**state, "step": state["step"] - n}, group)] for n in range(self.steps + 1)]
        table = quiet().run(np.array, rows + rows[-1:] * (MOST_IN_DOUBT - len(rows)), dtype._numpy)
        assert self.finite is not None
        given = wrap(table, dense(table.shape, dtype)), self.skipped, self.finite
        return runner.get().ops(_choose, *given)

    def shared_rates(self, of: Rates, state: Any, group: Any, dtype: DType) -> Tensor:
        """The same, worked out once for the parameters of a group that are in step."""
        key = id(group["params"]), group.get("weight_decay"), state["step"], dtype
        if key not in self._chosen:
            self._chosen[key] = self.rates(of, state, group, dtype)
        return self._chosen[key]

    def settle(self, states: Mapping[Tensor, Any]) -> None:
        """Wait for the device, and take what it has skipped off the counts."""
        if self.steps and (count := int(self.skipped)):
            for p in self.params:
                states[p]["step"] -= count
            self.skipped.zero_()
        self.steps = 0


def _count(skipped: Tensor, finite: Tensor) -> None:
    skipped += ~finite


def _choose(table: Tensor, skipped: Tensor, finite: Tensor) -> Tensor:
    return mt.where(finite, mt.take(table.to(skipped.device), skipped[None], axis=0)[0], math.nan)

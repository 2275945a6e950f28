# Made from the source by tools/make_stubs.py.
"""Steps that a GPU skips by itself, so that the host need not wait to hear of the cause.

The host counts every step, and the device counts those that it has taken. The rates depend on the
true count. Under a scaler any step may be skipped, so the host sends the rates for each count that
is possible, and the device picks; the host catches up when someone asks for the state, and
otherwise after every few steps. A bad value stops all steps until the host has raised its error,
so it need only catch up then.
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor
from minitensor.optim.optimizer import Optimizer

MOST_IN_DOUBT: int = ...
_T = TypeVar("_T")
Rates: TypeAlias = Callable[[Any, Any], tuple[float, ...]]

class Runner:
    """Runs a scaler's work. In a compiled function, another replays it."""

    def ops(self, function: Callable[..., _T], *tensors: Tensor) -> _T:
        """Call a function whose ops depend on nothing but the tensors' specs."""

    def step(self, optimizer: Optimizer) -> None: ...

runner: ContextVar[Runner] = ...

class Doubts:
    """The latest steps of some parameters, any of which a scaler may have skipped."""

    params: Sequence[Tensor]
    steps: int
    taken: Tensor
    finite: Tensor | None
    _chosen: dict[object, Tensor]

    def __init__(self, params: Sequence[Tensor]) -> None: ...
    def step(self, optimizer: Optimizer, finite: Tensor) -> None: ...
    def rates(self, of: Rates, state: Any, group: Any, dtype: DType) -> Tensor:
        """On the device: those of the true count, or NaNs if the step is to be skipped."""

    def shared_rates(self, of: Rates, state: Any, group: Any, dtype: DType) -> Tensor:
        """The same, worked out once for the parameters of a group that are in step."""

    def settle(self, states: Mapping[Tensor, Any]) -> None:
        """Wait for the device, and take what it has skipped off the counts."""

class Tally:
    """An optimizer's steps with no scaler, of which the last few may have followed a bad value."""

    taken: Tensor
    latest: list[Sequence[Tensor]]
    _steps: int
    _heard: tuple[int, int]

    def __init__(self, device: Device) -> None: ...
    def count(self) -> None:
        """The device's half of counting a step."""

    def note(self, params: Sequence[Tensor]) -> None:
        """The host's half."""

    def settle(self, states: Mapping[Tensor, Any]) -> None:
        """If the GPU has raised an error, take what it skipped off the counts. Only that waits."""

def _count(taken: Tensor, flag: Tensor | bool) -> None: ...
def _choose(table: Tensor, taken: Tensor, finite: Tensor) -> Tensor: ...

# Made from the source by tools/make_stubs.py.
"""An optimizer's step as one native run, with no Python for each parameter.

Python still counts the steps and works out each group's rates, which the kernels take as operands.
The step has guards of its own, so loading a state or changing an option records only it again.
"""

from collections.abc import Callable
from typing import Any
from minitensor.compiler.python.conjunction import Conjunction
from minitensor.compiler.python.guards import Guards
from minitensor.compiler.replay import Replay
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.skipping import Runner

def quickened(function: Callable[..., Any], call: Callable[[], Any], owner: Any) -> Any:
    """What a replay should call in place of a `repeated` method of some owner."""

def _after_the_backlog(call: Callable[[], Any]) -> Any:
    """A user's step may get at a GPU's memory through another library."""

class NativeScaler(Runner):
    """A scaler's method, whose step and whose ops on a GPU are replayed, and so join the graph."""

    def __init__(self, call: Callable[[], object]) -> None: ...
    def __call__(self) -> None: ...
    def ops(self, function: Callable[..., Any], *tensors: Tensor) -> Any: ...
    def step(self, optimizer: Optimizer) -> None: ...

class NativeStep:
    _optimizer: Fused[Any, Any, Any]
    _in_python: Callable[[], object]
    _layout: _Layout | None
    _misses: int

    def __init__(
        self, optimizer: Fused[Any, Any, Any], in_python: Callable[[], object]
    ) -> None: ...
    def __call__(self) -> None: ...

class _Lane:
    """Parameters that have the same rates, since they have the same options and counts."""

    group: int
    is_excluded: bool
    dtype: DType
    states: list[Any]
    options: Any
    rates: Any

    def __init__(self, group: int, is_excluded: bool, dtype: DType) -> None: ...

class _Layout:
    """Which parameters a step moves, and with what."""

    _optimizer: Fused[Any, Any, Any]
    _guards: Guards
    _moved: list[Tensor]
    _idle: list[Tensor]
    _is_alike: Callable[[], bool]
    _options: list[Any]
    _exclude: object
    _excluded: list[bool]
    _switches: list[list[object]]
    _lanes: list[_Lane]
    _members: list[tuple[Tensor, Any, _Lane]]
    _replay: Replay | None
    _is_usable: bool
    _is_in_doubt: bool

    def __init__(self, optimizer: Fused[Any, Any, Any]) -> None: ...
    def _state_of(self, p: Tensor, group: int) -> Any:
        """A parameter's state, which is guarded from now on; or None if it has yet to be made."""

    def _exclusions(self) -> list[bool]: ...
    def _gradients_and_counts(self) -> Conjunction:
        """That the same parameters have gradients, and that each lane is still in step."""

    def step(self) -> bool:
        """Take a step; or if this is no longer the layout, change nothing and return False."""

    @no_grad()
    def _move(self) -> None: ...

def _is_in_doubt(optimizer: Fused[Any, Any, Any]) -> bool:
    """Whether it is for a GPU to decide if the present step is taken."""

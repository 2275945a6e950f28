# Made from the source by tools/make_stubs.py.
"""An optimizer's step as one native run, with no Python for each parameter.

Python still counts the steps and works out each group's rates, which the kernels take as operands.
The step has guards of its own, so loading a state or changing an option records only it again.
An eager step that keeps being the same is replayed in this way too.
"""

from collections.abc import Callable
from typing import Any
from minitensor.compiler.python.conjunction import Conjunction
from minitensor.compiler.replay import Replay
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.optim.fused import Fused
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.skipping import Runner, Tally

REST: int = ...

def quickened(function: Callable[..., Any], call: Callable[[], Any], owner: Any) -> Any:
    """What a replay should call in place of a `repeated` method of some owner."""

def _is_ours(optimizer: Any) -> bool:
    """Whether it is known to run the same ops for as long as its layout holds."""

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
    def take(self) -> None: ...

class EagerSteps:
    """Those of one optimizer, where a replay runs the very kernels that Python would.

    The optimizer keeps this, and is passed to each call, so that there is no cycle to collect.
    """

    _layout: _Layout | None = ...
    _rest: int = ...
    _era: int

    def take(self, optimizer: Fused[Any, Any, Any]) -> bool:
        """Replay a step; or change nothing and return False."""

    def __reduce__(self) -> tuple[Any, ...]: ...

def _is_one_kernel_each(optimizer: Fused[Any, Any, Any]) -> bool:
    """Otherwise a replay might fuse ops, and round in another way than the steps before it."""

class _Lane:
    """Parameters that have the same rates, since they have the same options and counts."""

    group: int
    is_excluded: bool
    dtype: DType
    states: list[Any]
    options: Any
    rates: Any
    values: Any

    def __init__(self, group: int, is_excluded: bool, dtype: DType) -> None: ...

class _Layout:
    """Which parameters a step moves, and with what."""

    _moved: list[Tensor]
    _holds: Callable[[object], bool]
    _options: list[Any]
    _excluded: list[bool]
    _groups: list[tuple[int, Any, list[object]]]
    _lanes: list[_Lane]
    _members: list[tuple[Tensor, Any, _Lane]]
    _replay: Replay | None
    _is_usable: bool
    _is_in_doubt: bool
    _advances: bool
    _tally: Tally | None

    def __init__(self, optimizer: Fused[Any, Any, Any]) -> None: ...
    def _exclusions(self, optimizer: Fused[Any, Any, Any]) -> list[bool]: ...
    def _conditions(self, optimizer: Fused[Any, Any, Any]) -> Conjunction:
        """That the same parameters have gradients, with the same state, and lanes are in step."""

    def step(self, optimizer: Fused[Any, Any, Any]) -> bool:
        """Take a step; or if this is no longer the layout, change nothing and return False."""

    @no_grad()
    def _move(self, optimizer: Fused[Any, Any, Any]) -> None: ...

def _is_in_doubt(optimizer: Fused[Any, Any, Any]) -> bool:
    """Whether it is for a GPU to decide if the present step is taken."""

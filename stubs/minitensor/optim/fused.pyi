# Made from the source by tools/make_stubs.py.
"""Running an update formula over a parameter and its state, in place and in one pass."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple
from typing_extensions import TypeVar
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.ops.updates import Update, with_names
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, ParamGroup
from minitensor.optim.saved import OptimizerState
from minitensor.optim.skipping import Doubts, Tally
from minitensor.scalar_math import Scalar
from minitensor.compiler.updates import EagerSteps

__all__ = ["Fused", "Move", "Update", "decayed", "one_pass", "shrunk", "sign", "with_names"]
REPLAYS_AFTER: int = ...
_Group_co = TypeVar("_Group_co", bound=ParamGroup, default=ParamGroup, covariant=True)
_State_co = TypeVar(
    "_State_co", bound=Mapping[str, object], default=Mapping[str, object], covariant=True
)
_New = TypeVar("_New", bound=NewGroup, default=NewGroup)
_Method = TypeVar("_Method", bound=Callable[..., None])

class Move(NamedTuple):
    """The arguments of `Fused.move`."""

    param: Tensor
    grad: Tensor
    state: Any
    group: Options
    rates: Tensor

def one_pass(move: _Method) -> _Method:
    """Mark a `move` that only runs one Update. A GPU then moves all parameters in one launch."""

class Fused(BuiltIn[_Group_co, _State_co, _New], Generic[_Group_co, _State_co, _New]):
    """An optimizer whose update is in two halves: numbers in Python, and then ops on tensors."""

    _numbers: ClassVar[operator.itemgetter[Any]] = ...
    _last: tuple[Any, ...] = ...
    _later: list[Move] | None = ...
    _doubts: Doubts | None = ...
    _tally: Tally | None = ...
    _steps_begun: int = ...
    _eager: EagerSteps | None = ...

    def rates(self, state: Any, group: Options) -> tuple[float, ...]:
        """A NamedTuple of a step's numbers, from the options and `_numbers`. It changes nothing."""

    def move(self, param: Tensor, grad: Tensor, state: Any, group: Options, rates: Tensor) -> None:
        """Run the ops. The options' flags and counts, and which are 0, decide which ops."""

    def advance(self, state: Any, group: Options) -> None:
        """Bring the state's plain numbers, other than `step`, up to date after a move."""

    def move_together(self, moves: Sequence[Move]) -> None:
        """Make the moves of many parameters on a GPU, in as few launches as may be."""

    def update(self, param: Tensor, grad: Tensor, state: Any, group: Options) -> None: ...
    def _move(
        self, param: Tensor, grad: Tensor, state: Any, group: Options, rates: Tensor
    ) -> None: ...
    def _step_one(
        self, p: Tensor, state: Any, options: Any, update: Callable[..., None]
    ) -> None: ...
    def _joins_its_master(self, p: Tensor) -> bool:
        """Whether a half-precision parameter can be moved in the one pass over its master."""

    def _replays(self) -> bool: ...
    def _step_all(self, work: list[Any]) -> None: ...
    @no_grad()
    def _moving_together(self, step: Callable[..., None], *arguments: Any) -> None: ...
    def _step_if(self, finite: Tensor) -> bool:
        """Step if a flag on a GPU is true, with no wait for it. If it cannot, return False."""

    def _tally_for(self, params: Sequence[Tensor]) -> Tally | None:
        """None if the step is counted among the doubts, or could not be taken back."""

    def _settle(self) -> None:
        """Make the counts true, unless this is in a step that allows for their doubts."""

    @property
    def state(self) -> Mapping[Tensor, _State_co]:
        """Each parameter's state. It is an empty dict until the parameter's first step."""

    def state_dict(self) -> OptimizerState:
        """A copy of the options and of each parameter's state."""

    def load_state_dict(self, state_dict: OptimizerState) -> None:
        """Take a copy of what `state_dict` returned, here or in PyTorch.

        If any of it does not fit, nothing changes.
        """

def sign(group: Options) -> float:
    """What the gradient is multiplied by."""

def decayed(g: Scalar, decay: Scalar, p: Scalar) -> Scalar:
    """g + decay * p; but with no decay just g, even if the parameter is infinite."""

def shrunk(p: Scalar, share: Scalar, step: Scalar) -> Scalar:
    """(1 - share) * p - step. The share joins the step, since 1 - 1e-8 is 1 in float32."""

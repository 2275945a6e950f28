"""Running an update formula over a parameter and its state, in place and in one pass."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple

from typing_extensions import TypeVar

import minitensor as mt
from minitensor.core.devices import CPU
from minitensor.core.dtypes import HALF, float32
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.ops.updates import (
    Mastered,
    Update,
    Write,
    gathered,
    packed,
    with_names,
    write_together,
)
from minitensor.optim.optimizer import BuiltIn, Optimizer
from minitensor.optim.options import NewGroup, Options, ParamGroup
from minitensor.optim.saved import OptimizerState
from minitensor.optim.skipping import MOST_IN_DOUBT, Doubts, Tally
from minitensor.scalar_math import Scalar

if TYPE_CHECKING:
    from minitensor.compiler.updates import EagerSteps

__all__ = ["Fused", "Move", "Update", "decayed", "one_pass", "shrunk", "sign", "with_names"]

# Recording a step costs as much as dozens of them, which an optimizer may not live to take.
REPLAYS_AFTER: int = 16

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
    vars(move)["_is_one_pass"] = True
    return move


class Fused(BuiltIn[_Group_co, _State_co, _New], Generic[_Group_co, _State_co, _New]):
    """An optimizer whose update is in two halves: numbers in Python, and then ops on tensors."""

    # The plain numbers in a parameter's state on which its rates depend.
    _numbers: ClassVar[operator.itemgetter[Any]] = operator.itemgetter("step")
    _last: tuple[Any, ...] = (None,)  # a group, those numbers, a dtype, and their packed rates
    _later: list[Move] | None = None  # during a step on a GPU, the moves that are yet to be made
    _doubts: Doubts | None = None
    _tally: Tally | None = None
    _steps_begun: int = 0  # up to REPLAYS_AFTER
    _eager: EagerSteps | None = None

    def rates(self, state: Any, group: Options) -> tuple[float, ...]:
        """A NamedTuple of a step's numbers, from the options and `_numbers`. It changes nothing."""
        raise NotImplementedError

    def move(self, param: Tensor, grad: Tensor, state: Any, group: Options, rates: Tensor) -> None:
        """Run the ops. The options' flags and counts, and which are 0, decide which ops."""
        raise NotImplementedError

    def advance(self, state: Any, group: Options) -> None:
        """Bring the state's plain numbers, other than `step`, up to date after a move."""

    def move_together(self, moves: Sequence[Move]) -> None:
        """Make the moves of many parameters on a GPU, in as few launches as may be."""
        writes: list[Write] = []
        token = gathered.set(writes if hasattr(self.move, "_is_one_pass") else None)
        try:
            for param, grad, state, group, rates in moves:
                is_half = param.dtype in HALF
                self.move(state["master"] if is_half else param, grad, state, group, rates)
                if is_half:
                    update, count, operands = writes.pop()
                    assert isinstance(update, Update)
                    writes.append((Mastered(update, param.dtype), 1 + count, (param, *operands)))
        finally:
            gathered.reset(token)
        write_together(writes)

    def update(self, param: Tensor, grad: Tensor, state: Any, group: Options) -> None:
        last, numbers, dtype = self._last, self._numbers(state), param._spec.dtype
        dtype = float32 if dtype in HALF else dtype
        if self._doubts is not None and self._doubts.finite is not None:
            rates = self._doubts.shared_rates(self.rates, state, group, dtype)
        else:
            # A group's parameters mostly share their rates.
            if last[0] is not group or last[1] != numbers or last[2] is not dtype:
                last = self._last = group, numbers, dtype, packed(self.rates(state, group), dtype)
            rates = last[3]
        self._move(param, grad, state, group, rates)
        self.advance(state, group)

    def _move(self, param: Tensor, grad: Tensor, state: Any, group: Options, rates: Tensor) -> None:
        if self._later is None or param is state.get("master"):  # which is copied back at once
            self.move(param, grad, state, group, rates)
        else:
            self._later.append(Move(param, grad, state, group, rates))

    def _step_one(self, p: Tensor, state: Any, options: Any, update: Callable[..., None]) -> None:
        if self._later is not None and p._spec.dtype in HALF and self._joins_its_master(p):
            update(p, p._grad, state, options)
        else:
            Optimizer._step_one(self, p, state, options, update)

    def _joins_its_master(self, p: Tensor) -> bool:
        """Whether a half-precision parameter can be moved in the one pass over its master."""
        grad: Any = p._grad
        is_apart = grad._version is None or grad._version is not p._version
        is_one_pass = hasattr(self.move, "_is_one_pass")
        is_one_pass &= type(self).move_together is Fused.move_together
        return p.device is not CPU and is_apart and is_one_pass

    def _replays(self) -> bool:
        if self._tally or self._doubts:
            self._settle()  # every step begins here, before it reads any state
        if self._eager is None:
            if self._steps_begun < REPLAYS_AFTER:
                self._steps_begun += 1
                return False
            self._eager = mt.compiler.function.eager_steps()
        return self._eager.take(self)

    def _step_all(self, work: list[Any]) -> None:
        if not work or work[0][0]._spec.device is CPU or type(self).update is not Fused.update:
            super()._step_all(work)
            return
        tally = self._tally_for(params := [x[0] for x in work])
        self._moving_together(super()._step_all, work)
        if tally is not None:
            tally.count()
            tally.note(params)

    @no_grad()
    def _moving_together(self, step: Callable[..., None], *arguments: Any) -> None:
        moves = self._later = list[Move]()
        try:
            step(*arguments)
        finally:
            self._later = None
        self.move_together(moves)

    # Steps that a GPU may skip

    def _step_if(self, finite: Tensor) -> bool:
        """Step if a flag on a GPU is true, with no wait for it. If it cannot, return False."""
        kind = type(self)
        params = [p for x in self._groups for p in x["params"] if p._grad is not None]
        is_plain = (kind.step, kind.update, kind.advance) == _PLAIN and "step" not in vars(self)
        if not (is_plain and kind.move.__module__.startswith("minitensor.optim.")):
            return False
        if finite.device is CPU or {p._spec.device for p in params} != {finite.device}:
            return False
        doubts = self._doubts
        is_same = doubts is not None and [*map(id, doubts.params)] == [*map(id, params)]
        if doubts is None or not is_same or doubts.taken.device is not finite.device:
            self._settle()
            doubts = self._doubts = Doubts(params)
        elif doubts.steps == MOST_IN_DOUBT:
            self._settle()
        doubts.step(self, finite)
        return True

    def _tally_for(self, params: Sequence[Tensor]) -> Tally | None:
        """None if the step is counted among the doubts, or could not be taken back."""
        device, *others = {p._spec.device for p in params} or {CPU}
        is_in_doubt = self._doubts is not None and self._doubts.finite is not None
        if device is CPU or others or is_in_doubt or type(self).advance is not Fused.advance:
            return None
        if self._tally is None or self._tally.taken.device is not device:
            self._tally = Tally(device)
        return self._tally

    def _settle(self) -> None:
        """Make the counts true, unless this is in a step that allows for their doubts."""
        if self._tally is not None:
            self._tally.settle(self._state)
        if self._doubts is not None and self._doubts.finite is None:
            self._doubts.settle(self._state)

    @property
    def state(self) -> Mapping[Tensor, _State_co]:
        """Each parameter's state. It is an empty dict until the parameter's first step."""
        self._settle()
        return super().state

    def state_dict(self) -> OptimizerState:
        """A copy of the options and of each parameter's state."""
        self._settle()
        return super().state_dict()

    def load_state_dict(self, state_dict: OptimizerState) -> None:
        """Take a copy of what `state_dict` returned, here or in PyTorch.

        If any of it does not fit, nothing changes.
        """
        self._settle()
        super().load_state_dict(state_dict)
        self._eager = None  # which holds the old state
        if self._tally is not None:
            self._tally.latest.clear()


_PLAIN = Optimizer.step, Fused.update, Fused.advance


def sign(group: Options) -> float:
    """What the gradient is multiplied by."""
    return -1 if group["maximize"] else 1


def decayed(g: Scalar, decay: Scalar, p: Scalar) -> Scalar:
    """g + decay * p; but with no decay just g, even if the parameter is infinite."""
    return g + decay * p if decay else g


def shrunk(p: Scalar, share: Scalar, step: Scalar) -> Scalar:
    """(1 - share) * p - step. The share joins the step, since 1 - 1e-8 is 1 in float32."""
    return p - (step + share * p if abs(p) < math.inf else step)

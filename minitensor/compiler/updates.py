"""An optimizer's step as one native run, with no Python for each parameter.

Python still counts the steps and works out each group's rates, which the kernels take as operands.
The step has guards of its own, so loading a state or changing an option records only it again.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

from minitensor.compiler.obstacles import Place
from minitensor.compiler.python.conjunction import Conjunction
from minitensor.compiler.python.guards import Guards, Label
from minitensor.compiler.python.purity import is_our_code
from minitensor.compiler.replay import Replay, Routine
from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import no_grad
from minitensor.core.graph import version_of
from minitensor.core.quiet import quiet
from minitensor.core.tensor import Tensor
from minitensor.core.watching import observer
from minitensor.machinery.cuda import runtime
from minitensor.ops.updates import packed
from minitensor.optim.fused import Fused
from minitensor.optim.grad_scaler import GradScaler
from minitensor.optim.optimizer import Optimizer, working_dtype
from minitensor.optim.skipping import Runner, runner

_GRAD = operator.attrgetter("_grad")
_LABEL = Label("the optimizer", Place("", 0))


def quickened(function: Callable[..., Any], call: Callable[[], Any], owner: Any) -> Any:
    """What a replay should call in place of a `repeated` method of some owner."""
    is_step = function is vars(Optimizer.step)["__wrapped__"] and isinstance(owner, Fused)
    kind = type(owner)
    if is_step and kind.update is Fused.update and is_our_code(kind.move.__code__):
        return NativeStep(owner, call)
    if isinstance(owner, GradScaler):
        return NativeScaler(call)
    return functools.partial(_after_the_backlog, call) if isinstance(owner, Optimizer) else call


def _after_the_backlog(call: Callable[[], Any]) -> Any:
    """A user's step may get at a GPU's memory through another library."""
    runtime.submit()
    return call()


class NativeScaler(Runner):
    """A scaler's method, whose step and whose ops on a GPU are replayed, and so join the graph."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._call, self._turn = call, 0
        self._routines: dict[int, tuple[object, Routine]] = {}  # by their turn in the call
        self._steps: dict[Optimizer, Callable[[], object]] = {}

    def __call__(self) -> None:
        self._turn, token = 0, runner.set(self if observer.get() is None else Runner())
        try:
            self._call()
        finally:
            runner.reset(token)

    def ops(self, function: Callable[..., Any], *tensors: Tensor) -> Any:
        self._turn += 1
        key = function, [x._spec for x in tensors]
        known, routine = self._routines.get(self._turn, (None, None))
        if routine is not None and known == key:
            return function(*tensors) if routine.replay is None else routine([*tensors])
        routine = Routine(lambda: function(*tensors), tensors)
        self._routines[self._turn] = key, routine
        result, routine.first_result = routine.first_result, None
        return result

    def step(self, optimizer: Optimizer) -> None:
        if type(optimizer).step is not Optimizer.step or "step" in vars(optimizer):
            _after_the_backlog(optimizer.step)
            return
        if optimizer not in self._steps:
            plain = vars(Optimizer.step)["__wrapped__"]
            self._steps[optimizer] = quickened(plain, optimizer.step, optimizer)
        self._steps[optimizer]()


class NativeStep:
    _optimizer: Fused[Any, Any, Any]
    _in_python: Callable[[], object]
    _layout: _Layout | None
    _misses: int  # in a row

    def __init__(self, optimizer: Fused[Any, Any, Any], in_python: Callable[[], object]) -> None:
        self._optimizer, self._in_python, self._layout, self._misses = optimizer, in_python, None, 0

    def __call__(self) -> None:
        if observer.get() is None:
            if self._layout is not None and self._layout.step():
                self._misses = 0
                return
            self._misses += 1
            if self._misses.bit_count() == 1:  # ever more seldom, if it never fits twice
                self._layout = _Layout(self._optimizer)
                if self._layout.step():
                    return
        self._in_python()


class _Lane:
    """Parameters that have the same rates, since they have the same options and counts."""

    group: int
    is_excluded: bool  # from weight decay
    dtype: DType  # of the rates
    states: list[Any]
    options: Any
    rates: Any  # from the first step on, a tensor that is written anew, or replaced, for each

    def __init__(self, group: int, is_excluded: bool, dtype: DType) -> None:
        self.dtype = working_dtype(dtype)
        self.group, self.is_excluded, self.states, self.rates = group, is_excluded, [], None


class _Layout:
    """Which parameters a step moves, and with what."""

    _optimizer: Fused[Any, Any, Any]
    _guards: Guards
    _moved: list[Tensor]
    _idle: list[Tensor]  # with no gradient
    _is_alike: Callable[[], bool]
    _options: list[Any]  # of each group, in the present step
    _exclude: object
    _excluded: list[bool]
    _switches: list[list[object]]
    _lanes: list[_Lane]
    _members: list[tuple[Tensor, Any, _Lane]]  # each parameter that moves, with its state
    _replay: Replay | None
    _is_usable: bool
    _is_in_doubt: bool

    def __init__(self, optimizer: Fused[Any, Any, Any]) -> None:
        self._optimizer, self._guards, self._replay = optimizer, Guards(), None
        self._is_in_doubt = _is_in_doubt(optimizer)
        groups, guards = optimizer._groups, self._guards
        params = [p for group in groups for p in group["params"]]
        self._moved = [p for p in params if p._grad is not None]
        self._idle = [p for p in params if p._grad is None]
        grads = [*map(_GRAD, self._moved)]
        self._exclude, self._excluded = optimizer._exclude, self._exclusions()
        self._options = [None] * len(groups)
        self._switches = [optimizer._read(group)[1] for group in groups]
        # It is for the step in Python to warn of a tensor that is stuck.
        self._is_usable = len(set(grads)) == len(grads)
        self._is_usable &= not any(map(optimizer._is_stuck, self._idle))
        excluded = set(itertools.compress(self._moved, self._excluded))
        lanes: dict[object, _Lane] = {}
        self._members = []
        guards.items(groups, groups, _LABEL)
        for number, group in enumerate(groups):
            guards.entry(group, "params", _LABEL)
            guards.items(group["params"], group["params"], _LABEL)
            for p in group["params"]:
                guards.tensor(p, _LABEL)
                if p._grad is not None and (state := self._state_of(p, number)):
                    key = number, p in excluded, p.dtype, optimizer._numbers(state)
                    lane = lanes.setdefault(key, _Lane(number, p in excluded, p.dtype))
                    lane.states.append(state)
                    self._members.append((p, state, lane))
        self._lanes = list(lanes.values())
        self._is_usable &= len(self._members) == len(self._moved)
        self._is_alike = self._gradients_and_counts().function()

    def _state_of(self, p: Tensor, group: int) -> Any:
        """A parameter's state, which is guarded from now on; or None if it has yet to be made."""
        optimizer = self._optimizer
        state = optimizer._state.get(p)
        if not state or optimizer._made_for.get(p) != (p._spec, self._switches[group]):
            return None
        self._guards.entry(optimizer._state, p, _LABEL)
        for name, value in state.items():
            if isinstance(value, Tensor):
                self._guards.entry(state, name, _LABEL)
        return state if p._data.flags.writeable else None

    def _exclusions(self) -> list[bool]:
        exclude = self._optimizer._exclude
        return [] if exclude is None else [*map(bool, map(exclude, self._moved))]

    def _gradients_and_counts(self) -> Conjunction:
        """That the same parameters have gradients, and that each lane is still in step."""
        all_of = Conjunction()
        for p in self._idle:
            all_of.add("{}._grad is None", p)
        for p, state, lane in self._members:
            all_of.add("{}._grad._spec is {}", p, _GRAD(p)._spec)
            all_of.add("{}._grad._version is not {}", p, version_of(p))
            if state is not lane.states[0]:
                all_of.add("{0}({1}) == {0}({2})", self._optimizer._numbers, state, lane.states[0])
        return all_of

    def step(self) -> bool:
        """Take a step; or if this is no longer the layout, change nothing and return False."""
        optimizer = self._optimizer
        if not (self._is_usable and self._guards.hold() and self._is_alike()):
            return False
        if self._is_in_doubt is not _is_in_doubt(optimizer):
            return False
        if optimizer._exclude is not self._exclude or (
            self._exclude is not None and self._exclusions() != self._excluded
        ):
            return False
        for number, group in enumerate(optimizer._groups):
            self._options[number], switches = optimizer._read(group)
            if switches != self._switches[number]:
                return False
        optimizer._settle()
        doubts, given = optimizer._doubts, [*map(_GRAD, self._moved)]
        for lane in self._lanes:
            for state in lane.states:
                state["step"] += 1
            lane.options = self._options[lane.group]
            if lane.is_excluded:
                lane.options = {**lane.options, "weight_decay": 0.0}
            if doubts is not None and self._is_in_doubt:
                lane.rates = doubts.rates(optimizer.rates, state, lane.options, lane.dtype)
                given.append(lane.rates)
            elif lane.rates is None:
                lane.rates = packed(optimizer.rates(state, lane.options), lane.dtype).clone()
            else:
                rates = [*optimizer.rates(state, lane.options)]  # quicker as a list
                quiet().run(lane.rates._data.__setitem__, ..., rates)
        if self._replay is None:
            self._replay = Routine(self._move, given).replay
            self._is_usable = self._replay is not None
        else:
            self._replay.run(given, None)
        for lane in self._lanes if self._is_in_doubt else ():
            lane.rates = None  # so that the next can have its memory
        if type(optimizer).advance is not Fused.advance:
            for _, state, lane in self._members:
                optimizer.advance(state, lane.options)
        return True

    @no_grad()
    def _move(self) -> None:
        optimizer = self._optimizer

        def each() -> None:
            for p, state, lane in self._members:
                update = functools.partial(optimizer._move, rates=lane.rates)
                optimizer._step_one(p, state, lane.options, update)

        if self._moved and self._moved[0].device is not CPU:
            optimizer._moving_together(each)
        else:
            each()


def _is_in_doubt(optimizer: Fused[Any, Any, Any]) -> bool:
    """Whether it is for a GPU to decide if the present step is taken."""
    return optimizer._doubts is not None and optimizer._doubts.finite is not None

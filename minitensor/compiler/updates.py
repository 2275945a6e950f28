"""An optimizer's step as one native run, with no Python for each parameter.

Python still counts the steps and works out each group's rates, which the kernels take as operands.
The step has guards of its own, so loading a state or changing an option records only it again.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from minitensor.compiler.obstacles import Place
from minitensor.compiler.python.guards import Guards, Label
from minitensor.compiler.replay import Routine
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.core.watching import observer
from minitensor.optim.fused import Fused, packed
from minitensor.optim.optimizer import Optimizer, working_dtype

_GRAD = operator.attrgetter("_grad")
_LABEL = Label("the optimizer", Place("", 0))


def quickened(function: Callable[..., Any], call: Callable[[], Any], owner: Any) -> Any:
    """What a replay should call in place of a `repeated` method of some owner."""
    is_step = function is vars(Optimizer.step)["__wrapped__"] and isinstance(owner, Fused)
    return NativeStep(owner, call) if is_step and type(owner).update is Fused.update else call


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


class _Lane(NamedTuple):
    """What some parameters have in common, that makes their rates the same."""

    group: int
    is_excluded: bool  # from weight decay
    dtype: DType
    numbers: object  # as they were at first; they move on together


class _Layout:
    """Which parameters a step moves, and with what."""

    _optimizer: Fused[Any, Any, Any]
    _guards: Guards
    _params: list[Tensor]
    _grad_specs: list[object]
    _moved: list[Tensor]
    _excluded: list[bool]
    _switches: list[list[object]]
    _lanes: dict[_Lane, list[Any]]  # the states of each
    _members: list[tuple[Tensor, Any, int]]  # a parameter, its state, and its lane's number
    _routine: Routine | None
    _is_usable: bool

    def __init__(self, optimizer: Fused[Any, Any, Any]) -> None:
        self._optimizer, self._guards, self._routine = optimizer, Guards(), None
        groups, guards = optimizer._groups, self._guards
        self._params = [p for group in groups for p in group["params"]]
        self._grad_specs = [None if p._grad is None else p._grad._spec for p in self._params]
        self._moved = [p for p in self._params if p._grad is not None]
        self._switches = [optimizer._read(group)[1] for group in groups]
        self._excluded, self._lanes, self._members = self._exclusions(), {}, []
        self._is_usable = len({p._grad for p in self._moved}) == len(self._moved)
        excluded = set(itertools.compress(self._moved, self._excluded))
        guards.items(groups, groups, _LABEL)
        for number, group in enumerate(groups):
            guards.entry(group, "params", _LABEL)
            guards.items(group["params"], group["params"], _LABEL)
            for p in group["params"]:
                guards.tensor(p, _LABEL)
                if p._grad is not None:
                    self._add(p, number, p in excluded)
                elif optimizer._is_stuck(p):  # of which the step in Python warns
                    self._is_usable = False

    def _add(self, p: Tensor, group: int, is_excluded: bool) -> None:
        optimizer = self._optimizer
        state: Any = optimizer._state.get(p)
        is_ready = state and optimizer._made_for.get(p) == (p._spec, self._switches[group])
        if not is_ready or not p._data.flags.writeable:
            self._is_usable = False
            return
        self._guards.entry(optimizer._state, p, _LABEL)
        for name, value in state.items():
            if isinstance(value, Tensor):
                self._guards.entry(state, name, _LABEL)
        lane = _Lane(group, is_excluded, working_dtype(p.dtype), optimizer._numbers(state))
        self._lanes.setdefault(lane, []).append(state)
        self._members.append((p, state, list(self._lanes).index(lane)))

    def _exclusions(self) -> list[bool]:
        exclude = self._optimizer._exclude
        return [] if exclude is None else [bool(exclude(p)) for p in self._moved]

    def step(self) -> bool:
        """Take a step; or if this is no longer the layout, change nothing and return False."""
        optimizer = self._optimizer
        specs = [None if x is None else x._spec for x in map(_GRAD, self._params)]
        if not (self._is_usable and specs == self._grad_specs and self._guards.hold()):
            return False
        read = [optimizer._read(group) for group in optimizer._groups]
        if [x for _, x in read] != self._switches or self._exclusions() != self._excluded:
            return False
        if any(len(set(map(optimizer._numbers, states))) > 1 for states in self._lanes.values()):
            return False
        inputs: list[Any] = [*map(_GRAD, self._moved)]
        options = []
        for lane, states in self._lanes.items():
            own = read[lane.group][0]
            options.append({**own, "weight_decay": 0.0} if lane.is_excluded else own)
            count = states[0]["step"] + 1
            inputs.append(
                packed(optimizer.rates({**states[0], "step": count}, options[-1]), lane.dtype)
            )
        for _, state, _ in self._members:
            state["step"] += 1
        if self._routine is None:
            self._record(inputs, options)
        else:
            self._routine(inputs)
        if type(optimizer).advance is not Fused.advance:
            for _, state, number in self._members:
                optimizer.advance(state, options[number])
        return True

    def _record(self, inputs: list[Tensor], options: list[Any]) -> None:
        optimizer, grads = self._optimizer, inputs[: len(self._moved)]
        rates = [x.clone() for x in inputs[len(grads) :]]  # lanes with equal ones share a tensor

        @no_grad()
        def move() -> None:
            for p, state, number in self._members:
                update = functools.partial(optimizer.move, rates=rates[number])
                optimizer._step_one(p, state, options[number], update)

        self._routine = Routine(move, [*grads, *rates])
        self._is_usable = self._routine.replay is not None

"""An optimizer's step as one native run, with no Python for each parameter.

Python still counts the steps and works out each group's rates, which the kernels take as operands.
The step has guards of its own, so loading a state or changing an option records only it again.
An eager step that keeps being the same is replayed in this way too.
"""

from __future__ import annotations

import array
import functools
import itertools
from collections.abc import Callable
from typing import Any

from minitensor.compiler.python.conjunction import Conjunction
from minitensor.compiler.python.purity import is_our_code
from minitensor.compiler.replay import Replay, Routine
from minitensor.compiler.settings import era
from minitensor.core import modes
from minitensor.core.devices import CPU
from minitensor.core.dtypes import WIDE_REAL, DType
from minitensor.core.grad_mode import no_grad
from minitensor.core.graph import version_of
from minitensor.core.loading import first_use
from minitensor.core.tensor import Tensor
from minitensor.core.watching import observer
from minitensor.machinery.cuda import runtime
from minitensor.ops.updates import packed
from minitensor.optim.fused import Fused
from minitensor.optim.grad_scaler import GradScaler
from minitensor.optim.optimizer import Optimizer, working_dtype
from minitensor.optim.skipping import Runner, Tally, runner

# The fewest eager steps from one layout to the next, so that those that never last cost little.
REST: int = 1024


def quickened(function: Callable[..., Any], call: Callable[[], Any], owner: Any) -> Any:
    """What a replay should call in place of a `repeated` method of some owner."""
    if function is vars(Optimizer.step)["__wrapped__"] and _is_ours(owner):
        return NativeStep(owner, call).take
    if isinstance(owner, GradScaler):
        return NativeScaler(call)
    return functools.partial(_after_the_backlog, call) if isinstance(owner, Optimizer) else call


def _is_ours(optimizer: Any) -> bool:
    """Whether it is known to run the same ops for as long as its layout holds."""
    return (
        isinstance(optimizer, Fused)
        and getattr(optimizer.update, "__func__", None) is Fused.update
        and is_our_code(type(optimizer).move.__code__)
    )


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

    def take(self) -> None:
        if observer.get() is None:
            if self._optimizer._tally or self._optimizer._doubts:
                self._optimizer._settle()
            if self._layout is not None and self._layout.step(self._optimizer):
                self._misses = 0
                return
            self._misses += 1
            if self._misses.bit_count() == 1:  # ever more seldom, if it never fits twice
                self._layout = _Layout(self._optimizer)
                if self._layout.step(self._optimizer):
                    return
        self._in_python()


class EagerSteps:
    """Those of one optimizer, where a replay runs the very kernels that Python would.

    The optimizer keeps this, and is passed to each call, so that there is no cycle to collect.
    """

    _layout: _Layout | None = None
    _rest: int = 0  # the steps until another layout may be made
    _era: int

    def take(self, optimizer: Fused[Any, Any, Any]) -> bool:
        """Replay a step; or change nothing and return False."""
        if observer.get() or (modes.active and modes.regions.get()):
            return False
        self._rest -= 1
        if self._layout is None and self._rest <= 0:
            self._rest = REST
            if _is_one_kernel_each(optimizer):
                self._layout, self._era = _Layout(optimizer), era()
        if self._layout is not None and self._era == era() and self._layout.step(optimizer):
            return True
        self._layout = None  # and with it any memory that the optimizer has let go of
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a copy of the optimizer makes its own


def _is_one_kernel_each(optimizer: Fused[Any, Any, Any]) -> bool:
    """Otherwise a replay might fuse ops, and round in another way than the steps before it."""
    params = [p for group in optimizer._groups for p in group["params"] if p._grad is not None]
    are_plain = all(p.device is CPU and p.dtype in WIDE_REAL for p in params)
    return are_plain and hasattr(optimizer.move, "_is_one_pass") and _is_ours(optimizer)


class _Lane:
    """Parameters that have the same rates, since they have the same options and counts."""

    group: int
    is_excluded: bool  # from weight decay
    dtype: DType  # of the rates
    states: list[Any]
    options: Any
    rates: Any  # from the first step on, a tensor that is written anew, or replaced, for each
    values: Any  # a memoryview of it, through which NumPy need not be asked to write

    def __init__(self, group: int, is_excluded: bool, dtype: DType) -> None:
        self.dtype, self.rates, self.values = working_dtype(dtype), None, None
        self.group, self.is_excluded, self.states = group, is_excluded, []


class _Layout:
    """Which parameters a step moves, and with what."""

    _moved: list[Tensor]
    _holds: Callable[[object], bool]  # of the optimizer
    _options: list[Any]  # of each group, in the present step
    _excluded: list[bool]
    _groups: list[tuple[int, Any, list[object]]]  # each with its number and its switches
    _lanes: list[_Lane]
    _members: list[tuple[Tensor, Any, _Lane]]  # each parameter that moves, with its state
    _replay: Replay | None
    _is_usable: bool
    _is_in_doubt: bool
    _advances: bool
    _tally: Tally | None

    def __init__(self, optimizer: Fused[Any, Any, Any]) -> None:
        self._replay, groups = None, optimizer._groups
        self._is_in_doubt = _is_in_doubt(optimizer)
        self._advances = type(optimizer).advance is not Fused.advance
        self._moved = [p for group in groups for p in group["params"] if p._grad is not None]
        self._tally = optimizer._tally_for(self._moved)
        self._excluded, self._options = self._exclusions(optimizer), [None] * len(groups)
        self._groups = [(i, group, optimizer._read(group)[1]) for i, group in enumerate(groups)]
        excluded = set(itertools.compress(self._moved, self._excluded))
        lanes: dict[object, _Lane] = {}
        self._members = []
        for number, group, switches in self._groups:
            for p in group["params"]:
                state = None if p._grad is None else optimizer._state.get(p)
                is_current = optimizer._made_for.get(p) == (p._spec, switches)
                if state and is_current and p._data.flags.writeable:
                    key = number, p in excluded, p.dtype, optimizer._numbers(state)
                    lane = lanes.setdefault(key, _Lane(number, p in excluded, p.dtype))
                    lane.states.append(state)
                    self._members.append((p, state, lane))
        self._lanes = list(lanes.values())
        grads = {p._grad for p in self._moved}
        written = [x for _, state, _ in self._members for x in state.values()]
        self._is_usable = len(grads) == len(self._members) == len(self._moved)
        self._is_usable &= set(map(id, grads)).isdisjoint(map(id, self._moved + written))
        self._holds = self._conditions(optimizer).function("optimizer")

    def _exclusions(self, optimizer: Fused[Any, Any, Any]) -> list[bool]:
        exclude = optimizer._exclude
        return [] if exclude is None else [*map(bool, map(exclude, self._moved))]

    def _conditions(self, optimizer: Fused[Any, Any, Any]) -> Conjunction:
        """That the same parameters have gradients, with the same state, and lanes are in step."""
        all_of = Conjunction()
        for name in ("_groups", "_state", "_exclude"):
            all_of.add(f"optimizer.{name} is {{}}", getattr(optimizer, name))
        all_of.add("optimizer.update.__func__ is {}", Fused.update)
        all_of.add_items(optimizer._groups, optimizer._groups)
        for group in optimizer._groups:
            all_of.add("{}['params'] is {}", group, group["params"])
            all_of.add_items(group["params"], group["params"])
            for p in group["params"]:
                if p._grad is None:  # it is for the step in Python to warn of one that is stuck
                    all_of.add("{0}._grad is None and not {1}({0})", p, optimizer._is_stuck)
        for p, state, _ in self._members:
            all_of.add(
                "{0}._data is {1} and {2}.get({0}) is {3}", p, p._data, optimizer._state, state
            )
            all_of.add("{}._grad._spec is {}", p, p._grad._spec)  # type: ignore[union-attr]
            all_of.add("{}._grad._version is not {}", p, version_of(p))
            for name, value in state.items():
                if isinstance(value, Tensor):
                    all_of.add(
                        "{0}[{1}] is {2} and {2}._data is {3}", state, name, value, value._data
                    )
        for lane in self._lanes:
            if len(lane.states) > 1:
                numbers = [f"{{0}}({{{i + 1}}})" for i in range(len(lane.states))]
                all_of.add(" == ".join(numbers), optimizer._numbers, *lane.states)
        return all_of

    def step(self, optimizer: Fused[Any, Any, Any]) -> bool:
        """Take a step; or if this is no longer the layout, change nothing and return False."""
        doubts = optimizer._doubts
        is_in_doubt = doubts is not None and _is_in_doubt(optimizer)
        if not (self._is_usable and self._holds(optimizer)) or self._is_in_doubt is not is_in_doubt:
            return False
        if self._excluded and self._exclusions(optimizer) != self._excluded:
            return False
        for number, group, known in self._groups:
            self._options[number], switches = optimizer._read(group)
            if switches is not known and switches != known:
                return False
        given: list[Any] = []
        for p in self._moved:
            given.append(p._grad)
        for lane in self._lanes:
            for state in lane.states:
                state["step"] += 1
            lane.options = options = self._options[lane.group]
            if lane.is_excluded:
                lane.options = options = {**options, "weight_decay": 0.0}
            if doubts is not None and is_in_doubt:
                lane.rates = doubts.rates(optimizer.rates, state, options, lane.dtype)
                given.append(lane.rates)
            elif lane.rates is None:
                lane.rates = packed(optimizer.rates(state, options), lane.dtype).clone()
                lane.values = memoryview(lane.rates._data)
            else:
                lane.values[:] = array.array(lane.values.format, optimizer.rates(state, options))
        if self._replay is None:
            with first_use():  # a Ctrl-C at the edge of the recording would leave it watching
                self._replay = Routine(lambda: self._move(optimizer), given).replay
            self._is_usable = self._replay is not None
            if self._replay is not None and self._moved:  # as the ops have just called themselves
                self._replay.writer = version_of(self._moved[0]).writer
        else:
            self._replay.run(given, None)
        if self._tally is not None:
            self._tally.note(self._moved)
        if is_in_doubt:
            for lane in self._lanes:
                lane.rates = None  # so that the next can have its memory
        if self._advances:
            for _, state, lane in self._members:
                optimizer.advance(state, lane.options)
        return True

    @no_grad()
    def _move(self, optimizer: Fused[Any, Any, Any]) -> None:
        def each() -> None:
            for p, state, lane in self._members:
                update = functools.partial(optimizer._move, rates=lane.rates)
                optimizer._step_one(p, state, lane.options, update)

        if self._moved and self._moved[0].device is not CPU:
            optimizer._moving_together(each)
        else:
            each()
        if self._tally is not None:
            self._tally.count()


def _is_in_doubt(optimizer: Fused[Any, Any, Any]) -> bool:
    """Whether it is for a GPU to decide if the present step is taken."""
    return optimizer._doubts is not None and optimizer._doubts.finite is not None

"""One recorded call: running it for the first time, and replaying it."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from minitensor.compiler.arguments import Arguments, Snapshot
from minitensor.compiler.call_trace import CallTrace, fits
from minitensor.compiler.history import History
from minitensor.compiler.obstacles import MOVE_IT, Obstacle
from minitensor.compiler.python.guards import Change, Guards
from minitensor.compiler.replay import Arenas, Replay
from minitensor.compiler.results import Results
from minitensor.compiler.steps import Callback, Grads
from minitensor.core import modes
from minitensor.core.device_array import may_overlap
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer

OVERLAPS: object = object()
_GRAD = operator.attrgetter("_grad")


class Recording:
    """What a call took for granted, and if it can be replayed, what it did."""

    guards: Guards
    obstacle: Obstacle | None
    lasting: Change | None  # a change that it made, and that a replay could not
    changes: list[Change]
    replay: Replay | None
    # The arguments that it also got at in another way, or whose `grad` it used. It is for those.
    _bound: list[tuple[int, object]]
    _outside: dict[int, object]  # by id, the other things that it got at; no argument may be one
    _grads: list[tuple[Tensor, Spec | None]]  # those that it reads before it sets them
    _accumulating: list[Tensor]  # the leaves whose old gradients are given after the arguments
    _cleared: list[Tensor]  # those whose old gradients are not needed
    _arrays: list[Any]  # NumPy's, that it reads
    _results: Results
    _history: History | None

    def __init__(self, trace: CallTrace, result: Any, arenas: Arenas) -> None:
        """Called while the trace is still watching."""
        reached, things = trace.reach.things, trace.arguments.things
        self.guards, self._arrays, self.replay = trace.reach.guards, trace.reach.arrays, None
        own = set(map(id, things))
        self._bound = [(i, x) for i, x in enumerate(things) if id(x) in reached]
        self._outside = {key: x for key, x in reached.items() if key not in own}
        self.changes, self._grads = [] if trace.obstacle else trace.changes(), []
        if not (trace.obstacle or trace.lasting):
            self._prepare(trace, result, arenas)
        self.obstacle, self.lasting = trace.obstacle, trace.lasting

    def _prepare(self, trace: CallTrace, result: Any, arenas: Arenas) -> None:
        grads, old = _final_grads(trace), trace.old_grads
        first = next((step.moment.grads for step in trace.steps if step.moment), grads)
        self._cleared = [x for x, _ in first if x not in old]
        self._accumulating = [x for x, buffer in old.items() if buffer is not None]
        self._grads = [(x, buffer.spec if buffer else None) for x, buffer in old.items()]
        _guard_shared_grads(trace)
        given = [*trace.arguments.things, *(trace.given[x] for x in old.values() if x)]
        self._results = Results(trace, result, given, trace.reach.things)
        history = History(trace, self._results.numbers, not self._results.has_views())
        self._results.numbers.clear()
        self._history = history or None
        if not trace.obstacle:
            self.replay = Replay(trace, self._results.buffers() + history.buffers(), grads, arenas)

    def fits(self, arguments: Arguments) -> bool:
        """Whether a call with the same key would do the same."""
        things = arguments.things if arguments.containers else arguments.tensors
        for x in things:
            if id(x) in self._outside:
                return False
        if not self.guards.hold():
            return False
        for number, x in self._bound:
            if things[number] is not x:
                return False
        for x, spec in self._grads:
            if (spec is not None) if x._grad is None else not fits(x._grad, spec):
                return False
            if spec is not None and id(x._grad) in map(id, things):
                return False
        return True

    def run(self, arguments: Arguments, watching: Observer | None) -> Any:
        """Replay, and return the result; or OVERLAPS, having done nothing."""
        replay, given = self.replay, arguments.tensors
        if self._accumulating:
            given = [*given, *map(_GRAD, self._accumulating)]
        assert replay is not None
        if replay.writes and (not replay.can_write(given) or self._writes_to_an_array(given)):
            return OVERLAPS
        for x in self._cleared:
            x._grad = None  # first, so that the new one can have its memory
        run = replay.run(given, watching)
        for change in self.changes:
            change.store(change.new)  # type: ignore[misc]
        if arguments.containers:
            given = [*arguments.things, *given[len(arguments.tensors) :]]
        things = self._results.things(replay.program, run, given)
        if self._history is not None:
            self._history.attach(replay.program, run, things)
        return self._results.tree(things)

    def _writes_to_an_array(self, given: list[Tensor]) -> bool:
        written = self.replay.written_arrays(given) if self.replay and self._arrays else []
        return any(may_overlap(a, b) for a in self._arrays for b in written)


def record(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    arguments: Arguments,
    arenas: Arenas,
) -> tuple[Any, Recording]:
    """Run a call eagerly, and record it."""
    trace = CallTrace(arguments, Snapshot(args, kwargs))
    with trace.watching(arguments.tensors):
        with modes.own_casts(), trace.following(function, args):
            result = function(*args, **kwargs)
        return result, Recording(trace, result, arenas)


def _final_grads(trace: CallTrace) -> Grads:
    """The leaves' gradients at the end. Each that Python sees must be a buffer of its own."""
    final, replaced = trace.grads(), set()
    moments = [x.moment.grads for x in trace.steps if isinstance(x, Callback) and x.moment]
    for x, grad in (pair for moment in [*moments, final] for pair in moment):
        old = trace.old_grads.get(x)
        if old is not None and grad == old.whole() and x not in replaced:
            continue
        replaced.add(x)
        if grad is None:
            continue
        if not grad.fills_its_buffer() or (x._grad is not None and x._grad.requires_grad):
            cure = "assign a clone(), and use autograd.grad for gradients with a history"
            trace.refuse("leaving a grad that shares memory or has a history", cure)
        else:
            grad.as_whole()
    return final


def _guard_shared_grads(trace: CallTrace) -> None:
    """An old gradient that the call also has under another name must stay that one."""
    versions = {x._version for x in trace.reach.things.values() if issubclass(type(x), Tensor)}
    for x, buffer in trace.old_grads.items():
        old = trace.given[buffer] if buffer else None
        if old is not None and old._version is not None and old._version in versions:
            if x._grad is not old:
                trace.refuse("replacing a grad that is also kept elsewhere", MOVE_IT)
            trace.reach.link(x, "grad", functools.partial(getattr, x, "_grad"))

"""Recording a user's function: its ops, and all else that it reads and does."""

from __future__ import annotations

import collections
import contextlib
import functools
import gc
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from minitensor.autograd import gradients
from minitensor.compiler.arguments import Arguments, Snapshot, is_input
from minitensor.compiler.obstacles import MOVE_IT, Place
from minitensor.compiler.python import bytecode
from minitensor.compiler.python.following import Follower, callers
from minitensor.compiler.python.guards import MISSING, Change, same
from minitensor.compiler.python.purity import is_value
from minitensor.compiler.python.reach import Reach, is_followed
from minitensor.compiler.settings import settings
from minitensor.compiler.steps import Buffer, Callback, Grads, Kind, Moment
from minitensor.compiler.trace import Trace
from minitensor.compiler.updates import quickened
from minitensor.core import graph, modes
from minitensor.core.devices import Device
from minitensor.core.grad_mode import enable_grad, is_grad_enabled, no_grad
from minitensor.core.graph import Node
from minitensor.core.plan import Plan
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer, Scope, is_live, observer, out_of_sight, scope
from minitensor.nn.module import Module
from minitensor.nn.stateless import functional_call

_MUTABLE = (list, dict, set, collections.deque, np.ndarray)


class CallTrace(Trace):
    arguments: Arguments
    reach: Reach
    start: int  # nodes of a lower order are from before the call
    leaves: dict[Tensor, None]  # from outside: those whose `grad` is read or set
    old_grads: dict[Tensor, Buffer | None]  # those that are read before they are set
    lasting: Change | None  # the first that a replay could not make
    _follower: Follower
    _snapshot: Snapshot
    _settings: tuple[Hashable, ...]
    _scope: Scope
    _stoppers: contextlib.ExitStack
    _live: dict[int, object]  # whose methods have been called
    _before_lending: list[Change]

    def __init__(self, arguments: Arguments, snapshot: Snapshot) -> None:
        super().__init__()
        self.arguments, self._snapshot, self.start = arguments, snapshot, graph.next_order()
        self.reach = Reach({id(x): x for x in arguments.tensors}, self.refuse, Place.here())
        self._follower = Follower(self.reach, self.refuse)
        self.leaves, self.old_grads, self._live, self._before_lending = {}, {}, {}, []
        self.lasting, self._settings, self._scope = None, settings(), scope.get()
        self._stoppers = contextlib.ExitStack()

    @contextlib.contextmanager
    def following(self, function: object, args: tuple[Any, ...]) -> Iterator[None]:
        """Follow the Python of a call, until it ends or meets an obstacle."""
        self._reach_roots(function, args)
        token = out_of_sight.set(self._follower.paused)
        try:
            with self._stoppers:
                if not self.obstacle:
                    if gc.isenabled():  # or strangers' finalizers would run amid the call
                        self._stoppers.callback(gc.enable)
                        gc.disable()
                    self._stoppers.callback(self._follower.stop)
                    self._follower.start()
                yield
        finally:
            out_of_sight.reset(token)
        if settings()[1:] != self._settings[1:]:
            self.refuse("leaving a mode switched, such as grad mode,", "use a `with` block")
        self._check_what_callbacks_change()

    def _reach_roots(self, function: object, args: tuple[Any, ...]) -> None:
        reach, flat = self.reach, self._snapshot.flat
        for x in (function, *flat.kinds):
            reach.expose(reach.add(x))
        for i, x in enumerate(flat.leaves):
            if issubclass(type(x), np.ndarray):
                self.refuse("a NumPy array as an argument", "convert it with mt.asarray")
            elif not is_input(x):
                reach.add(x)
                if not (i == 0 and args and x is args[0] and is_followed(function)):
                    reach.expose(x)
            elif x._node and (x._node.hooks is not None or (x._node.holder and not x.is_leaf)):
                reach.add(x)

    def refuse(self, what: str, cure: str, place: Place | None = None) -> None:
        super().refuse(what, cure, place or self.reach.place)
        self._stoppers.close()

    # What the call has done besides its ops

    def grads(self) -> Grads:
        return [(x, None if x._grad is None else self.window(x._grad)) for x in self.leaves]

    def changes(self) -> list[Change]:
        """What the call has assigned so far. Any change that a replay cannot make is `lasting`."""
        if what := self._snapshot.change():
            self.refuse(what, "return new values, and detach() what needs a history")
        changes = list(self.reach.guards.changes())
        for change in changes:
            if not (change.store and change.old is not MISSING and self.outlasts(change.new)):
                self.lasting = self.lasting or change
        return changes

    def outlasts(self, x: Any) -> bool:
        """Whether something will be the same thing in every replay."""
        is_tuple = type(x) is tuple
        return (
            is_value(x) or id(x) in self.reach.things or (is_tuple and all(map(self.outlasts, x)))
        )

    def moment(self, what: str) -> Moment:
        if self._follower.may_catch():
            self.refuse(
                f"{what}, which may raise, inside a `try` or your own `with`,",
                "put that block around the call of the compiled function",
            )
        changes = self._before_lending if _lendings() else self.changes()
        return Moment(self.grads(), changes, _below(scope.get(), self._scope))

    # What the dispatcher tells

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None:
        def run_aside() -> None:
            with self._follower.aside():
                run()

        try:
            super().run(plan, operands, results, run_aside)
        except Exception:
            self.refuse(f"catching an error of {plan.call.op.name}", MOVE_IT)
            raise

    def visit(self, node: Node | None) -> None:
        super().visit(node)
        if node is None:
            self.reach.guards.items(
                gradients.listeners, gradients.listeners, self.reach.label(self)
            )
        # Of two arguments with histories, one may be made from the other in a later call.
        tracked = [x for x in self.arguments.tensors if x.requires_grad]
        is_tangled = len(tracked) > 1 and not all(x.is_leaf for x in tracked)
        if is_tangled or (node is not None and node.order < self.start):
            self.refuse("a backward pass into a history from before the call", "detach() it")

    def consult(self, thing: Any) -> None:
        if isinstance(thing, Tensor):  # any other from outside has been reached
            if id(thing) in self.reach.arguments:
                self.reach.add(thing)
        elif isinstance(thing, Module):
            if _lendings() == 1:  # which is about to change it, and will change it back
                self._before_lending = self.changes()
        else:  # an optimizer's groups
            self._consult_groups(thing)

    def _consult_groups(self, groups: list[dict[str, Any]]) -> None:
        guards, label = self.reach.guards, self.reach.label(groups)._replace(name="param_groups")
        guards.items(groups, groups, label)
        for group in groups:
            guards.entry(group, "params", label)
            guards.items(group["params"], group["params"], label)
            for parameter in group["params"]:
                self.reach.add(parameter)

    def grad(self, x: Tensor, reads: bool) -> None:
        self.consult(x)
        if x in self.leaves or self.obstacle:
            return
        if id(x) not in self.reach.things:
            if x._node is not None and x._node.order < self.start:
                self.refuse("a backward pass into a tensor that is out of reach", "detach() it")
            return
        self.leaves[x], old = None, x._grad
        if not reads:
            return
        if old is None:
            self.old_grads[x] = None
        elif fits(old, old._spec) and self.known(old._data) is None:
            self.old_grads[x] = self.give(old)
        else:
            self.refuse(
                "a grad that is a view, or has a history or attributes,", "set it to None first"
            )

    def repeat(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Any, uses_tensors: bool
    ) -> Any:
        name, passed = function.__qualname__, [*args, *kwargs.values()]
        call: Callable[[], Any] = functools.partial(function, *args, **kwargs)
        if not all(is_value(x) or is_live(type(x)) for x in passed):
            self.refuse(f"{name} with a tensor, a closure or another object", MOVE_IT)
        self._live |= {id(x): x for x in passed if is_live(type(x))}
        before = self.moment(name) if uses_tensors and not self.obstacle else None
        token = observer.set(None if type(self.outer) is Observer else self.outer)
        try:
            with self._follower.aside():
                result = call()
            call = quickened(function, call, args[0])
            if uses_tensors and settings()[1:] != self._settings[1:]:
                grad_mode = enable_grad() if is_grad_enabled() else no_grad()
                call = grad_mode(modes.own_casts()(call))
        finally:
            observer.reset(token)
        if before is not None:
            assigned = [tuple(x.new for x in each) for each in (before.changes, self.changes())]
            if result is not None or before.grads != self.grads() or not same(*assigned):
                self.refuse(f"{name}, which returns or replaces what the function uses,", MOVE_IT)
        is_tensor = isinstance(result, Tensor)
        buffer = (
            self.register(result._data, Buffer(Kind.GIVEN, result._spec)) if is_tensor else None
        )
        self.steps.append(Callback(call, before, buffer))
        return result

    def _check_what_callbacks_change(self) -> None:
        """Guards are checked before a replay, so they cannot cover what its callbacks change."""
        theirs = _containers_in(list(self._live.values()))
        steps = [
            x for code in self._follower.unfollowed for x in bytecode.instructions(code).values()
        ]
        assigned = {x.argument for x in steps if x.kind in bytecode.STORES}
        named = {
            x for code in self._follower.unfollowed for x in (*code.co_names, *code.co_freevars)
        }
        for owner, key, value, label in self.reach.reads:
            is_steady = (
                value is MISSING or issubclass(type(value), Tensor | Device) or is_live(type(value))
            )
            is_shared = key in assigned or (key in named and issubclass(type(value), _MUTABLE))
            if is_shared or (owner in theirs and not is_steady):
                what = f"using {label.name}, which a step in the same call may change,"
                self.refuse(what, "pass it as a tensor, or take that step outside", label.place)


def fits(grad: Tensor, spec: Spec | None) -> bool:
    """Whether a replay can use a gradient from before the call as one of a spec."""
    is_bare = not (grad._tracked or grad.__dict__)
    return grad._spec is spec and is_bare and grad._data.flags.writeable


def _lendings() -> int:
    return sum(frame.f_code is functional_call.__code__ for frame in callers(sys._getframe()))


def _below(inner: Scope, outer: Scope) -> Scope:
    return None if inner is outer or inner is None else (inner[0], _below(inner[1], outer))


def _containers_in(waiting: list[Any]) -> set[int]:
    """The ids of the dicts and lists in which some live objects keep their state."""
    found: set[int] = set()
    for x in waiting:
        if issubclass(type(x), dict | list):
            if id(x) not in found:
                found.add(id(x))
                waiting += dict.values(x) if isinstance(x, dict) else x
        elif not is_value(x) and type(x) is not Tensor and is_live(type(x)):
            waiting.append(vars(x))
    return found

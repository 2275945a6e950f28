"""How `detect_anomaly` finds the op to blame.

Each op's results are checked as it runs. But a function such as `logsumexp`, or a gradient rule,
may make a NaN on purpose and mask it out again. So a bad value is at first only a suspect, and the
error is raised when the library hands one back: to the user's code, to a module's caller, or to
the backward walk. Python's profiling hook tells of those moments, and is set only while there is a
suspect.
"""

from __future__ import annotations

import collections
import itertools
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple

import minitensor as mt
from minitensor.autograd import function, walk
from minitensor.core.grad_mode import is_grad_enabled, no_grad
from minitensor.core.graph import LEAF, Node
from minitensor.core.op import View
from minitensor.core.plan import Plan
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import Scope, scope
from minitensor.debug import values
from minitensor.debug.anomaly import AnomalyError
from minitensor.debug.explain import explain
from minitensor.debug.findings import INFINITY, NAN, Finding, as_array, examine, kinds_in
from minitensor.debug.watcher import Watcher, layer_name, stack, unwatched
from minitensor.nn.module import Module, path_of

REMEMBERED: int = 100_000  # forward ops whose lines are kept for the backward pass
# These run a function on the user's behalf, and that function answers for its own result.
_CALLERS = Module.__call__.__code__, explain.__code__


class _Place(NamedTuple):
    filename: str
    line: int
    function: str

    def __str__(self) -> str:
        import linecache

        code = linecache.getline(self.filename, self.line).strip()
        where = f'File "{self.filename}", line {self.line}, in {self.function}'
        return f"{where}\n    {code}" if code else where


class _Suspect(NamedTuple):
    """The first bad value of one call into the library, or of one gradient rule."""

    kinds: set[str]  # of all the bad values made since
    found: Finding | None  # None for a Function's rule, which may make one with no op at all
    node: Node | None  # whose rule was running
    call: FrameType | None = None  # whose return decides; or else each share of a gradient does
    within: str = ""  # the public function that the op was part of
    place: _Place | None = None
    scope: Scope = None


def _in_library(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("minitensor.")


def _is_inner(frame: FrameType) -> bool:
    return _in_library(frame) and frame.f_code not in _CALLERS


def _in_walk(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_globals is vars(walk)


def _user_place(frames: Sequence[FrameType]) -> _Place | None:
    frame = next((x for x in frames if not _in_library(x)), None)
    return frame and _Place(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)


class Detector(Watcher):
    sees_replays = False  # a replay has no lines or layers to name

    infinities: bool
    suspect: _Suspect | None = None
    # For each forward op: an order that is just below its node's, its plan, and the user's line.
    places: collections.deque[tuple[int, Plan | None, _Place | None]]

    def __init__(self, infinities: bool) -> None:
        self.infinities, self.places = infinities, collections.deque(maxlen=REMEMBERED)

    def stop(self) -> None:
        self._acquit()
        super().stop()

    def turn_to(self, node: Node | None) -> None:
        self._acquit()
        super().turn_to(node)
        if node is not None and isinstance(node.op, function.Custom):
            self._watch(_Suspect({NAN, INFINITY} if self.infinities else {NAN}, None, node))

    def view(self, op: View, operand: Spec, result: Spec) -> None:
        self._remember(None)
        super().view(op, operand, result)

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None:
        self._remember(plan)
        targets = plan.call.in_place
        before = {index: as_array(operands[index]).copy() for index in targets}
        super().run(plan, operands, results, run)
        for result in map(wrap, results, plan.call.results):
            if not (kinds := kinds_in(result)):
                continue
            arrays = [before[i] if i in before else as_array(x) for i, x in enumerate(operands)]
            if found := examine(plan, arrays, values.on_host(result), self.infinities):
                self._accuse(found)
            accused = self.suspect and self.suspect.found and kinds & self.suspect.kinds
            if accused and (targets or not self._can_wait()):
                with unwatched(), no_grad():  # a call that fails changes nothing
                    for index, array in before.items():
                        wrap(operands[index]._data, plan.call.operands[index]).copy_(array)
                raise self._error(kinds)

    def _remember(self, plan: Plan | None) -> None:
        frames = stack()
        # The ops of a Function's `forward` stand for the line that applied it.
        applied = [i for i, x in enumerate(frames) if x.f_code is function._apply.__code__]
        if applied or is_grad_enabled():
            place = _user_place(frames[applied[-1] :] if applied else frames)
            self.places.append((Node(LEAF, None, ()).order, None if applied else plan, place))

    def _place_of(self, node: Node) -> _Place | None:
        if isinstance(node.op, View):  # which is announced after its node is made
            return next((x for order, _, x in self.places if order == node.order + 1), None)
        earlier = (x for x in reversed(self.places) if x[0] < node.order)
        _, plan, place = next(earlier, (0, None, None))
        return place if plan is node.plan else None

    def _accuse(self, found: Finding) -> None:
        if self.suspect and self.suspect.found:
            self.suspect.kinds.add(found.kind)
            return
        frames = stack()
        in_hook = any(x.f_code is walk._hooked.__code__ for x in frames)
        node = None if in_hook else self.node
        ours = list(itertools.takewhile(_is_inner, frames))
        call = None if node and any(map(_in_walk, ours)) else ours[-1]
        public = {*mt.__all__, *mt.nn.functional.__all__, *mt.linalg.__all__}
        names = [x.f_code.co_name for x in ours if x.f_code.co_name in public]
        within = names[-1] if names else ""
        self._watch(
            _Suspect({found.kind}, found, node, call, within, _user_place(frames), scope.get())
        )

    def _watch(self, suspect: _Suspect) -> None:
        self.suspect = suspect
        if sys.getprofile() is None:
            sys.setprofile(self._on_event)

    def _can_wait(self) -> bool:
        """False if another profiler has the hook."""
        return bool(sys.getprofile() == self._on_event)

    def _on_event(self, frame: FrameType, event: str, value: object) -> None:
        suspect = self.suspect
        if suspect is None:
            return
        if event == "call" and frame.f_code is walk.Pending.add.__code__:
            value, in_walk = frame.f_locals["grad"], True  # a share, on its way to a parent
        elif event == "return":
            in_walk = _in_walk(frame.f_back)
        else:
            return
        is_share = suspect.call is None and isinstance(value, Tensor) and in_walk
        if (is_share or frame is suspect.call) and (kinds := kinds_in(value) & suspect.kinds):
            raise self._error(kinds)
        if frame is suspect.call:
            self._acquit()

    def _acquit(self) -> None:
        self.suspect = None
        if self._can_wait():
            sys.setprofile(None)

    def _error(self, kinds: set[str]) -> AnomalyError:
        assert self.suspect is not None
        _, found, node, _, within, here, layer = self.suspect
        self._acquit()
        if node:
            op, place, layer = node.name, self._place_of(node), node.scope
            title = f"the gradient of {op}"
        else:
            assert found is not None
            op, place = found.plan.call.op.name, here
            title = op if within in ("", op) else f"{op}, within {within},"
        verb = "returned" if found is None else "made" if found.made else "was given"
        title += f" {verb} {found.kind if found else min(kinds)}"
        title += f" in layer {layer_name(layer)}" if layer else ""
        lines = [title, str(place or "its forward pass was not seen in this block")]
        if node and here:
            lines.append(f"the backward pass was at {here}")
        error = AnomalyError("\n  ".join(lines + (found.details() if found else [])))
        error.op, error.backward = op, node is not None
        error.layer = path_of(layer) if layer else None
        error.filename, error.line = place[:2] if place else (None, None)
        vars(error)["_in_layer"] = error.layer  # so that Module does not name it a second time
        return error

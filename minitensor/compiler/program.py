"""Steps made ready to replay.

Each run of compiled CPU kernels becomes one job of the thread pool, and each run of a GPU's kernels
one segment of a CUDA graph.

A replay has a list of arrays: those that it is given, the pinned and constant ones, new ones for
what the caller gets to see, and an arena on each device. A window is an offset into one of them.
"""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np

from minitensor.backends.cpu.elementwise import epilogue
from minitensor.compiler import arena
from minitensor.compiler.script import Script
from minitensor.compiler.steps import Buffer, Callback, Grads, Kind, Moment, Step, Steps, Window
from minitensor.core import dtypes, memory
from minitensor.core.device_array import window_at
from minitensor.core.devices import CPU, Device
from minitensor.core.errors import MinitensorError
from minitensor.core.graph import Version, version_of
from minitensor.core.loading import first_use
from minitensor.core.op import Op
from minitensor.core.plan import Plan
from minitensor.core.registry import nothing
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import Observer, Scope, scope
from minitensor.machinery.cpu import pool
from minitensor.machinery.cuda import runtime
from minitensor.nn.module import name_the_layer

if TYPE_CHECKING:
    from minitensor.compiler.segments import Launch

# The memory of one replay: its arrays, and the tensors that it has of whole ones so far.
Wholes: TypeAlias = list[Tensor | None]
Run: TypeAlias = tuple[list[Any], Wholes]
Action: TypeAlias = Callable[[list[Any], Wholes], object]

# Set while a program that uses a GPU runs, so that those of its callbacks join its graph.
_is_within: ContextVar[bool] = ContextVar("is_within", default=False)


class Together(Op):
    """How an op with an epilogue is reported."""

    first: str
    rest: str

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"fused({self.first}, {self.rest.removeprefix('fused(').removesuffix(')')})"


class Program:
    arena_sizes: list[tuple[Device, int]]
    _steps: Steps
    _final_grads: Grads
    _places: dict[Buffer, tuple[int, int]]  # which array, and where in it
    _temporaries: set[Buffer]
    _gather: Callable[[list[Tensor]], list[Any]]  # the arrays that are given, held, or new here
    _unmade: Wholes  # None for each array after the given ones
    _allocate_on_gpus: Callable[[], list[Any]] | None  # None if it uses none
    _workspaces: dict[int, Buffer]  # by the id of the step
    _actions: list[Action]

    def __init__(
        self, steps: Steps, given: Sequence[Buffer], exported: Sequence[Buffer], grads: Grads
    ) -> None:
        self._steps, self._final_grads, self._workspaces = steps, grads, {}
        uses = [self._buffers(step) for step in steps]
        seen = dict.fromkeys([*itertools.chain(*uses), *exported])
        fixed = [x for x in seen if x.kind is not Kind.MADE and x not in given]
        own = [x for x in dict.fromkeys(exported) if x.kind is Kind.MADE]
        here = [x for x in own if x.spec.device is CPU]
        there = [x for x in own if x.spec.device is not CPU]
        self._places = {x: (i, 0) for i, x in enumerate([*given, *fixed, *here, *there])}
        self._gather = _gatherer(len(given), fixed, here)
        self._unmade = [None] * (len(fixed) + len(own))
        self._allocate_on_gpus = None
        if any(x.spec.device is not CPU for x in seen):
            self._allocate_on_gpus = runtime.steady_allocator([x.spec for x in there])
        self._temporaries = seen.keys() - self._places.keys()
        self.arena_sizes, count = [], len(self._places)
        for index, device in enumerate({x.spec.device for x in self._temporaries}, count):
            temporary = [
                [x for x in used if x in self._temporaries and x.spec.device is device]
                for used in uses
            ]
            offsets, size = arena.places(temporary)
            self.arena_sizes.append((device, size))
            self._places |= {x: (index, offset) for x, offset in offsets.items()}
        self._actions = self._joined()

    def run(self, given: list[Tensor], arenas: Iterable[Any], watching: Observer | None) -> Run:
        arrays, tensors, token = self._gather(given), given + self._unmade, None
        if self._allocate_on_gpus is not None:
            arrays += self._allocate_on_gpus()
            token = None if _is_within.get() else _is_within.set(True)
        arrays += arenas
        try:
            for action in self._watched(watching) if watching else self._actions:
                action(arrays, tensors)
        finally:
            if token is not None:
                _is_within.reset(token)
                runtime.submit()
        return arrays, tensors

    def slot(self, buffer: Buffer) -> int:
        return self._places[buffer][0]

    def is_temporary(self, buffer: Buffer) -> bool:
        return buffer in self._temporaries

    def whole(self, run: Run, buffer: Buffer) -> Tensor:
        """The one tensor that is all of a buffer that is given or exported."""
        slot, (arrays, tensors) = self._places[buffer][0], run
        if (x := tensors[slot]) is None:
            x = tensors[slot] = wrap(arrays[slot], buffer.spec)
        return x

    def version(self, run: Run, buffer: Buffer) -> Version:
        return buffer.version or version_of(self.whole(run, buffer))

    def _buffers(self, step: Step | Callback) -> list[Buffer]:
        used = [x.buffer for x in (*step.reads(), *step.writes())]
        job = pool.job_of(Plan.native(step.call).run) if _is_on_host(step) else None
        if job is not None and job.workspace:
            self._workspaces[id(step)] = Buffer(Kind.MADE, dense((job.workspace,), dtypes.uint8))
            used.append(self._workspaces[id(step)])
        return used

    def place(self, x: Window) -> tuple[int, int]:
        array, offset = self._places[x.buffer]
        return array, offset + x.offset

    def array(self, arrays: list[Any], x: Window) -> Any:
        array, offset = self.place(x)
        if x.spec is x.buffer.spec and not x.offset and x.buffer not in self._temporaries:
            return arrays[array]
        if x.buffer.kind is Kind.MADE and x.spec.device is CPU and x.spec.size:
            return np.ndarray(
                x.spec.shape, x.spec.dtype._numpy, arrays[array], offset, x.spec.strides
            )
        return window_at(arrays[array], offset, x.spec)

    # Actions

    def _joined(self) -> list[Action]:
        actions: list[Action] = []
        waiting: list[Step] = []
        launches: list[Launch] = []  # these wait too, but never beside the others
        written: set[Buffer] = set()  # before those
        grads: Grads = []

        def flush(count: int | None = None) -> None:
            if waiting[:count]:
                actions.append(self._native(waiting[:count]))
                del waiting[:count]
            if launches and count is None:
                actions.append(_segments().Segment(launches.copy(), self, written))
                written.update(x.buffer for launch in launches for x in launch.step.results)
                launches.clear()

        for step in self._steps:
            if isinstance(step, Callback):
                if step.moment:
                    flush()
                    if step.moment.grads != grads:
                        actions.append(self._setter(step.moment.grads, grads))
                    grads = step.moment.grads
                else:  # it can go ahead of the kernels that wait, if those cannot fail
                    flush(max((i for i, x in enumerate(waiting, 1) if x.moment), default=0))
                actions.append(self._callback(step))
            elif not _is_on_host(step) and (launch := _segments().as_launch(step)):
                if waiting or (launches and launches[0].device is not launch.device):
                    flush()
                launches.append(launch)
            elif pool.job_of(run := Plan.native(step.call).run) is not None:
                if launches:
                    flush()
                waiting.append(step)
            elif run is not nothing:
                flush()
                written.update(x.buffer for x in step.results)
                actions.append(self._single(step))
        flush()
        if self._final_grads != grads:
            actions.append(self._setter(self._final_grads, grads))
        return actions

    def _watched(self, watching: Observer) -> list[Action]:
        """One action for each step, so that an observer sees them all."""

        def shown(step: Step, arrays: list[Any], tensors: Wholes) -> None:
            plan = Plan.native(step.call)
            action = self._single(step) if pool.job_of(plan.run) is None else self._native([step])
            operands, results = step.operands, step.results
            if step.epilogue:
                operands += tuple(x for x in step.epilogue.operands if x not in results)
                results += tuple(x for x in step.epilogue.results if x not in results)
                call = step.call._replace(
                    op=Together(step.call.op.name, step.epilogue.call.op.name)
                )
                plan = plan.standing_for(
                    call._replace(
                        operands=tuple(x.spec for x in operands),
                        results=tuple(x.spec for x in results),
                    )
                )
            given = [wrap(self.array(arrays, x), x.spec) for x in operands]
            watching.run(
                plan,
                given,
                [self.array(arrays, x) for x in results],
                lambda: action(arrays, tensors),
            )

        actions: list[Action] = []
        for step in self._steps:
            if isinstance(step, Step):
                actions.append(functools.partial(shown, step))
            else:
                grads = step.moment.grads if step.moment else []
                actions += [self._setter(grads, []), self._callback(step)]
        return [*actions, self._setter(self._final_grads, [])]

    def _single(self, step: Step) -> Action:
        """A kernel that is Python's to call: NumPy's, or a launch on a GPU."""
        run, windows = Plan.native(step.call).run, step.operands + step.results
        is_on_host, program = _is_on_host(step), weakref.proxy(self)  # as in `_native`

        def action(arrays: list[Any], tensors: Wholes) -> None:
            try:
                if not is_on_host:  # a user's kernel may get at the memory by any way
                    runtime.submit()
                run(*[program.array(arrays, x) for x in windows])
            except Exception as error:
                program._stop_at(step, arrays, error)
                raise

        return action

    def _native(self, steps: list[Step]) -> Action:
        phases: list[pool.Phase] = []
        owners: list[Step] = []
        work = 0
        for step in steps:
            job = pool.job_of(Plan.native(step.call).run)
            assert job is not None
            windows = [*step.operands, *step.results]
            windows += [self._workspaces[id(step)].whole()] if job.workspace else []
            phases += [
                phase._replace(places=list(map(self.place, windows))) for phase in job.phases
            ]
            if last := step.epilogue:
                more = [*last.operands, *(x for x in last.results if x not in last.operands)]
                described = epilogue(
                    last.call,
                    [x.spec for x in more],
                    tuple(map(more.index, last.results)),
                    len(windows),
                )
                phases[-1] = phases[-1]._replace(
                    places=list(map(self.place, windows + more)), epilogue=described
                )
            owners += [step] * len(job.phases)
            work += job.work
        run = pool.in_turn(phases, work)
        program = weakref.proxy(self)  # a cycle would keep the pinned arrays until it was collected

        def action(arrays: list[Any], tensors: Wholes) -> None:
            try:
                run(*arrays)
            except pool.KernelFault as fault:
                step = owners[fault.args[0]]
                error, explain = fault, step.call.op.fault
                if explain is not None:
                    error = explain(*[program.array(arrays, x) for x in step.operands])
                program._stop_at(step, arrays, error)
                raise error from None

        return action

    def _stop_at(self, step: Step, arrays: list[Any], error: Exception) -> None:
        """Leave all as the eager call would have, if this step had raised the error."""
        if step.moment is None:
            return
        for x, grad in step.moment.grads:
            if grad is None:
                x._grad = None
            elif grad.buffer.kind is Kind.MADE:
                x._grad = wrap(self.array(arrays, grad), grad.spec).clone()
        _make_changes(step.moment)
        if isinstance(error, MinitensorError | IndexError):
            name_the_layer(error, _within(step.moment.scope, scope.get()))

    def _callback(self, step: Callback) -> Action:
        function, slot = step.function, None if step.result is None else self.slot(step.result)

        def action(arrays: list[Any], tensors: Wholes) -> None:
            result = function()
            if slot is not None:
                arrays[slot] = result._data

        def amid_changes(arrays: list[Any], tensors: Wholes) -> None:
            _make_changes(moment)
            action(arrays, tensors)
            for change in moment.changes:  # those of later moments start from the call's beginning
                change.store(change.old)

        moment: Any = step.moment
        return amid_changes if moment and moment.changes else action

    def _setter(self, grads: Grads, before: Grads) -> Action:
        """Give the leaves the gradients that they have at this point."""
        known, script = dict(before), Script()
        for x, grad in grads:
            if x in known and known[x] == grad:
                continue
            if grad is None:
                script.add("{}._grad = None", x)
            elif grad.buffer.kind is Kind.MADE:
                slot = self.slot(grad.buffer)
                script.add(f"if (grad := tensors[{slot}]) is None:")
                script.add(f"    grad = tensors[{slot}] = {{}}({{}})", object.__new__, Tensor)
                script.add(f"    grad._data, grad._spec = arrays[{slot}], {{}}", grad.spec)
                script.add("    grad._version, grad._tracked = {}(), False", Version)
                script.add("    grad._node = grad._base = grad._grad = None")  # as in `wrap`
                script.add("{}._grad = grad", x)
        return script.function("set_grads", "arrays, tensors")


def _gatherer(
    given: int, fixed: list[Buffer], new: list[Buffer]
) -> Callable[[list[Tensor]], list[Any]]:
    script = Script()
    items = [f"given[{i}]._data" for i in range(given)]
    items += [script.spelt("{}", x.array) for x in fixed]
    items += [script.spelt("{}()", memory.allocator(x.spec)) for x in new]
    script.add(f"return [{', '.join(items)}]")
    return script.function("gather", "given")


def _is_on_host(step: Step | Callback) -> TypeGuard[Step]:
    windows = () if isinstance(step, Callback) else step.operands + step.results
    return bool(windows) and all(x.spec.device is CPU for x in windows)


@functools.cache
@first_use()
def _segments() -> Any:
    from minitensor.compiler import segments  # which the CPU has no need to load

    return segments


def _make_changes(moment: Moment) -> None:
    for change in moment.changes:
        assert change.store is not None
        change.store(change.new)


def _within(inner: Scope, outer: Scope) -> Scope:
    return outer if inner is None else (inner[0], _within(inner[1], outer))

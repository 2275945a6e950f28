"""Recorded steps that can run again on other tensors, with the checks that this needs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from minitensor.compiler import fusion
from minitensor.compiler.program import Program, Run
from minitensor.compiler.results import Results
from minitensor.compiler.script import Script
from minitensor.compiler.steps import Buffer, Callback, Grads, Kind, Step, Steps
from minitensor.compiler.trace import Trace
from minitensor.core import dtypes, memory
from minitensor.core.device_array import may_overlap
from minitensor.core.graph import Version, version_of
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer
from minitensor.ops.updates import Each

# Blocks of memory for temporaries: one set for each thread that has replayed at the same time.
# A set has a size and a block for each device, by its index.
Arenas: TypeAlias = list[dict[int | None, tuple[int, Any]]]


class Replay:
    writes: bool  # whether it writes to memory from outside
    writer: str  # what to call it, if that spoils a value that a gradient needs
    _steps: Steps
    _given: list[Buffer]
    _exported: list[Buffer]
    _grads: Grads
    _arenas: Arenas
    _written: list[int]  # the numbers of the given tensors that it writes to
    _pinned: dict[Version | None, list[Any]]
    _pinned_written: dict[Version | None, list[Any]]
    _numbers: dict[Buffer, int]  # of the given tensors
    _writes: list[Step]

    def __init__(
        self, trace: Trace, exported: Iterable[Buffer], grads: Grads, arenas: Arenas
    ) -> None:
        self._steps, self._given, self._grads = trace.steps, list(trace.given), grads
        self._arenas, self.writer = arenas, "a compiled function"
        seen = [x for step in trace.steps if isinstance(step, Callback) for x in step.reads()]
        self._exported = [*exported, *(x.buffer for x in (*seen, *(x for _, x in grads if x)))]
        numbers = {x: i for i, x in enumerate(self._given)}
        writes = [x for x in trace.steps if isinstance(x, Step) and x.call.in_place]
        written = {x.buffer for step in writes for x in step.results}
        self._written = [numbers[x] for x in written if x in numbers]
        used = {x.buffer for step in trace.steps for x in step.reads()}
        self._pinned, self._pinned_written = _by_version(used), _by_version(written)
        self.writes = any(x.kind is not Kind.MADE for x in written)
        self._numbers, self._writes = numbers, writes

    @functools.cached_property
    def program(self) -> Program:
        """Made when first needed, since it may compile kernels."""
        steps = fusion.simplified(self._steps, set(self._exported))
        return Program(steps, self._given, self._exported, self._grads)

    @functools.cached_property
    def _count_writes(self) -> Callable[[list[Tensor], str], None]:
        script = Script()
        versions = [script.spelt("{}", x) for x in self._pinned_written]
        versions += [script.spelt(f"{{}}(given[{i}])", version_of) for i in self._written]
        for version in versions:
            script.add(f"{version}.count += 1; {version}.writer = writer")
        return script.function("count_writes", "given, writer")

    @functools.cached_property
    def _apart(self) -> list[tuple[int, Buffer | int]]:
        """Each a given tensor, and what it must not overlap: an eager write would copy that."""
        pairs = {
            pair
            for step in self._writes
            if not isinstance(step.call.op, Each)  # whose operands would be very many pairs
            for target in step.results
            for other in step.operands
            if target.buffer is not other.buffer
            for pair in ((target.buffer, other.buffer), (other.buffer, target.buffer))
        }
        numbers = self._numbers
        return [
            (numbers[a], numbers.get(b, b))
            for a, b in pairs
            if a in numbers and (b.kind is Kind.PINNED or numbers.get(b, -1) > numbers[a])
        ]

    def can_write(self, given: list[Tensor]) -> bool:
        """Whether what it writes to can be written, and overlaps nothing else that it is given."""
        for number, other in self._apart:
            array = given[other]._data if isinstance(other, int) else other.array
            if may_overlap(given[number]._data, array):
                return False
        sharing: dict[Version | None, list[Tensor]] = {}
        for x in given if self._written else ():
            sharing.setdefault(x._version, []).append(x)
        for number in self._written:
            x = given[number]
            others = [y._data for y in sharing.get(version_of(x), ()) if y is not x]
            others += self._pinned.get(x._version, ())
            if not x._data.flags.writeable or any(may_overlap(x._data, y) for y in others):
                return False
        for x in given if self._pinned_written else ():
            for array in self._pinned_written.get(x._version, ()):
                if may_overlap(x._data, array):
                    return False
        return True

    def written_arrays(self, given: list[Tensor]) -> list[Any]:
        pinned = [x for arrays in self._pinned_written.values() for x in arrays]
        return [*pinned, *(given[number]._data for number in self._written)]

    def run(self, given: list[Tensor], watching: Observer | None) -> Run:
        program = self.program
        if self.writes:
            self._count_writes(given, self.writer)
        if not program.arena_sizes:
            return program.run(given, (), watching)
        try:
            arenas = self._arenas.pop()
        except IndexError:
            arenas = {}
        try:
            needed = []
            for device, size in program.arena_sizes:
                if (index := device.index) not in arenas or arenas[index][0] < size:
                    arenas.pop(index, None)
                    memory.release_idle()  # what the recording left, which replays do not use
                    arenas[index] = size, memory.aligned(dense((size,), dtypes.uint8).on(device))
                needed.append(arenas[index][1])
            return program.run(given, needed, watching)
        finally:
            self._arenas.append(arenas)


class Routine:
    """Some code of our own, which is known to depend on nothing but the specs of its inputs."""

    replay: Replay | None  # None if it cannot be replayed after all
    first_result: Any
    _results: Results

    def __init__(self, function: Callable[[], Any], inputs: Sequence[Tensor]) -> None:
        """Call it, and record that."""
        trace = Trace()
        with trace.watching(inputs):
            self.first_result = function()
            self._results = Results(trace, self.first_result, [*inputs], {})
        self._results.numbers.clear()
        self.replay = None if trace.obstacle else Replay(trace, self._results.buffers(), [], [])

    def __call__(self, inputs: list[Tensor]) -> Any:
        assert self.replay is not None
        run = self.replay.run(inputs, None)
        return self._results.tree(self._results.things(self.replay.program, run, inputs))


def _by_version(buffers: Iterable[Buffer]) -> dict[Version | None, list[Any]]:
    found: dict[Version | None, list[Any]] = {}
    for x in buffers:
        if x.kind is Kind.PINNED:
            found.setdefault(x.version, []).append(x.array)
    return found

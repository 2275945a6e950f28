"""From a kernel's signature to the function that the pool calls.

A CPU kernel's first parameter is the item of work to do, as in `softmax(row, x, out)`. If that is
annotated as a `range`, the kernel gets all of a chunk's items at once, to share work between them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitensor.core import threads
from minitensor.core.quiet import quiet
from minitensor.core.registry import Call, Run, nothing, setting
from minitensor.core.spec import Array
from minitensor.machinery.binding import Bound, Group, Laid
from minitensor.machinery.cpu import pool
from minitensor.machinery.instructions import I64, Builder, Register, call_named, counting, word_at
from minitensor.machinery.signatures import Memory, Region, end_of, parameters_of
from minitensor.machinery.unpacking import Entry, in_python

GRAIN: int = 1 << 14  # simple operations below which sharing work costs more than it saves


class _FromPool(Entry):
    """`entry(buffers, words, chunk, scratch)`. The words begin with `Launch`'s three."""

    @staticmethod
    def word(builder: Builder, given: Sequence[Any], index: int) -> Register:
        return word_at(builder, given[1], I64(index))

    def locate(self, builder: Builder, given: Sequence[Any], x: Laid) -> Any:
        buffers, parameters, _, scratch = given
        bases = {Memory.SCRATCH: scratch, Memory.TABLE: parameters, Memory.ADDRESSES: buffers}
        base = bases.get(x.memory)
        if base is None:
            base = word_at(builder, buffers, self.number(builder, given, x.buffer))
        if x.memory is Memory.EPILOGUE:
            return [buffers, parameters, scratch, base]
        return builder.add(base, self.number(builder, given, x.offset))

    def run(self, builder: Builder, given: Sequence[Register], call: Callable[..., Any]) -> None:
        items, each, scratch_bytes = (self.word(builder, given, i) for i in range(3))
        first = builder.mul(given[2], each)
        end = builder.add(first, each)
        end = builder.select(builder.icmp_signed("<", end, items), end, items)
        if self.leading == (range,):
            call([first, end, I64(1)])
            return
        with counting(builder, builder.sub(end, first)) as i:
            # A user's kernel finds its scratch memory clear, so no item sees what another left.
            if any(getattr(x, "memory", 0) is Memory.SCRATCH and x.access for x in self.kinds[1]):
                call_named(builder, "memset", I64, given[3], I64(0), scratch_bytes)
            call(builder.add(first, i))


@functools.cache
def _entry(kernel: Callable[..., None], kinds: Group) -> Entry:
    return _FromPool(kernel, kinds, 4, (range if _takes_range(kernel) else int,))


def _split(items: int, work: int, most: int) -> tuple[int, int]:
    """(chunks, items in each) for sharing out equal items that come to `work` in all.

    There are at `most` so many chunks for each thread.
    """
    workers = threads.get_num_threads()
    chunks = max(1, min(items, work // GRAIN, most * workers))
    chunks -= chunks % workers if chunks > workers else 0  # so that the threads end together
    each = -(-items // chunks)
    return -(-items // each), each


def _takes_range(kernel: Callable[..., None]) -> bool:
    return parameters_of(kernel)[0].annotation is range


class Launch:
    """A kernel with its arguments, to be run for some items that come to `work` in all.

    Work is counted in simple operations. With none, one thread does all the items, in order.
    """

    def __init__(
        self, kernel: Callable[..., None], items: int, work: int, /, *given: Any, **named: Any
    ) -> None:
        self.kernel, self.items, self.work, self.waves = kernel, items, work, 1
        self.chunks, each = _split(max(items, 1), work, 4 if _takes_range(kernel) else 8)
        self.bound = Bound(kernel, 1, given, named, [0] * 3)
        self.bound.words[:3] = items, each, self.bound.reserved

    def in_waves(self, count: int) -> Launch:
        """Cut the items into equal runs, each of which ends before the next begins."""
        if count > 1:
            self.waves, self.chunks, self.bound.words[1] = count, self.items, 1
        return self

    def phase(self) -> pool.Phase:
        bound = self.bound
        pairs = zip(bound.kinds.fields, bound.values, strict=True)
        finishes = any(getattr(kind, "memory", 0) is Memory.EPILOGUE and x for kind, x in pairs)
        entry, parameters = _entry(self.kernel, bound.kinds), np.array(bound.words, np.int64)
        return pool.Phase(entry, self.chunks, parameters, bound.reserved, finishes, self.waves)

    def in_python(self, arrays: Sequence[Array], workspace: dict[Any, Array], items: range) -> None:
        """Run the kernel as it is written, on NumPy arrays."""
        for item in [items] if _takes_range(self.kernel) else items:
            given = [in_python(x, arrays, workspace) for x in self.bound.values]
            quiet().run(self.kernel, item, *given)


def job(call: Call, *launches: Launch) -> Run:
    """What a kernel's builder returns: the launches, one after another."""
    if not any(launch.items for launch in launches):
        return nothing
    shared = len(call.operands) + len(call.results)
    given = [x for launch in launches for x in launch.bound.values]
    ends = [end_of(x) for x in given if isinstance(x, Region) and x.buffer == shared]
    if setting() == "python":
        return interpreted(call, functools.partial(_in_turn, launches, max(ends, default=0)))
    work = max(x.size for x in call.operands + call.results) + sum(x.work for x in launches)
    return explained(call, pool.in_turn([x.phase() for x in launches], work, max(ends, default=0)))


def _in_turn(launches: Sequence[Launch], size: int, *arrays: Array) -> None:
    workspace: dict[Any, Array] = {"bytes": np.zeros(size, np.uint8)}
    for launch in launches:
        launch.in_python(arrays, workspace, range(launch.items))


def interpreted(call: Call, run: Run) -> Run:
    """`explained`, for kernels that run as plain Python."""
    return explained(call, run, (IndexError, ValueError))


def explained(call: Call, run: Run, faults: Any = pool.KernelFault) -> Run:
    """`run`, raising the op's own error, if it has one, when a kernel has raised."""
    if call.op.fault is None:
        return run

    def checked(*arrays: Array) -> None:
        try:
            run(*arrays)
        except faults:
            raise call.op.fault(*arrays[: len(call.operands)]) from None

    vars(checked)["__wrapped__"] = run
    return checked

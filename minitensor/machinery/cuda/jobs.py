"""Job: the launches that make up one call. It is described on Regions, and then run on arrays."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.op import Op
from minitensor.core.plan import plan_for
from minitensor.core.registry import Call, setting
from minitensor.core.spec import Array, Spec, strided
from minitensor.machinery import formulas
from minitensor.machinery.binding import Bound, Group, Laid, Number
from minitensor.machinery.cuda import entries, runtime
from minitensor.machinery.cuda.driver import ZEROS
from minitensor.machinery.cuda.intrinsics import BLOCK, FAULT_WORDS
from minitensor.machinery.instructions import CHECKS_BOUNDS
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import (
    Memory,
    Region,
    end_of,
    parameters_of,
    regions,
    stored_as,
    type_of,
)

NARROW: int = 2**30  # below this, a sum of two indices fits 32 bits


class Job:
    """What a CUDA kernel's builder returns. Calling it starts its steps, and does not wait.

    `arrays` are the call's operands and results. After their buffers come those of the device's
    record, which holds the `faults` that `report` takes, and of the scratch memory.
    """

    def __init__(self, call: Call) -> None:
        specs = call.operands + call.results
        self.device = next(x.device for x in call.results + call.operands if x.device is not CPU)
        self.call, self.driver, self.arrays = call, runtime.driver_of(self.device), regions(call)
        self.faults = Region(len(specs), (FAULT_WORDS,), (1,), np.int64)
        self._dtypes = {i: x.dtype for i, x in enumerate(specs)}
        self._on_host = [i for i, x in enumerate(specs) if x.device is CPU]
        self._scratch: list[int | _Table] = []  # sizes, and tables
        self._steps: list[Callable[[Sequence[Any]], object]] = []
        self._in_python: list[Callable[[Sequence[Any]], None]] = []
        self._may_fault = CHECKS_BOUNDS
        self._farthest = 0.0  # the largest index into an array of a table

    def zeros(self, shape: Sequence[int], like: Any) -> Region:
        """An array to read in place of one that is absent. `like` is a Region, type or value."""
        one = self.faults._replace(element=_element(like), offset=ZEROS)
        return one.view(shape, [0] * len(shape))

    def scratch(self, shape: Sequence[int], like: Any) -> Region:
        """Memory that one step leaves for the next. `like` may also be a dtype."""
        buffer = len(self.arrays) + 1 + len(self._scratch)
        if 0 in shape:
            return self.zeros(shape, like)
        if isinstance(like, DType):
            self._dtypes[buffer] = like
        made = Region(buffer, (), (), _element(like)).view(shape)
        self._scratch.append(end_of(made))
        return made

    def table(self, rows: Sequence[Sequence[int | Region]]) -> Region:
        """A matrix of integers and of the call's arrays, which a kernel opens with `vectors_at`."""
        buffer, flat = len(self.arrays) + 1 + len(self._scratch), [x for row in rows for x in row]
        arrays = [(i, x) for i, x in enumerate(flat) if isinstance(x, Region)]
        words = [x.offset if isinstance(x, Region) else x for x in flat]
        self._scratch.append(_Table(words, [(i, x.buffer) for i, x in arrays]))
        self._farthest = max([self._farthest, *[_extent(x) for _, x in arrays]])
        return Region(buffer, (), (), np.int64).view((len(rows), len(rows[0])))

    def each(self, kernel: Callable[..., None], count: int, /, *given: Any) -> Job:
        """`launch`, with at least `count` threads in all."""
        return self.launch(kernel, parts(count, BLOCK), *given)

    def launch(self, kernel: Any, grid: int | tuple[int, int], /, *given: Any, **named: Any) -> Job:
        """Add `kernel(block, thread, *given, **named)`, for blocks of BLOCK, or (blocks, threads).

        An operand that lies on the host travels in the words, and arrives as a tuple of numbers.
        If it lies on the device after all, as in a graph, that parameter is a vector.
        """
        blocks, threads = grid if isinstance(grid, tuple) else (grid, BLOCK)
        if blocks == 0:
            return self
        arrays = {i: x for i, x in enumerate(given) if type(x) is Region}
        hosted = {i: x.view((x.size,)) for i, x in arrays.items() if x.buffer in self._on_host}
        declared = parameters_of(kernel)[2:]
        live = {i: x for i, x in arrays.items() if not (i in hosted or declared[i].memory)}
        stand_ins: dict[int, Any] = {i: (x.element(0),) * x.size for i, x in hosted.items()}
        stand_ins |= {i: (x.buffer, x.offset) for i, x in live.items()}
        bound = Bound(kernel, 2, [stand_ins.get(i, x) for i, x in enumerate(given)], named, [0])
        _check_limits(kernel.__name__, blocks, threads, bound.reserved)
        for i, x in live.items():
            _as_vector(bound, i, x.view((x.size,), x.steps[-1:] if x.size > 1 else None))
        values = tuple(hosted.get(i, x) for i, x in enumerate(bound.values))
        self._may_fault |= self.faults in arrays.values() or formulas.can_raise(kernel)
        self._may_fault |= any(x.access for x in values if type(x) is Region)
        narrow = max(blocks * threads, _extent(values), self._farthest) < NARROW
        sizes = len(bound.words), threads, bound.reserved
        program = entries.Program(self.call.op.name, kernel, bound.kinds, *sizes, narrow)
        interpret = functools.partial(entries.in_python, program, blocks, values)
        self._in_python.append(interpret)
        if self.driver.is_on_host and setting() == "python":
            self._steps.append(interpret)
            return self
        start, template = self.driver.starter(program), bound.words
        addresses = [(0, self.faults.buffer, 0), *_places(bound.kinds, template)]
        numbers = [(bound.kinds.fields[i].fields[0].word, x.buffer) for i, x in hosted.items()]

        def step(buffers: Sequence[Any]) -> None:
            words = template.copy()
            for word, buffer, offset in addresses:
                words[word] = buffers[buffer] + offset
            for word, buffer in numbers:
                x = buffers[buffer]
                own = np.frombuffer(x.tobytes(), f"i{min(x.itemsize, 8)}").tolist()
                words[word : word + len(own)] = own
            start(blocks, words)

        self._steps.append(step)
        return self

    def spec(self, x: Region) -> Spec:
        """What a plan needs to know of one of the call's arrays, or of scratch with a dtype."""
        dtype = self._dtypes.get(x.buffer) or dtypes.as_dtype(x.element)
        strides = tuple(step * dtype.itemsize for step in x.steps)
        return strided(x.shape, strides, dtype, self.device)

    def then(self, function: Callable[..., object], *given: Region) -> Job:
        """Add a call of a function, such as another op's kernel, on the arrays themselves."""
        views = [(x.buffer, x.offset, self.spec(x)) for x in given]
        self._steps.append(
            lambda buffers: function(*[DeviceArray(buffers[i] + n, x, None) for i, n, x in views])
        )
        return self

    def apply(self, op: Op, *operands: Region, out: Region) -> Job:
        """Add another op, whose operands need no transforms."""
        return self.then(plan_for(op, [*map(self.spec, operands)]).run, *operands, out)

    def __call__(self, *arrays: Any) -> None:
        pool = self.driver.pool
        scratch = [
            pool.take(x) if isinstance(x, int) else pool.table(x.filled(arrays))
            for x in self._scratch
        ]
        buffers = [getattr(x, "address", x) for x in (*arrays, self.driver.record, *scratch)]
        for step in self._steps:
            step(buffers)
        self.driver.may_have_fault |= self._may_fault

    def in_python(self, *arrays: Array) -> None:
        """Run the launches as plain Python, on copies of the arrays in the host's memory."""
        sizes = [ZEROS + 16, *[x for x in self._scratch if isinstance(x, int)]]
        buffers = [*arrays, *[np.zeros(size, np.uint8) for size in sizes]]
        for interpret in self._in_python:
            interpret(buffers)


class _Table(NamedTuple):
    words: list[int]
    arrays: list[tuple[int, int]]  # a word that is an offset, and the buffer that it is into

    def filled(self, arrays: Sequence[DeviceArray]) -> tuple[int, ...]:
        words = self.words.copy()
        for word, buffer in self.arrays:
            words[word] += arrays[buffer].address
        return tuple(words)


def _as_vector(bound: Bound, index: int, x: Region) -> None:
    """Make an array of an argument that was bound as the pair of its buffer and its offset."""
    kinds = list(bound.kinds.fields)
    buffer, offset = kinds[index].fields
    kinds[index] = Laid(Memory.STRIDED, x.element, buffer, offset, x.shape, x.steps)
    bound.kinds, bound.values[index] = Group(tuple, tuple(kinds)), x


def _element(like: Any) -> Any:
    return stored_as(like) if isinstance(like, DType) else type_of(like)


def _check_limits(name: str, blocks: int, threads: int, shared: int) -> None:
    for count, least, most, what in [
        (blocks, 1, 2**31 - 1, "blocks"),
        (threads, 1, 1024, "threads in a block"),
        (shared, 0, 48 * 1024, "bytes of shared memory"),
    ]:
        if not least <= count <= most:
            raise ValueError(f"{name}: a GPU allows {least} to {most:,} {what}, not {count:,}")


def _extent(x: Any) -> float:
    """The largest index that an argument can lead to. A user's kernel may work out any."""
    if type(x) is Region:
        reach = sum(n * abs(step) for n, step in zip(x.shape, x.steps, strict=True))
        return math.inf if x.access else max(x.size, reach)
    return max(map(_extent, (0, *x))) if isinstance(x, tuple) else abs(x) if type(x) is int else 0


def _places(kind: Any, words: list[int]) -> Iterator[tuple[int, int, int]]:
    """For each array: the word that is to hold its address, its buffer and its offset."""
    if isinstance(kind, Group):
        for field in kind.fields:
            yield from _places(field, words)
    elif isinstance(getattr(kind, "buffer", None), Number):
        yield kind.buffer.word, words[kind.buffer.word], words[kind.offset.word]

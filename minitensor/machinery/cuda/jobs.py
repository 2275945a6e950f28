"""Job: the launches that make up one call. It is described on Regions, and then run on arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray, address_of
from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call
from minitensor.core.spec import Array, Spec, strided
from minitensor.machinery import formulas
from minitensor.machinery.binding import Bound, Group, Laid, Number
from minitensor.machinery.cuda import entries, runtime
from minitensor.machinery.cuda.driver import ZEROS
from minitensor.machinery.cuda.entries import Program
from minitensor.machinery.cuda.intrinsics import BLOCK, FAULT_WORDS
from minitensor.machinery.instructions import CHECKS_BOUNDS
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Region, end_of, regions, stored_as, type_of

NARROW: int = 2**30  # below this, a sum of two indices fits 32 bits


class Job:
    """What a CUDA kernel's builder returns. Calling it starts its steps, and does not wait.

    Its buffers are the call's arrays, the device's record, and then its scratch memory.
    """

    arrays: list[Region]  # the operands, and then the results
    faults: Region  # for `report`

    def __init__(self, call: Call) -> None:
        self.call, self.driver, self.arrays = call, runtime.driver_for(call), regions(call)
        self.faults = Region(len(self.arrays), (FAULT_WORDS,), (1,), np.int64)
        specs = call.operands + call.results
        self._dtypes = {i: x.dtype for i, x in enumerate(specs)}
        self._on_host = [i for i, x in enumerate(specs) if x.device is CPU]
        self._scratch: list[int] = []  # sizes
        self._steps: list[Callable[[Sequence[Any], list[int]], None]] = []
        self._launches: list[tuple[Program, int, Any]] = []
        self._may_fault = CHECKS_BOUNDS

    def zeros(self, shape: Sequence[int], like: Any) -> Region:
        """An array to read in place of one that is absent. `like` is a Region, type or value."""
        one = self.faults._replace(element=type_of(like), offset=ZEROS)
        return one.view(shape, [0] * len(shape))

    def scratch(self, shape: Sequence[int], like: Any) -> Region:
        """Memory that one step leaves for the next. `like` may also be a dtype."""
        buffer = len(self.arrays) + 1 + len(self._scratch)
        if 0 in shape:
            return self.zeros(shape, stored_as(like) if isinstance(like, DType) else like)
        if isinstance(like, DType):
            self._dtypes[buffer], like = like, stored_as(like)
        made = Region(buffer, (), (), type_of(like)).view(shape)
        self._scratch.append(end_of(made))
        return made

    def each(self, kernel: Callable[..., None], count: int, /, *given: Any) -> Job:
        """`launch`, with at least `count` threads in all."""
        return self.launch(kernel, parts(count, BLOCK), *given)

    def launch(
        self, kernel: Any, blocks: int, /, *given: Any, threads: int = BLOCK, **named: Any
    ) -> Job:
        """Add `kernel(block, thread, *given, **named)`, for each thread of each block.

        An operand that lies on the host travels in the words, and arrives as a tuple of numbers.
        """
        if blocks == 0:
            return self
        arrays = {i: x for i, x in enumerate(given) if type(x) is Region}
        on_host = {i: x for i, x in arrays.items() if x.buffer in self._on_host}
        given = tuple((x.element(0),) * x.size if i in on_host else x for i, x in enumerate(given))
        bound = Bound(kernel, 2, given, named, [0])
        _check_limits(kernel.__name__, blocks, threads, bound.reserved)
        values = list(_flattened(bound.values))
        users = any(x.access for x in values if type(x) is Region)
        reports = any(x is self.faults for x in given)
        self._may_fault |= users or reports or formulas.can_raise(kernel)
        narrow = not users and max(blocks * threads, *map(_extent, values)) < NARROW
        template, fields = bound.words, bound.kinds.fields
        addresses = [(0, self.faults.buffer, 0), *_places(bound.kinds, template)]
        numbers = [(fields[i].fields[0].word, x.buffer) for i, x in on_host.items()]

        def words_of(arrays: Sequence[Any], starts: list[int]) -> list[int]:
            words = template.copy()
            for word, buffer, offset in addresses:
                words[word] = starts[buffer] + offset
            for word, buffer in numbers:
                own = _as_words(arrays[buffer])
                words[word : word + len(own)] = own
            return words

        sizes = len(template), threads, bound.reserved
        program = Program(self.call.op.name, kernel, bound.kinds, *sizes, narrow)
        start = self.driver.starter(program)
        self._launches.append((program, blocks, words_of))
        self._steps.append(lambda arrays, starts: start(blocks, words_of(arrays, starts)))
        return self

    def spec(self, x: Region) -> Spec:
        """What a plan needs to know of one of the call's arrays, or of scratch with a dtype."""
        dtype = self._dtypes.get(x.buffer) or dtypes.as_dtype(x.element)
        strides = tuple(step * dtype.itemsize for step in x.steps)
        return strided(x.shape, strides, dtype, runtime.device_of(self.call))

    def then(self, function: Callable[..., object], *given: Region) -> Job:
        """Add a call of a function, such as another op's kernel, on the arrays themselves."""
        views = [(x.buffer, x.offset, self.spec(x)) for x in given]

        def step(arrays: Sequence[Any], starts: list[int]) -> None:
            function(*[DeviceArray(starts[i] + offset, spec, None) for i, offset, spec in views])

        self._steps.append(step)
        return self

    def __call__(self, *arrays: Any) -> None:
        scratch = [self.driver.pool.take(size) for size in self._scratch]
        starts = [getattr(x, "address", 0) for x in arrays]
        starts += [self.driver.record, *[block.address for block in scratch]]
        for step in self._steps:
            step(arrays, starts)
        self.driver.may_have_fault |= self._may_fault

    def in_python(self, *arrays: Array) -> None:
        """Run the launches as plain Python, on copies of the arrays in the host's memory."""
        others = [np.zeros(size, np.uint8) for size in (ZEROS + 16, *self._scratch)]
        starts = [address_of(x) for x in (*arrays, *others)]
        for program, blocks, words_of in self._launches:
            entries.in_python(program)(blocks, words_of(arrays, starts))


def _check_limits(name: str, blocks: int, threads: int, shared: int) -> None:
    for count, least, most, what in [
        (blocks, 1, 2**31 - 1, "blocks"),
        (threads, 1, 1024, "threads in a block"),
        (shared, 0, 48 * 1024, "bytes of shared memory"),
    ]:
        if not least <= count <= most:
            raise ValueError(f"{name}: a GPU allows {least} to {most:,} {what}, not {count:,}")


def _flattened(values: Any) -> Iterator[Any]:
    for x in values:
        yield from _flattened(x) if isinstance(x, tuple) and type(x) is not Region else [x]


def _extent(x: Any) -> int:
    """The largest index that an argument can lead to."""
    if type(x) is Region:
        return max(x.size, sum(n * abs(step) for n, step in zip(x.shape, x.steps, strict=True)))
    return abs(x) if type(x) is int else 0


def _places(kind: Any, words: list[int]) -> Iterator[tuple[int, int, int]]:
    """For each array: the word that is to hold its address, its buffer and its offset."""
    if isinstance(kind, Group):
        for field in kind.fields:
            yield from _places(field, words)
    elif isinstance(kind, Laid) and isinstance(kind.buffer, Number):
        yield kind.buffer.word, words[kind.buffer.word], words[kind.offset.word]


def _as_words(x: Array) -> list[int]:
    words: list[int] = np.frombuffer(x.tobytes(), f"i{min(x.itemsize, 8)}").tolist()
    return words

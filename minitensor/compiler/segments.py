"""A run of steps on one GPU, made fit for a CUDA graph, which holds only fixed addresses.

- Values from the host that may change, such as rates and random counters, are *live*. Each replay
  sends them to a place on the device, and the kernels read them there.
- An argument or a result that keeps turning up at another address gets a *home*. The graph copies
  it in or out, and the address is one more live value.
- Any other address is part of the graph's key, so a change leads to another graph.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from minitensor.compiler.steps import Buffer, Kind, Step, Window
from minitensor.core import registry
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import CPU, Device
from minitensor.core.loading import lock
from minitensor.core.plan import Plan
from minitensor.core.registry import Run
from minitensor.core.spec import Spec, dense
from minitensor.machinery.cuda import runtime, trials
from minitensor.machinery.cuda.graphs import Graphs, Piece
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.cuda.pool import Block
from minitensor.machinery.cuda.relay import relay
from minitensor.ops.casting import Cast, Move

if TYPE_CHECKING:
    from minitensor.compiler.program import Program
    from minitensor.machinery.cuda.gpu import Gpu

LARGEST_LIVE: int = 1 << 16  # bytes
# The bytes that may be copied for each launch that is spared. More gets a home only if it has moved
# twice in a row.
CHEAP: int = 1 << 20
_ALIGNMENT = 16

_serials = itertools.count()


class Launch(NamedTuple):
    """A step that a graph can hold."""

    step: Step
    device: Device
    run: Run
    live: frozenset[Window]  # the operands that it takes on the device, though they are the host's


def as_launch(step: Step) -> Launch | None:
    """None unless the step does nothing but queue work on a real GPU."""
    call, device = step.call, step.results[0].spec.device
    hosted = [x for x in step.operands if x.spec.device is CPU]
    if device is CPU or {x.device for x in call.operands + call.results} - {CPU, device}:
        return None
    if any(_size(x.spec) > LARGEST_LIVE for x in hosted) or not _has_graphs(device):
        return None
    is_move = isinstance(call.op, Move)
    live = frozenset(x for x in hosted if is_move or x.buffer.kind is not Kind.CONSTANT)
    specs = tuple(_there(x, device) if x in live else x.spec for x in step.operands)
    call = call._replace(op=Cast(call.dtype) if is_move else call.op, operands=specs)
    kernel = registry.select(call, "cuda", native=True)
    if kernel.backend != "cuda":
        return None
    run = Plan.native(call).run
    # A user's kernel that checks its bounds waits to hear of them.
    is_ours = isinstance(run, Job) or kernel.build.__module__.startswith("minitensor.backends.")
    return Launch(step, device, run, live) if is_ours else None


class Segment:
    """An action of a program. It sends the live values, and adds its launches to the backlog."""

    def __init__(self, launches: Sequence[Launch], program: Program, earlier: set[Buffer]) -> None:
        """`earlier` has the buffers that the program writes before these launches."""
        self._launches, self._program, self._device = launches, program, launches[0].device
        self._gpu, self._serial = cast("Gpu", runtime.driver_of(self._device)), next(_serials)
        used = {x.buffer: None for each in launches for x in each.step.operands + each.step.results}
        there = [x for x in used if x.spec.device is not CPU]
        written = {x.buffer for each in launches for x in each.step.results}
        # By slot: the arrays whose addresses may change, and which of them could have a home.
        self._watched = [*{program.slot(x): None for x in there if x.kind is not Kind.PINNED}]
        self._movable = {
            program.slot(x): _Movable(
                _size(x.spec),
                x.kind is Kind.GIVEN or x in earlier or x not in written,
                x in written,
            )
            for x in there
            if x.kind is not Kind.PINNED and x.spec.contiguous and not program.is_temporary(x)
        }
        self._offsets: dict[Window, int] = {}  # of the live values
        self._size = 0
        for x in dict.fromkeys(
            x for each in launches for x in each.step.operands if x in each.live
        ):
            self._offsets[x], self._size = self._size, self._size + _padded(_size(x.spec))
        self._live = self._gpu.pool.take(self._size + 2 * _ALIGNMENT * len(self._movable))
        self._allowance = CHEAP * max(len(launches), 4)
        self._homes: dict[int, Block] = {}
        self._relays: list[_Relay] = []
        self._addresses: list[int] | None = None  # of the watched arrays, the last time
        self._moved: set[int] = set()  # then
        self._sent = b""
        self._graphs: Graphs = {}

    def __call__(self, arrays: list[Any], tensors: object) -> None:
        gpu, array = self._gpu, self._program.array
        with lock:
            if any(piece.graphs is self._graphs for piece in gpu.backlog.pieces):
                gpu.submit()  # it has yet to read the live values of the last time
            addresses = [arrays[slot].address for slot in self._watched]
            if addresses != self._addresses or self._moved:
                addresses = self._settled(addresses, arrays)
            values = [array(arrays, x).tobytes() for x in self._offsets]
            values = [x.ljust(_padded(len(x)), b"\0") for x in values]
            for slot, is_inward, _ in self._relays:
                ends = self._homes[slot].address, arrays[slot].address
                values.append(np.array(ends if is_inward else ends[::-1], np.int64).tobytes())
            if (message := b"".join(values)) != self._sent:
                # It may go ahead of the backlog, which has no use for this memory.
                gpu.staging.send(self._live.address, np.frombuffer(message, np.uint8))
                self._sent = message
            key, now = (self._serial, len(self._homes), *addresses), arrays.copy()
            gpu.backlog.pieces.append(Piece(key, lambda: self._start(now), self._graphs))

    def _settled(self, addresses: list[int], arrays: list[Any]) -> list[int]:
        """Give homes to arrays that have moved, where it pays. Returns the others' addresses."""
        places = zip(self._watched, addresses, self._addresses or addresses, strict=True)
        moved = {slot for slot, new, old in places if new != old and slot in self._movable}
        for size, slot in sorted((self._movable[slot].size, slot) for slot in moved):
            if size <= self._allowance and (size <= CHEAP or slot in self._moved):
                copy, (_, is_read, is_written) = relay(self._device, size), self._movable[slot]
                self._homes[slot] = self._gpu.pool.take(size)
                self._relays += [_Relay(slot, True, copy)] * is_read
                self._relays += [_Relay(slot, False, copy)] * is_written
                self._watched.remove(slot)
                self._allowance -= size
                self._graphs.clear()
        self._moved = moved - self._homes.keys()
        self._addresses = [arrays[slot].address for slot in self._watched]
        return self._addresses

    def _start(self, arrays: list[Any]) -> None:
        def array(x: Window, launch: Launch) -> Any:
            if x in launch.live:
                address = self._live.address + self._offsets[x]
                return DeviceArray(address, _there(x, self._device), None)
            if x.spec.device is CPU:
                return self._program.array(arrays, x)
            slot, offset = self._program.place(x)
            return DeviceArray(self._homes.get(slot, arrays[slot]).address + offset, x.spec, None)

        self._copy(inward=True)
        for launch in self._launches:
            launch.run(*[array(x, launch) for x in launch.step.operands + launch.step.results])
        self._copy(inward=False)

    def _copy(self, inward: bool) -> None:
        for i, (_, is_inward, copy) in enumerate(self._relays):
            if is_inward is inward:
                copy(self._live.address + self._size + _ALIGNMENT * i)


class _Movable(NamedTuple):
    size: int  # in bytes
    is_read: bool  # whether it has values when the segment starts
    is_written: bool


class _Relay(NamedTuple):
    slot: int
    is_inward: bool
    copy: Callable[[int], None]


def _size(x: Spec) -> int:
    return x.size * x.dtype.itemsize


def _padded(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _there(x: Window, device: Device) -> Spec:
    return dense(x.spec.shape, x.spec.dtype).on(device)


def _has_graphs(device: Device) -> bool:
    gpu = cast("Gpu", runtime.driver_of(device))

    def trial() -> str | None:
        """A plain launch, one that is captured, and the graph each copy another row."""
        rows, found = np.arange(3 * 40, dtype=np.int64).reshape(3, 40), np.zeros((3, 40), np.int64)
        source, target, ends = (gpu.pool.take(rows.nbytes) for _ in range(3))
        copy, graphs = relay(device, rows[0].nbytes), Graphs()
        gpu.upload(source.address, rows)
        gpu.upload(target.address, found)
        for start in range(0, rows.nbytes, rows[0].nbytes):
            gpu.upload(ends.address, np.array([target.address, source.address], np.int64) + start)
            gpu.backlog.pieces.append(Piece(None, lambda: copy(ends.address), graphs))
        gpu.download(found, target.address)
        return trials.difference([found], [rows], 0)

    return gpu.is_real and trials.passes(gpu, Segment, "compile's CUDA graph", trial)

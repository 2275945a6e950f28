# Made from the source by tools/make_stubs.py.
"""A run of steps on one GPU, made fit for a CUDA graph, which holds only fixed addresses.

- Values from the host that may change, such as rates and random counters, are *live*. Each replay
  sends them to a place on the device, and the kernels read them there.
- An argument or a result that keeps turning up at another address gets a *home*. The graph copies
  it in or out, and the address is one more live value.
- Any other address is part of the graph's key, so a change leads to another graph.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from minitensor.compiler.steps import Buffer, Step, Window
from minitensor.core.devices import Device
from minitensor.core.registry import Run
from minitensor.core.spec import Spec
from minitensor.compiler.program import Program

LARGEST_LIVE: int = ...
CHEAP: int = ...

class Launch(NamedTuple):
    """A step that a graph can hold."""

    step: Step
    device: Device
    run: Run
    live: frozenset[Window]

def as_launch(step: Step) -> Launch | None:
    """None unless the step does nothing but queue work on a real GPU."""

class Segment:
    """An action of a program. It sends the live values, and adds its launches to the backlog."""

    def __init__(self, launches: Sequence[Launch], program: Program, earlier: set[Buffer]) -> None:
        """`earlier` has the buffers that the program writes before these launches."""

    def __call__(self, arrays: list[Any], tensors: object) -> None: ...
    def _settled(self, addresses: list[int], arrays: list[Any]) -> list[int]:
        """Give homes to arrays that have moved, where it pays. Returns the others' addresses."""

    def _start(self, arrays: list[Any]) -> None: ...
    def _copy(self, inward: bool) -> None: ...

class _Movable(NamedTuple):
    size: int
    is_read: bool
    is_written: bool

class _Relay(NamedTuple):
    slot: int
    is_inward: bool
    copy: Callable[[int], None]

def _size(x: Spec) -> int: ...
def _padded(size: int) -> int: ...
def _there(x: Window, device: Device) -> Spec: ...
def _has_graphs(device: Device) -> bool: ...

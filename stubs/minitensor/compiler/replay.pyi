# Made from the source by tools/make_stubs.py.
"""Recorded steps that can run again on other tensors, with the checks that this needs."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias
from minitensor.compiler.program import Program, Run
from minitensor.compiler.results import Results
from minitensor.compiler.steps import Buffer, Grads, Step, Steps
from minitensor.compiler.trace import Trace
from minitensor.core.graph import Version
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer

Arenas: TypeAlias = list[dict[int | None, tuple[int, Any]]]

class Replay:
    writes: bool
    writer: str
    _steps: Steps
    _given: list[Buffer]
    _exported: list[Buffer]
    _grads: Grads
    _arenas: Arenas
    _written: list[int]
    _pinned: dict[Version | None, list[Any]]
    _pinned_written: dict[Version | None, list[Any]]
    _numbers: dict[Buffer, int]
    _writes: list[Step]

    def __init__(
        self, trace: Trace, exported: Iterable[Buffer], grads: Grads, arenas: Arenas
    ) -> None: ...
    @functools.cached_property
    def program(self) -> Program:
        """Made when first needed, since it may compile kernels."""

    @functools.cached_property
    def _count_writes(self) -> Callable[[list[Tensor], str], None]: ...
    @functools.cached_property
    def _apart(self) -> list[tuple[int, Buffer | int]]:
        """Each a given tensor, and what it must not overlap: an eager write would copy that."""

    def can_write(self, given: list[Tensor]) -> bool:
        """Whether what it writes to can be written, and overlaps nothing else that it is given."""

    def written_arrays(self, given: list[Tensor]) -> list[Any]: ...
    def run(self, given: list[Tensor], watching: Observer | None) -> Run: ...

class Routine:
    """Some code of our own, which is known to depend on nothing but the specs of its inputs."""

    replay: Replay | None
    first_result: Any
    _results: Results

    def __init__(self, function: Callable[[], Any], inputs: Sequence[Tensor]) -> None:
        """Call it, and record that."""

    def __call__(self, inputs: list[Tensor]) -> Any: ...

def _by_version(buffers: Iterable[Buffer]) -> dict[Version | None, list[Any]]: ...

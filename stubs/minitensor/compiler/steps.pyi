# Made from the source by tools/make_stubs.py.
"""What a recording is made of: buffers, windows on them, and steps that read and write those."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias
from minitensor.compiler.python.guards import Change
from minitensor.core.graph import Version
from minitensor.core.registry import Call
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Scope

class Kind(enum.Enum):
    """Where a buffer's memory comes from in a replay."""

    MADE = 0
    GIVEN = 1
    PINNED = 2
    CONSTANT = 3

class Buffer:
    """Some memory. `spec` describes all of it."""

    __slots__ = ("array", "kind", "spec", "version")
    kind: Kind
    spec: Spec
    array: Any
    version: Version | None

    def __init__(
        self, kind: Kind, spec: Spec, array: Any = None, version: Version | None = None
    ) -> None: ...
    @property
    def memory(self) -> object:
        """Equal for buffers that might overlap, as any from outside the call might."""

    def whole(self) -> Window: ...

class Window(NamedTuple):
    """A tensor, as a place in a buffer."""

    buffer: Buffer
    offset: int
    spec: Spec

    def fills_its_buffer(self) -> bool: ...
    def as_whole(self) -> None:
        """Have a replay allocate a buffer in the shape of this window, which fills it."""

Grads: TypeAlias = list[tuple[Tensor, Window | None]]

class Moment(NamedTuple):
    """What the call has done so far besides its ops, at a point where Python may get to see it."""

    grads: Grads
    changes: list[Change]
    scope: Scope

    def reads(self) -> list[Window]: ...

class Step(NamedTuple):
    """One kernel's run. An `epilogue` is an elementwise step that it applies as it goes."""

    call: Call
    operands: tuple[Window, ...]
    results: tuple[Window, ...]
    epilogue: Step | None = ...
    moment: Moment | None = ...

    def reads(self) -> list[Window]: ...
    def writes(self) -> list[Window]: ...

class Callback(NamedTuple):
    """Python that every replay runs again, since it has state of its own.

    If it has a `moment`, as an optimizer's step does, it may use any tensor from outside. Otherwise
    it uses no tensor, and may return one.
    """

    function: Callable[[], Any]
    moment: Moment | None
    result: Buffer | None

    def reads(self) -> list[Window]: ...
    def writes(self) -> list[Window]: ...

Steps: TypeAlias = list[Step | Callback]

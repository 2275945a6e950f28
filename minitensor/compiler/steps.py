"""What a recording is made of: buffers, windows on them, and steps that read and write those."""

from __future__ import annotations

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

    MADE = 0  # a place in the arena; or, if the caller gets to see it, a new array
    GIVEN = 1  # an argument, a gradient from before the call, or what a callback returns
    PINNED = 2  # the same array each time: a parameter, or a tensor that is closed over
    CONSTANT = 3  # the same, but nothing can write to it


class Buffer:
    """Some memory. `spec` describes all of it."""

    __slots__ = ("array", "kind", "spec", "version")

    kind: Kind
    spec: Spec
    array: Any  # if it is pinned or constant
    version: Version | None  # if it is pinned

    def __init__(
        self, kind: Kind, spec: Spec, array: Any = None, version: Version | None = None
    ) -> None:
        self.kind, self.spec, self.array, self.version = kind, spec, array, version

    @property
    def memory(self) -> object:
        """Equal for buffers that might overlap, as any from outside the call might."""
        return Kind.GIVEN if self.kind in (Kind.GIVEN, Kind.PINNED) else self

    def whole(self) -> Window:
        return Window(self, 0, self.spec)


class Window(NamedTuple):
    """A tensor, as a place in a buffer."""

    buffer: Buffer
    offset: int  # in bytes
    spec: Spec

    def fills_its_buffer(self) -> bool:
        made, whole = self.buffer.kind is Kind.MADE, self.buffer.spec
        return (
            made
            and self.spec.contiguous
            and (self.spec.size, self.spec.dtype) == (whole.size, whole.dtype)
        )

    def as_whole(self) -> None:
        """Have a replay allocate a buffer in the shape of this window, which fills it."""
        self.buffer.spec = self.spec


# What each leaf's `grad` is at some moment.
Grads: TypeAlias = list[tuple[Tensor, Window | None]]


class Moment(NamedTuple):
    """What the call has done so far besides its ops, at a point where Python may get to see it."""

    grads: Grads
    changes: list[Change]
    scope: Scope

    def reads(self) -> list[Window]:
        return [grad for _, grad in self.grads if grad is not None]


class Step(NamedTuple):
    """One kernel's run. An `epilogue` is an elementwise step that it applies as it goes."""

    call: Call
    operands: tuple[Window, ...]
    results: tuple[Window, ...]
    epilogue: Step | None = None
    moment: Moment | None = None  # if it can raise an error

    def reads(self) -> list[Window]:
        more = [*(self.epilogue.operands if self.epilogue else ())]
        return [*self.operands, *more, *(self.moment.reads() if self.moment else ())]

    def writes(self) -> list[Window]:
        return [*self.results, *(self.epilogue.results if self.epilogue else ())]


class Callback(NamedTuple):
    """Python that every replay runs again, since it has state of its own.

    If it has a `moment`, as an optimizer's step does, it may use any tensor from outside. Otherwise
    it uses no tensor, and may return one.
    """

    function: Callable[[], Any]
    moment: Moment | None
    result: Buffer | None

    def reads(self) -> list[Window]:
        return self.moment.reads() if self.moment else []

    def writes(self) -> list[Window]:
        return [] if self.result is None else [self.result.whole()]


Steps: TypeAlias = list[Step | Callback]

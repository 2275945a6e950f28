# Made from the source by tools/make_stubs.py.
"""checkpoint: keeping a call's arguments in place of all that its gradient rules would keep."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar
from minitensor.core import modes
from minitensor.core.errors import AutogradError
from minitensor.core.graph import Node, Version
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_R = TypeVar("_R")

def checkpoint(f: Callable[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
    """`f(*args)`, which keeps nothing for `backward` but its arguments, and runs again there.

    That trades time for memory. The second run draws the same random numbers, and leaves no write
    behind, so running statistics move once. Gradients reach whatever `f` uses, as they would
    without `checkpoint`.

    >>> block, x = nn.Sequential(nn.Linear(4, 4), nn.Dropout()), mt.ones(2, 4)
    >>> mt.autograd.checkpoint(block, x).sum().backward()
    >>> [p.grad is not None for p in block.parameters()]
    [True, True]
    """

class _Call(modes.Region):
    """The first run, and what the second needs in order to repeat it."""

    start: int
    specs: dict[int, Spec]
    sources: list[Node]
    _read: dict[Version, tuple[int, Spec]]
    _before: dict[int, tuple[Tensor, Tensor]]
    _counters: list[tuple[int, Tensor]]

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None: ...
    def use(self, operands: Sequence[Any], written: tuple[int, ...]) -> None: ...
    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor: ...
    @contextlib.contextmanager
    def as_it_began(self) -> Iterator[None]:
        """For a block, undo what the call wrote outside itself."""

    def again(self) -> list[Node]:
        """Run the function again, and return the new histories of its results."""

class _Repeat(modes.Region):
    """The second run, which is given the first one's random numbers."""

    counters: list[tuple[int, Tensor]]

    def __init__(self, counters: list[tuple[int, Tensor]]) -> None: ...
    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor: ...

class Checkpoint(Op):
    """The whole history of a checkpointed call."""

    def vjp(
        self, grads: Sequence[Tensor | None], out: None, call: _Call, *rest: None
    ) -> Gradients: ...

def _sources(ends: list[Node], start: int) -> list[Node]:
    """The leaves and the nodes older than `start` at which some histories begin, oldest first."""

def _with_history(x: Any, node: Node | None) -> Any:
    """An argument with the history that it had, which a write by the function has replaced."""

class _Same(Op):
    def vjp(self, grad: Tensor, out: Tensor) -> Gradients: ...

def _write(values: list[tuple[Tensor, Tensor]], counts: dict[Version, int]) -> None:
    """Write to tensors, unseen by the histories that rely on their present values."""

def _differs() -> AutogradError: ...

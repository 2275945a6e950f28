# Made from the source by tools/make_stubs.py.
"""The modes that add a stage to an op's road: autocast, and the regions of the transforms."""

import contextlib
import contextvars
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.switches import Block, Switch
from minitensor.core.tensor import Tensor

active: list[weakref.ref[Any]] = ...
remarks: contextvars.ContextVar[tuple[str, ...]] = ...

@contextlib.contextmanager
def remark(text: str) -> Iterator[None]:
    """Have `explain` show a text beside the ops of a block."""

class Region:
    """A call that a transform such as `vmap` watches. It knows which tensors are made in it."""

    order: int
    tensors: weakref.WeakValueDictionary[int, Tensor]

    def __init__(self) -> None: ...
    def owns(self, x: Tensor) -> bool:
        """Whether a tensor's memory was allocated inside."""

    def use(self, operands: Sequence[Any], written: tuple[int, ...]) -> None:
        """Called before an op runs, with the places of the operands that it will write to."""

    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor:
        """Called in place of `reserve(count)`, which takes some numbers of a random stream."""

class Regions(list[Region]):
    """The regions that a thread is in, outermost first. A list is replaced, and never changed."""

    def __init__(self, inside: Iterable[Region]) -> None: ...

regions: contextvars.ContextVar[Regions] = ...

@contextlib.contextmanager
def inside(*these: Region) -> Iterator[None]:
    """Run a block in just these regions."""

def note_made(x: Tensor) -> None:
    """Tell the regions of a new tensor."""

def draw(reserve: Callable[[int], Tensor], count: int) -> Tensor:
    """The counter of the first of some random numbers, as the regions would have it."""

class Narrow(NamedTuple):
    """The dtype that autocast narrows to on each type of device, or None where it is off."""

    cpu: DType | None = ...
    cuda: DType | None = ...

class Casting:
    """Autocast while it is on."""

    narrow: Narrow
    weights: weakref.WeakKeyDictionary[Any, dict[Any, Any]]

    def __init__(self, narrow: Narrow, outer: Casting | None = None) -> None: ...

autocasting: contextvars.ContextVar[Block] = ...

def casting() -> Narrow | None:
    """What autocast is set to, or None while it is off."""

class cast_as(Switch):
    """Set autocast to what `casting` once gave. No cast weight comes into the block or stays."""

    _narrow: Narrow | None

    def __init__(self, narrow: Narrow | None) -> None: ...
    @property
    def _value(self) -> Casting | None: ...

def own_casts() -> cast_as:
    """A block in which autocast stays as it is, but keeps its cast weights apart."""

full_precision: cast_as = ...

"""The modes that add a stage to an op's road: autocast, and the regions of the transforms."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from minitensor.core.dtypes import DType
from minitensor.core.switches import Block, Switch, setting
from minitensor.core.watching import settings

if TYPE_CHECKING:
    from minitensor.core.tensor import Tensor

# An entry for each mode that is on in any thread. So one test, of this list, is all that they cost
# while they are off. An entry goes when the last context lets go of its mode.
active: list[weakref.ref[Any]] = []

_orders = itertools.count()

# Why the ops that now run do so, for `explain`.
remarks: contextvars.ContextVar[tuple[str, ...]] = contextvars.ContextVar("remarks", default=())


@contextlib.contextmanager
def remark(text: str) -> Iterator[None]:
    """Have `explain` show a text beside the ops of a block."""
    token = remarks.set((*remarks.get(), text))
    try:
        yield
    finally:
        remarks.reset(token)


class Region:
    """A call that a transform such as `vmap` watches. It knows which tensors are made in it."""

    order: int  # an inner one's is higher
    tensors: weakref.WeakValueDictionary[int, Tensor]  # by id, with views of those from outside

    def __init__(self) -> None:
        self.order, self.tensors = next(_orders), weakref.WeakValueDictionary()

    def owns(self, x: Tensor) -> bool:
        """Whether a tensor's memory was allocated inside."""
        return id(x) in self.tensors if x._version is None else self.order in x._version.regions

    def use(self, operands: Sequence[Any], written: tuple[int, ...]) -> None:
        """Called before an op runs, with the places of the operands that it will write to."""

    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor:
        """Called in place of `reserve(count)`, which takes some numbers of a random stream."""
        return reserve(count)


class Regions(list[Region]):
    """The regions that a thread is in, outermost first. A list is replaced, and never changed."""

    def __init__(self, inside: Iterable[Region]) -> None:
        super().__init__(inside)
        if self:
            active.append(weakref.ref(self, active.remove))


# A transform must see each op, so a compiled function runs eagerly while there are any.
regions: contextvars.ContextVar[Regions] = contextvars.ContextVar("regions", default=Regions(()))  # noqa: B039


@contextlib.contextmanager
def inside(*these: Region) -> Iterator[None]:
    """Run a block in just these regions."""
    token = regions.set(Regions(these))
    try:
        yield
    finally:
        regions.reset(token)


def note_made(x: Tensor) -> None:
    """Tell the regions of a new tensor."""
    for region in regions.get():
        region.tensors[id(x)] = x


def draw(reserve: Callable[[int], Tensor], count: int) -> Tensor:
    """The counter of the first of some random numbers, as the regions would have it."""
    for region in regions.get() if active else ():
        reserve = functools.partial(region.draw, reserve)
    return reserve(count)


class Narrow(NamedTuple):
    """The dtype that autocast narrows to on each type of device, or None where it is off."""

    cpu: DType | None = None
    cuda: DType | None = None


class Casting:
    """Autocast while it is on."""

    narrow: Narrow
    weights: weakref.WeakKeyDictionary[Any, dict[Any, Any]]  # their casts, by write counter

    def __init__(self, narrow: Narrow, outer: Casting | None = None) -> None:
        self.narrow = narrow
        self.weights = weakref.WeakKeyDictionary() if outer is None else outer.weights
        active.append(weakref.ref(self, active.remove))


autocasting: contextvars.ContextVar[Block] = setting("autocast", None)


def casting() -> Narrow | None:
    """What autocast is set to, or None while it is off."""
    state: Casting | None = autocasting.get()[0]
    return None if state is None else state.narrow


settings.append(casting)


class cast_as(Switch):
    """Set autocast to what `casting` once gave. No cast weight comes into the block or stays."""

    _variable = autocasting
    _narrow: Narrow | None

    def __init__(self, narrow: Narrow | None) -> None:
        self._narrow = narrow

    @property
    def _value(self) -> Casting | None:
        return None if self._narrow is None else Casting(self._narrow)


def own_casts() -> cast_as:
    """A block in which autocast stays as it is, but keeps its cast weights apart."""
    return cast_as(casting())


# Decorates a function whose matrix products autocast must not narrow.
full_precision: cast_as = cast_as(None)

# Made from the source by tools/make_stubs.py.
"""What a recording took for granted, besides its arguments. It is replayed while that holds."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias
from minitensor.compiler.obstacles import Place
from minitensor.compiler.python.conjunction import Conjunction
from minitensor.core.graph import Node
from minitensor.core.tensor import Tensor

MISSING: Any = ...
Store: TypeAlias = Callable[[Any], object]
_KEYS: type = ...

class Label(NamedTuple):
    """What to call a guarded thing, and where the user's code first met it."""

    name: str
    place: Place

class Change(NamedTuple):
    """Something that is no longer as it was. `store`, if there is one, gives it a value."""

    label: Label
    old: Any
    new: Any
    store: Store | None = ...

class Guards:
    """Each thing is noted as it is when first seen, which is before the call can change it."""

    size: int
    _seen: set[Hashable]
    _links: list[tuple[Callable[[], object], object, Label, Store | None]]
    _collections: list[tuple[Collection[Any], tuple[Any, ...], Label, dict[Any, Any] | None]]
    _tensors: list[tuple[Tensor, Any, Node | None, Any, Label]]
    _bare: list[tuple[Tensor, Label]]
    _checks: int
    _are_identical: Callable[[], bool]

    def __init__(self) -> None: ...
    def link(
        self, key: Hashable, read: Callable[[], object], label: Label, store: Store | None = None
    ) -> bool:
        """Guard what a function returns, or that it finds nothing."""

    def entry(self, table: dict[Any, Any], key: Hashable, label: Label) -> bool:
        """Guard one entry of a dict, or that there is none."""

    def items(self, owner: object, collection: Collection[Any], label: Label) -> bool:
        """Guard the items of a collection, such as a list or the keys of a dict, in their order."""

    def values(self, table: dict[Any, Any], label: Label) -> bool:
        """Guard all the values of a dict whose keys are guarded."""

    def tensor(self, x: Tensor, label: Label) -> None:
        """Guard a tensor's memory and its place in the graph, but not its values."""

    def _is_new(self, key: Hashable, size: int) -> bool: ...
    def hold(self) -> bool: ...
    def changes(self) -> Iterator[Change]: ...
    def are_stale(self) -> bool:
        """Whether a tensor has moved, so that they will never hold again."""

    def _shortcut(self) -> Conjunction: ...

def _add_link(all_of: Conjunction, read: Any, value: object) -> None:
    """Spell out the commonest reads, which spares a call."""

def _are_names(keys: Iterable[object]) -> bool: ...
def _differences(
    before: tuple[Any, ...], now: tuple[Any, ...], label: Label, table: dict[Any, Any] | None
) -> Iterator[Change]: ...
def value_of(read: Callable[[], Any]) -> Any: ...
def same(a: Any, b: Any) -> bool:
    """Whether no code could tell two things apart, but by `is` on a number or a string."""

def _entry_store(table: dict[Any, Any], key: Hashable) -> Store: ...

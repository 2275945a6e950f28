# Made from the source by tools/make_stubs.py.
"""Modules that hold other modules, or parameters. The members are attributes, as in any module."""

import functools
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, ClassVar, Generic, Self, overload
from typing_extensions import TypeVar
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

_T = TypeVar("_T")
_M = TypeVar("_M", bound=Module, default=Module)

class _Container(Module, Generic[_T]):
    _holds: ClassVar[Any] = ...

    @functools.cached_property
    def _names(self) -> tuple[str, ...]:
        """The members' names in order, so that reaching one does not go through them all."""

    def _listed(self) -> tuple[str, ...]: ...
    def _recount(self) -> None: ...
    def _entries(self) -> dict[str, _T]: ...
    def _put(self, entries: Iterable[tuple[str, object]], without: Iterable[str] = ()) -> None:
        """Drop some members and set others. If one does not belong here, nothing changes."""

    def __len__(self) -> int: ...
    def extra_repr(self) -> str: ...

def _cure(x: object, kind: type) -> str: ...

class _List(_Container[_T]):
    """Members in order, named "0", "1" and so on."""

    def __iter__(self) -> Iterator[_T]: ...
    def append(self, layer: _T) -> Self:
        """Add a member at the end."""

    def extend(self, layers: Iterable[_T]) -> Self:
        """Add members at the end."""

    def __iadd__(self, layers: Iterable[_T]) -> Self: ...
    def insert(self, index: int, layer: _T) -> Self:
        """Add a member before a position. Those that follow are numbered afresh."""

    def pop(self, index: int = -1) -> _T:
        """Remove a member and return it. Those that follow are numbered afresh."""

    def __setitem__(self, index: int, layer: _T) -> None: ...
    def __delitem__(self, index: int | slice) -> None: ...
    def _renumber(self, entries: list[tuple[str, _T]]) -> None: ...
    def _entry(self, index: int) -> tuple[str, _T]: ...

class Sequential(_List[Module[Tensor]]):
    """Layers applied one after another. They are named "0", "1" and so on, or by a mapping's keys.

    >>> nn.Sequential(nn.Linear(4, 8), nn.ReLU())(mt.ones(2, 4)).shape
    (2, 8)
    """

    @overload
    def __init__(self, *layers: Module) -> None: ...
    @overload
    def __init__(self, layers: Mapping[str, Module], /) -> None: ...
    def _check_member_name(self, caller: str, name: str, kind: type) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...
    @overload
    def __getitem__(self, index: int) -> Module[Tensor]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequential: ...
    def __add__(self, other: Sequential) -> Sequential: ...
    def __mul__(self, times: int) -> Sequential:
        """The same layers, which so share their weights, run several times over."""
    __rmul__ = __mul__

def _about_tuple(giver: Module, taker: Module) -> str: ...

class ModuleList(_List[_M]):
    """A list whose modules belong to the model. For a type checker they keep their class.

    >>> blocks = nn.ModuleList(nn.Linear(2, 2, bias=False) for _ in range(2))
    >>> list(blocks.state_dict()), blocks[-1].in_features
    (['0.weight', '1.weight'], 2)
    """

    def __init__(self, modules: Iterable[_M] | None = None) -> None: ...
    @overload
    def __getitem__(self, index: int) -> _M: ...
    @overload
    def __getitem__(self, index: slice) -> ModuleList[_M]: ...
    def __add__(self, layers: Iterable[_M]) -> ModuleList[_M]: ...

class ParameterList(_List[Parameter]):
    """A list whose parameters belong to the model.

    >>> list(nn.ParameterList([nn.Parameter(mt.ones(2))]).state_dict())
    ['0']
    """

    def __init__(self, values: Iterable[Parameter] | None = None) -> None: ...
    @overload
    def __getitem__(self, index: int) -> Parameter: ...
    @overload
    def __getitem__(self, index: slice) -> ParameterList: ...

class _Dict(_Container[_T]):
    """Members by name, in the order in which they were added."""

    def update(self, members: Mapping[str, _T] | _Dict[_T] | Iterable[tuple[str, _T]]) -> None:
        """Add members, or replace those of the same names."""

    def keys(self) -> KeysView[str]:
        """The names."""

    def values(self) -> ValuesView[_T]:
        """The members."""

    def items(self) -> ItemsView[str, _T]:
        """The names with their members."""

    def pop(self, key: str) -> _T:
        """Remove a member and return it."""

    def clear(self) -> None:
        """Remove every member."""

    def __getitem__(self, key: str) -> _T: ...
    def __setitem__(self, key: str, member: _T) -> None: ...
    def __delitem__(self, key: str) -> None: ...
    def __iter__(self) -> Iterator[str]: ...
    def __contains__(self, key: object) -> bool: ...

class ModuleDict(_Dict[_M]):
    """A dict whose modules belong to the model. For a type checker they keep their class.

    >>> heads = nn.ModuleDict({"age": nn.Linear(4, 1, bias=False)})
    >>> list(heads.state_dict()), heads["age"].out_features
    (['age.weight'], 1)
    """

    def __init__(
        self, modules: Mapping[str, _M] | Iterable[tuple[str, _M]] | None = None
    ) -> None: ...

class ParameterDict(_Dict[Parameter]):
    """A dict whose parameters belong to the model.

    >>> list(nn.ParameterDict({"gain": nn.Parameter(mt.ones(2))}).state_dict())
    ['gain']
    """

    def __init__(
        self, parameters: Mapping[str, Parameter] | Iterable[tuple[str, Parameter]] | None = None
    ) -> None: ...

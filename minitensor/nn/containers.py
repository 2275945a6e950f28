"""Modules that hold other modules, or parameters. The members are attributes, as in any module."""

from __future__ import annotations

import functools
import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from types import GeneratorType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, overload

from typing_extensions import TypeVar

from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

_T = TypeVar("_T")
_M = TypeVar("_M", bound=Module, default=Module)

# The methods that a Sequential can do without, so that a layer may have the name.
_SPARE_NAMES = ("bfloat16", "buffers", "double", "extend", "float", "half", "insert", "pop")


class _Container(Module, Generic[_T]):
    _holds: ClassVar[Any] = Module

    @functools.cached_property
    def _names(self) -> tuple[str, ...]:
        """The members' names in order, so that reaching one does not go through them all."""
        return self._listed()

    def _listed(self) -> tuple[str, ...]:
        return tuple([name for name, x in vars(self).items() if isinstance(x, self._holds)])

    def _recount(self) -> None:
        # At once, since to `compile` doing it in a call would be a change in the model's state.
        vars(self)["_names"] = self._listed()

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            was_member = isinstance(vars(self).get(name), self._holds)
            super().__setattr__(name, value)
            if isinstance(value, self._holds) != was_member:
                self._recount()

        def __delattr__(self, name: str) -> None:
            super().__delattr__(name)
            self._recount()

    def _entries(self) -> dict[str, _T]:
        members = vars(self)
        return {name: members[name] for name in self._names}

    def _put(self, entries: Iterable[tuple[str, object]], without: Iterable[str] = ()) -> None:
        """Drop some members and set others. If one does not belong here, nothing changes."""
        caller, kind, checked = type(self).__name__, self._holds, {}
        for name, x in entries:
            if not isinstance(x, kind):
                hint = _cure(x, kind)
                raise TypeError(f"{caller}: {name} is not a {kind.__name__} but {x!r:.60}{hint}")
            self._check_member_name(caller, name, kind)
            checked[name] = x
        for name in without:
            del vars(self)[name]
        vars(self).update(checked)
        self._recount()

    def __len__(self) -> int:
        return len(self._names)

    def extra_repr(self) -> str:
        return "\n".join(f"({name}): {x._spec}" for name, x in self._own_parameters())


def _cure(x: object, kind: type) -> str:
    if isinstance(x, type):
        return f"; did you mean {x.__name__}()?"
    if isinstance(x, list | tuple | GeneratorType):
        return "; spread it with a star, as in Sequential(*layers)"
    if kind is Parameter:
        return "; wrap a tensor in nn.Parameter"
    return "; use its layer, such as nn.ReLU() for relu, or write a Module" * callable(x)


class _List(_Container[_T]):
    """Members in order, named "0", "1" and so on."""

    def __iter__(self) -> Iterator[_T]:
        members = vars(self)
        return iter([members[name] for name in self._names])

    def append(self, layer: _T) -> Self:
        """Add a member at the end."""
        return _List.extend(self, [layer])  # a Sequential may have a layer called `extend`

    def extend(self, layers: Iterable[_T]) -> Self:
        """Add members at the end."""
        number, named = len(self), []
        for layer in layers:
            while str(number) in vars(self):
                number += 1
            named.append((str(number), layer))
            number += 1
        self._put(named)
        return self

    def __iadd__(self, layers: Iterable[_T]) -> Self:
        return self.extend(layers)

    def insert(self, index: int, layer: _T) -> Self:
        """Add a member before a position. Those that follow are numbered afresh."""
        entries = list(self._entries().items())
        entries.insert(index, ("0", layer))
        self._renumber(entries)
        return self

    def pop(self, index: int = -1) -> _T:
        """Remove a member and return it. Those that follow are numbered afresh."""
        layer = self._entry(index)[1]
        del self[index]
        return layer

    def __setitem__(self, index: int, layer: _T) -> None:
        self._put([(self._entry(index)[0], layer)])

    def __delitem__(self, index: int | slice) -> None:
        entries = list(self._entries().items())
        del entries[index]
        self._renumber(entries)

    def _renumber(self, entries: list[tuple[str, _T]]) -> None:
        named = [(str(i) if name.isdigit() else name, x) for i, (name, x) in enumerate(entries)]
        self._put(named, without=self._entries())

    def _entry(self, index: int) -> tuple[str, _T]:
        names = self._names
        if not -len(names) <= operator.index(index) < len(names):
            raise IndexError(
                f"{type(self).__name__}: index {index} is out of range for {len(names)} layers"
            )
        return names[index], vars(self)[names[index]]


class Sequential(_List[Module[Tensor]]):
    """Layers applied one after another. They are named "0", "1" and so on, or by a mapping's keys.

    >>> nn.Sequential(nn.Linear(4, 8), nn.ReLU())(mt.ones(2, 4)).shape
    (2, 8)
    """

    @overload
    def __init__(self, *layers: Module) -> None: ...
    @overload
    def __init__(self, layers: Mapping[str, Module], /) -> None: ...
    def __init__(self, *layers: Module | Mapping[str, Module]) -> None:
        named = layers[0] if len(layers) == 1 and isinstance(layers[0], Mapping) else None
        entries = enumerate(layers) if named is None else named.items()
        self._put((str(name), layer) for name, layer in entries)

    def _check_member_name(self, caller: str, name: str, kind: type) -> None:
        if name not in _SPARE_NAMES:
            super()._check_member_name(caller, name, kind)

    def forward(self, input: Tensor) -> Tensor:
        layers = iter(self)
        try:
            for layer in layers:
                input = layer(input)
        except (AttributeError, TypeError) as error:
            if issubclass(type(input), tuple) and (position := len(self) - len(list(layers)) - 1):
                error.add_note(_about_tuple(self[position - 1], layer))
            raise
        return input

    @overload
    def __getitem__(self, index: int) -> Module[Tensor]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequential: ...
    def __getitem__(self, index: int | slice) -> Module:
        if isinstance(index, slice):
            return Sequential(dict(list(self._children())[index]))
        return self._entry(index)[1]

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other) if isinstance(other, Sequential) else NotImplemented

    def __mul__(self, times: int) -> Sequential:
        """The same layers, which so share their weights, run several times over."""
        if operator.index(times) < 1:
            raise ValueError(
                f"Sequential: layers must be repeated at least once, not {times} times"
            )
        return Sequential(*list(self) * times)

    __rmul__ = __mul__


def _about_tuple(giver: Module, taker: Module) -> str:
    return (
        f"Sequential passed all that {type(giver).__name__} returns, which is a tuple, to "
        f"{type(taker).__name__}. Write a Module whose forward has `output, _ = self.first(x)` and "
        "`return self.second(output)`"
    )


class ModuleList(_List[_M]):
    """A list whose modules belong to the model. For a type checker they keep their class.

    >>> blocks = nn.ModuleList(nn.Linear(2, 2, bias=False) for _ in range(2))
    >>> list(blocks.state_dict()), blocks[-1].in_features
    (['0.weight', '1.weight'], 2)
    """

    def __init__(self, modules: Iterable[_M] | None = None) -> None:
        self.extend(() if modules is None else modules)

    @overload
    def __getitem__(self, index: int) -> _M: ...
    @overload
    def __getitem__(self, index: slice) -> ModuleList[_M]: ...
    def __getitem__(self, index: int | slice) -> _M | ModuleList[_M]:
        return ModuleList(list(self)[index]) if isinstance(index, slice) else self._entry(index)[1]

    def __add__(self, layers: Iterable[_M]) -> ModuleList[_M]:
        return ModuleList([*self, *layers])


class ParameterList(_List[Parameter]):
    """A list whose parameters belong to the model.

    >>> list(nn.ParameterList([nn.Parameter(mt.ones(2))]).state_dict())
    ['0']
    """

    _holds = Parameter

    def __init__(self, values: Iterable[Parameter] | None = None) -> None:
        self.extend(() if values is None else values)

    @overload
    def __getitem__(self, index: int) -> Parameter: ...
    @overload
    def __getitem__(self, index: slice) -> ParameterList: ...
    def __getitem__(self, index: int | slice) -> Parameter | ParameterList:
        if isinstance(index, slice):
            return ParameterList(list(self)[index])
        return self._entry(index)[1]


class _Dict(_Container[_T]):
    """Members by name, in the order in which they were added."""

    def update(self, members: Mapping[str, _T] | _Dict[_T] | Iterable[tuple[str, _T]]) -> None:
        """Add members, or replace those of the same names."""
        self._put(members.items() if isinstance(members, Mapping | _Dict) else members)

    def keys(self) -> KeysView[str]:
        """The names."""
        return self._entries().keys()

    def values(self) -> ValuesView[_T]:
        """The members."""
        return self._entries().values()

    def items(self) -> ItemsView[str, _T]:
        """The names with their members."""
        return self._entries().items()

    def pop(self, key: str) -> _T:
        """Remove a member and return it."""
        member = self[key]
        delattr(self, key)
        return member

    def clear(self) -> None:
        """Remove every member."""
        self._put((), without=self._entries())

    def __getitem__(self, key: str) -> _T:
        if key not in self:
            raise KeyError(key)
        member: _T = vars(self)[key]
        return member

    def __setitem__(self, key: str, member: _T) -> None:
        self._put([(key, member)])

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and (
            key in self._lent or isinstance(vars(self).get(key), self._holds)
        )


class ModuleDict(_Dict[_M]):
    """A dict whose modules belong to the model. For a type checker they keep their class.

    >>> heads = nn.ModuleDict({"age": nn.Linear(4, 1, bias=False)})
    >>> list(heads.state_dict()), heads["age"].out_features
    (['age.weight'], 1)
    """

    def __init__(self, modules: Mapping[str, _M] | Iterable[tuple[str, _M]] | None = None) -> None:
        self.update(() if modules is None else modules)


class ParameterDict(_Dict[Parameter]):
    """A dict whose parameters belong to the model.

    >>> list(nn.ParameterDict({"gain": nn.Parameter(mt.ones(2))}).state_dict())
    ['gain']
    """

    _holds = Parameter

    def __init__(
        self, parameters: Mapping[str, Parameter] | Iterable[tuple[str, Parameter]] | None = None
    ) -> None:
        self.update(() if parameters is None else parameters)

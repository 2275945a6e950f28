"""Modules that hold other modules."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from typing import Self, overload

from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module


class Sequential(Module):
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
        for name, layer in enumerate(layers) if named is None else named.items():
            self._put(str(name), layer)

    def _put(self, name: str, layer: object) -> None:
        if not isinstance(layer, Module):
            hint = f"; did you mean {layer.__name__}()?" if isinstance(layer, type) else ""
            raise TypeError(f"Sequential: layer {name} is not a Module but {layer!r:.60}{hint}")
        if not name or "." in name or hasattr(type(self), name):
            raise ValueError(f"Sequential: {name!r} cannot be a layer's name")
        setattr(self, name, layer)

    def forward(self, input: Tensor) -> Tensor:
        for layer in self:
            input = layer(input)
        return input

    def append(self, layer: Module) -> Self:
        """Add a layer at the end."""
        number = len(self)
        while str(number) in vars(self):
            number += 1
        self._put(str(number), layer)
        return self

    def __iter__(self) -> Iterator[Module]:
        return iter([x for x in vars(self).values() if isinstance(x, Module)])

    def __len__(self) -> int:
        return len(list(self._children()))

    @overload
    def __getitem__(self, index: int) -> Module: ...
    @overload
    def __getitem__(self, index: slice) -> Sequential: ...
    def __getitem__(self, index: int | slice) -> Module:
        if isinstance(index, slice):
            return Sequential(dict(list(self._children())[index]))
        return self._entry(index)[1]

    def __setitem__(self, index: int, layer: Module) -> None:
        self._put(self._entry(index)[0], layer)

    def _entry(self, index: int) -> tuple[str, Module]:
        layers = list(self._children())
        if not -len(layers) <= operator.index(index) < len(layers):
            raise IndexError(f"Sequential: index {index} is out of range for {len(layers)} layers")
        return layers[index]

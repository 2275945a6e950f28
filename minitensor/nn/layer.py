"""What the built-in layers share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

import minitensor as mt
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn import init
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter


class Layer(Module):
    """A module whose plain attributes are its options, which its `repr` shows."""

    def extra_repr(self) -> str:
        return ", ".join(
            f"{key}={value!r}"
            for key, value in vars(self).items()
            if not (key.startswith("_") or key == "training" or isinstance(value, Tensor | Module))
            and (key != "inplace" or value)
        )


def plain_sizes(sizes: ShapeLike) -> int | Sequence[int]:
    """An option as it was given, but with Python's integers for NumPy's."""
    if isinstance(sizes, Sequence) and any(isinstance(n, np.integer) for n in sizes):
        return tuple(map(int, sizes))
    return int(sizes) if isinstance(sizes, np.integer) else cast("int | Sequence[int]", sizes)


def check_sizes(shape: ShapeLike) -> None:
    """Refuse `nn.Linear(width / 2, 1)` in words that speak of the layer."""
    if any(isinstance(n, float) for n in (shape if isinstance(shape, Sequence) else [shape])):
        raise TypeError(f"a layer's sizes must be integers, got {shape}; divide with //, not /")


def blank(shape: ShapeLike, device: DeviceLike | None, dtype: DTypeLike | None) -> Parameter:
    """A parameter for `reset_parameters` to fill."""
    check_sizes(shape)
    return Parameter(mt.empty(shape, dtype=dtype, device=device))


def draw_for_fan(fan: int, parameters: Iterable[Tensor | None]) -> None:
    """Fill parameters evenly within ±1/√fan, as most layers start."""
    bound = fan**-0.5 if fan else 0.0
    for parameter in parameters:
        if parameter is not None:
            init.uniform_(parameter, -bound, bound)

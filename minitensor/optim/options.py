"""Hyperparameters: their types, and reading them with their checks."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Required, TypeAlias, TypedDict

import numpy as np

from minitensor.core import dtypes
from minitensor.core.tensor import Tensor

# A float, or a one-element tensor that is read at every step and never written.
Rate: TypeAlias = float | Tensor
Betas: TypeAlias = tuple[Rate, Rate]
ExcludeFn: TypeAlias = Callable[[Tensor], bool]


class ParamGroup(TypedDict):
    """What every optimizer's parameter groups have."""

    params: list[Tensor]
    lr: Rate


class NewGroup(TypedDict, total=False):
    """A group as a caller gives it: options that are left out take the optimizer's defaults."""

    params: Required[Tensor | Iterable[Tensor]]
    lr: Rate


def read_options(owner: str, group: Mapping[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """A group's options as plain Python values, checked."""
    names = list(known)
    if len(group) != len(names) + 1 or not all([name in group for name in names]):
        strange = sorted(map(str, group.keys() ^ {"params", *names}))
        raise ValueError(f"{owner}: a group's keys are 'params' and {names}; check {strange}")
    options = {}
    for name in names:
        try:
            options[name] = _READERS.get(name, _as_it_is)(group[name])
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{owner}: {name} {error}, got {group[name]!r}") from None
    return options


def _as_it_is(value: Any) -> Any:
    return value


def _amount(value: Any) -> float:
    if type(value) is float and 0 <= value < math.inf:
        return value
    if isinstance(value, Tensor):
        if value.size != 1 or value.dtype not in dtypes.REAL | dtypes.INTEGER:
            raise ValueError("must be one real number")
    elif isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError("must be a number or a one-element Tensor")
    number = float(value)
    if not 0 <= number < math.inf:
        raise ValueError("must be finite and not negative")
    return number


def _betas(value: Any) -> tuple[float, float]:
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise ValueError("must be a pair")
    first, second = _amount(value[0]), _amount(value[1])
    if first >= 1 or second >= 1:
        raise ValueError("must each be below 1")
    return first, second


def _flag(value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError("must be True or False")
    return bool(value)


def _count(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError("must be an integer")
    if int(value) < 1:
        raise ValueError("must be at least 1")
    return int(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("lr", "eps", "weight_decay", "momentum", "dampening"), _amount),
    **dict.fromkeys(("nesterov", "amsgrad", "maximize", "always_adapt"), _flag),
    "betas": _betas,
    "batch_num": _count,
}

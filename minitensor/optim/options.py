"""Hyperparameters: their types, and reading them with their checks."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, Required, TypeAlias, TypedDict, TypeVar

import numpy as np

from minitensor.core import dtypes
from minitensor.core.tensor import Tensor

_T = TypeVar("_T")

# A float, or a one-element tensor that is read at every step and never written.
Rate: TypeAlias = float | Tensor
# A parameter, alone or with its name as `named_parameters` gives it.
Param: TypeAlias = Tensor | tuple[str, Tensor]
Betas: TypeAlias = tuple[Rate, Rate]
ExcludeFn: TypeAlias = Callable[[Tensor], bool]
# A group as a step has read it: checked, and with floats in place of tensors.
Options: TypeAlias = Mapping[str, Any]
Readers: TypeAlias = Mapping[str, Callable[[Any], Any]]


class ParamGroup(TypedDict):
    """What every optimizer's parameter groups have."""

    params: list[Tensor]
    param_names: NotRequired[list[str]]
    lr: Rate


class NewGroup(TypedDict, total=False):
    """A group as a caller gives it: options that are left out take the optimizer's defaults."""

    params: Required[Tensor | Iterable[Param]]
    lr: Rate


class ParamState(TypedDict):
    """What every optimizer keeps for a parameter. A half-precision one has a float32 `master`."""

    step: int
    master: NotRequired[Tensor]


def read_options(
    owner: str, group: Mapping[str, Any], known: Mapping[str, object], readers: Readers
) -> dict[str, Any]:
    """A group with its options as plain Python values, checked."""
    if odd := (group.keys() - {"param_names"}) ^ {"params", *known}:
        strange = sorted(map(str, odd))
        raise ValueError(f"{owner}: a group's keys are 'params' and {list(known)}; check {strange}")
    options = dict(group)
    for name in known:
        if reader := readers.get(name):
            options[name] = read(owner, name, reader, group[name])
    return options


def read(owner: str, name: str, reader: Callable[[Any], _T], value: object) -> _T:
    """What a reader makes of a value. An error says whose value it is."""
    try:
        return reader(value)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{owner}: {name} {error}, got {value!r}") from None


def amount(value: Any) -> float:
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


def real(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError("must be a number")
    if not math.isfinite(value):
        raise ValueError("must be finite")
    return float(value)


def fraction(value: Any) -> float:
    number = amount(value)
    if number > 1:
        raise ValueError("must be at most 1")
    return number


def _pair(value: Any) -> tuple[float, float]:
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise ValueError("must be a pair")
    return amount(value[0]), amount(value[1])


def _betas(value: Any) -> tuple[float, float]:
    first, second = _pair(value)
    if first >= 1 or second >= 1:
        raise ValueError("must each be below 1")
    return first, second


def _etas(value: Any) -> tuple[float, float]:
    shrink, grow = _pair(value)
    if not 0 < shrink < 1 < grow:
        raise ValueError("must be one factor between 0 and 1, and one above 1")
    return shrink, grow


def _bounds(value: Any) -> tuple[float, float]:
    least, most = _pair(value)
    if least > most:
        raise ValueError("must have the smaller first")
    return least, most


def flag(value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError("must be True or False")
    return bool(value)


def whole(value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError("must be an integer")
    if int(value) < least:
        raise ValueError(f"must be at least {least}")
    return int(value)


def count(value: Any) -> int:
    return whole(value, 1)


def function(value: Any) -> Any:
    if not callable(value):
        raise TypeError("must be a function")
    return value


def one_of(*choices: str | None) -> Callable[[Any], Any]:
    def choice(value: Any) -> Any:
        if not isinstance(value, str | None) or value not in choices:
            raise ValueError(f"must be {' or '.join(map(repr, choices))}")
        return value

    return choice


# How the built-in optimizers read each option.
READERS: Readers = {
    **dict.fromkeys(("lr", "eps", "weight_decay", "momentum", "dampening"), amount),
    **dict.fromkeys(("alpha", "lambd", "t0", "lr_decay", "momentum_decay"), amount),
    **dict.fromkeys(("initial_accumulator_value", "tolerance_grad", "tolerance_change"), amount),
    **dict.fromkeys(("nesterov", "amsgrad", "maximize", "always_adapt"), flag),
    **dict.fromkeys(("centered", "decoupled_weight_decay"), flag),
    **dict.fromkeys(("batch_num", "max_iter", "max_eval", "history_size"), count),
    "rho": fraction,
    "betas": _betas,
    "etas": _etas,
    "step_sizes": _bounds,
    "line_search_fn": one_of("strong_wolfe", None),
}

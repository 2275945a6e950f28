# Made from the source by tools/make_stubs.py.
"""Hyperparameters: their types, and reading them with their checks."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Required, TypeAlias, TypedDict
from minitensor.core.tensor import Tensor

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

def _as_it_is(value: Any) -> Any: ...
def _amount(value: Any) -> float: ...
def _betas(value: Any) -> tuple[float, float]: ...
def _flag(value: Any) -> bool: ...
def _count(value: Any) -> int: ...

_READERS: dict[str, Callable[[Any], Any]] = ...

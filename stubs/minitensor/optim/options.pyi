# Made from the source by tools/make_stubs.py.
"""Hyperparameters: their types, and reading them with their checks."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, Required, TypeAlias, TypedDict, TypeVar
from minitensor.core.tensor import Tensor

_T = TypeVar("_T")
Rate: TypeAlias = float | Tensor
Param: TypeAlias = Tensor | tuple[str, Tensor]
Betas: TypeAlias = tuple[Rate, Rate]
ExcludeFn: TypeAlias = Callable[[Tensor], bool]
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

def read(owner: str, name: str, reader: Callable[[Any], _T], value: object) -> _T:
    """What a reader makes of a value. An error says whose value it is."""

def amount(value: Any) -> float: ...
def real(value: Any) -> float: ...
def fraction(value: Any) -> float: ...
def _pair(value: Any) -> tuple[float, float]: ...
def _betas(value: Any) -> tuple[float, float]: ...
def _etas(value: Any) -> tuple[float, float]: ...
def _bounds(value: Any) -> tuple[float, float]: ...
def flag(value: Any) -> bool: ...
def whole(value: Any, least: int = 0) -> int: ...
def count(value: Any) -> int: ...
def function(value: Any) -> Any: ...
def one_of(*choices: str | None) -> Callable[[Any], Any]: ...

READERS: Readers = ...

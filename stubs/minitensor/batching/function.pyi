# Made from the source by tools/make_stubs.py.
"""vmap: taking a function's arguments apart into samples, and putting its results together."""

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar
from minitensor.core.batches import Level
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_R = TypeVar("_R")
MappedAxes: TypeAlias = "int | Sequence[MappedAxes] | dict[Any, Any] | None"

def vmap(
    f: Callable[_P, _R], in_axes: MappedAxes = 0, out_axes: MappedAxes = 0
) -> Callable[_P, _R]:
    """The function that does to each sample of a batch what `f` does to one.

    `in_axes` says which axis of the arguments holds the samples, or is None for an argument that
    they share; a tuple has one for each argument. `out_axes` says where that axis goes in the
    results. Arguments and results may be nested tuples, lists and dicts. Keywords are shared.

    >>> mt.vmap(mt.matmul, in_axes=(None, 0))(mt.ones(2, 3), mt.ones(5, 3)).shape
    (5, 2)
    >>> mt.vmap(mt.grad(mt.square))(mt.tensor([1.0, 2.0]))
    tensor([2., 4.], shape=(2,), dtype=float32)
    """

def _batch(x: object, axis: int) -> Tensor:
    """An argument with its samples along the first axis."""

def _size(batches: list[Tensor]) -> int: ...
def _enter(level: Level, x: Tensor) -> Tensor: ...
def _leave(level: Level, x: Any, axis: int | None) -> Any: ...

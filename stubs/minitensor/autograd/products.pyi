# Made from the source by tools/make_stubs.py.
"""Products with a function's Jacobian: `jvp` from the right, and `vjp` from the left."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple
from minitensor.core import modes
from minitensor.core.tensor import Tensor

_R = TypeVar("_R")
_Ts = TypeVarTuple("_Ts")

def jvp(f: Callable[..., _R], primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[_R, _R]:
    """`f(*primals)`, and its derivative in the direction of `tangents`.

    Both are tuples, with one item for each argument. Items and results are tensors, or nested
    tuples, lists and dicts of them.

    >>> mt.jvp(mt.square, (mt.tensor(3.0),), (mt.tensor(0.5),))[1]
    tensor(3., shape=(), dtype=float32)
    """

def vjp(f: Callable[[*_Ts], _R], *primals: *_Ts) -> tuple[_R, Callable[[_R], tuple[*_Ts,]]]:
    """`f(*primals)`, and the function from a gradient of that to a gradient for each primal.

    It may be called any number of times. Primals and results are tensors, or nested tuples, lists
    and dicts of them.

    >>> value, pull = mt.vjp(mt.multiply, mt.tensor(2.0), mt.tensor(5.0))
    >>> [grad.item() for grad in pull(mt.tensor(1.0))]
    [5.0, 2.0]
    """

def _call(
    name: str, f: Callable[..., Any], primals: Any, region: modes.Region
) -> tuple[list[Tensor], Any, list[Tensor]]:
    """The stand-ins for the primals, what `f` returns for them, and the tensors in that."""

def _alike(what: str, given: Any, model: Any) -> list[Tensor]:
    """One tensor for each of the model's, with its shape, dtype and device."""

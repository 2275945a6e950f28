# Made from the source by tools/make_stubs.py.
"""Helpers for writing a distribution."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor

__all__ = ["broadcast_all", "lazy_property", "logits_to_probs", "probs_to_logits"]
_T = TypeVar("_T")

class lazy_property(Generic[_T]):
    """An attribute that is worked out at its first use, with gradients even under `no_grad`.

    >>> class Circle:
    ...     @mt.distributions.utils.lazy_property
    ...     def area(self) -> float:
    ...         return 3.14
    >>> Circle().area
    3.14
    """

    _compute: Callable[[Any], _T]
    _name: str

    def __init__(self, compute: Callable[[Any], _T]) -> None: ...
    def __set_name__(self, owner: type, name: str) -> None: ...
    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> _T: ...

def broadcast_all(*values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors and numbers, as tensors of one shape, real floating dtype and device.

    >>> mt.distributions.utils.broadcast_all(mt.ones(2), 3)[1]
    tensor([3., 3.], shape=(2,), dtype=float32)
    """

def parameters(owner: str, *values: Tensor | float) -> tuple[Tensor, ...]:
    """`broadcast_all`, with the name to put in an error."""

def floating(owner: str, *values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors and numbers, as tensors of one real floating dtype and device."""

def is_number(x: object) -> bool: ...
def common_shape(owner: str, *shapes: Shape) -> Shape: ...
def stretched(x: Tensor, shape: Shape) -> Tensor: ...
def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """Probabilities: of the classes along the last axis, or of a 1 if `is_binary`.

    >>> mt.distributions.utils.logits_to_probs(mt.zeros(2))
    tensor([0.5, 0.5], shape=(2,), dtype=float32)
    """

def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """The logarithms of probabilities, or of their odds if `is_binary`.

    >>> mt.distributions.utils.probs_to_logits(mt.tensor(0.5), is_binary=True).item()
    0.0
    """

def log_of(p: Tensor) -> Tensor:
    """log(p), with a gradient of 0 where it is -inf, so that an unused entry gives no NaN."""

def log_of_rest(p: Tensor) -> Tensor:
    """log(1 - p), in the same way."""

def weighted(p: Tensor, x: Tensor) -> Tensor:
    """A term of a mean. Where p is 0 it is 0, as is p's gradient, even if x is infinite or NaN."""

def in_double(formula: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A formula, worked out in float64 because its terms nearly cancel for large parameters."""

def sum_last(x: Tensor, count: int) -> Tensor: ...
def inside_unit(x: Tensor) -> Tensor:
    """Numbers that rounding has taken to 0 or 1, moved back to where logarithms are finite."""

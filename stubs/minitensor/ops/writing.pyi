# Made from the source by tools/make_stubs.py.
"""Writing over a tensor's elements: assignment and the in-place operators.

A write is checked before anything changes, reads its source first if the two overlap, and is
either recorded for autograd or refused.
"""

from collections.abc import Callable
from typing import Any, TypeVar
from minitensor.core.dtypes import DType, Kind
from minitensor.core.op import Elementwise, Gradients, Op
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.scalar_math import Scalar

_T = TypeVar("_T", bound=Tensor)
_DIRECT: dict[str, Op] = ...

class Assign(Elementwise):
    @staticmethod
    def scalar(old: Scalar, new: Scalar) -> Scalar: ...
    def numpy_into(self, old: Array, new: Array, out: Array) -> None: ...
    def vjp(self, grad: Tensor, out: Tensor, old: Tensor, new: Tensor) -> Gradients: ...

def check_kind(name: str, kind: Kind, dtype: DType) -> None:
    """Refuse values of a higher kind than the tensor that is to hold them."""

def as_value(name: str, value: Any, x: Tensor, shape: Shape) -> Tensor:
    """What is to be written to some shape of elements of `x`, as a tensor that fits them."""

@planned
def _number(name: str, given: type, dtype: DType) -> tuple[Callable[[Any], Array], Spec] | None:
    """What makes a number of some type a 0-d array, which may be shared, and its spec."""

@planned
def _spare_axes(name: str, given: Shape, shape: Shape) -> int:
    """How many leading axes of length 1 some values must lose, so as to broadcast to a shape."""

def is_recorded(name: str, x: Tensor, source: object) -> bool:
    """Whether a write to `x` must be recorded. Raises if autograd forbids it."""

def overlap(x: Tensor, source: object) -> bool:
    """Whether writing to `x` might change `source`."""

def assign(name: str, x: Tensor, value: Any, *, reads_old: bool = False) -> None:
    """x[...] = value. `reads_old` says that the value's history already leads to that of `x`."""

def update(name: str, x: _T, other: Operand) -> _T:
    """x = function(x, other) in place, for the function of that name."""

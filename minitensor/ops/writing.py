"""Writing over a tensor's elements: assignment and the in-place operators.

A write is checked before anything changes, reads its source first if the two overlap, and is
either recorded for autograd or refused.
"""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

import minitensor as mt
from minitensor.core import convert
from minitensor.core.device_array import may_overlap
from minitensor.core.dispatch import apply_in_place, as_tensor, check_writable
from minitensor.core.errors import AutogradError, DTypeError, ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import LEAF, Node, node_of, replace
from minitensor.core.op import Elementwise, Gradients, Op, Transform
from minitensor.core.promotion import scalar_kind
from minitensor.core.shapes import Shape, broadcasts_to
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops import arithmetic
from minitensor.ops.windows import Overwrite
from minitensor.scalar_math import Scalar

_T = TypeVar("_T", bound=Tensor)

# The operators that have no need of a temporary.
_DIRECT: dict[str, type[Op]] = {
    op.name: op
    for op in (arithmetic.Add, arithmetic.Subtract, arithmetic.Multiply, arithmetic.Divide)
}


class Assign(Elementwise):
    transforms = (Transform.NONE,)
    computes = False

    @staticmethod
    def scalar(old: Scalar, new: Scalar) -> Scalar:
        return new

    def numpy(self, old: Array, new: Array) -> Array:
        return new

    def vjp(self, grad: Tensor, out: Tensor, old: Tensor, new: Tensor) -> Gradients:
        return lambda: mt.zeros_like(grad), grad


def as_value(name: str, value: Any, x: Tensor, shape: Shape) -> Tensor:
    """What is to be written to some shape of elements of `x`, as a tensor that fits them."""
    dtype, listed = x.dtype, isinstance(value, list | tuple)
    if scalar_kind(type(value)) is not None or listed:
        kind = convert.highest_kind(name, value)
    else:
        kind = as_tensor(name, value).dtype._kind
    if kind > dtype._kind:
        raise DTypeError(
            f"{name}: {kind.name.lower()} values cannot be written to a tensor of {dtype}; "
            "cast one or the other with astype"
        )
    if scalar_kind(type(value)) is not None:
        return convert.from_number(name, value, dtype)
    source = mt.asarray(value, dtype=dtype)
    while source.ndim > len(shape) and source.shape[0] == 1:
        source = source[0]
    if not broadcasts_to(source.shape, shape):
        raise ShapeError(f"{name}: values of shape {source.shape} do not broadcast to {shape}")
    return source if isinstance(value, Tensor) and name != "copy_" else source.to(x.device)


def is_recorded(name: str, x: Tensor, source: object) -> bool:
    """Whether a write to `x` must be recorded. Raises if it may not happen at all."""
    check_writable(name, x)
    if not is_grad_enabled():
        return False
    history = node_of(x if x._base is None else x._base)
    if history is not None and history.op is LEAF:
        raise AutogradError(
            f"{name}: the tensor is a leaf that requires grad, or a view of one; write to it "
            "inside `with mt.no_grad():`, or write to a clone()"
        )
    return history is not None or (isinstance(source, Tensor) and source.requires_grad)


def overlap(x: Tensor, source: object) -> bool:
    """Whether writing to `x` might change `source`."""
    return isinstance(source, Tensor) and may_overlap(x._data, source._data)


def assign(name: str, x: Tensor, value: Any, *, reads_old: bool = False) -> None:
    """x[...] = value. `reads_old` says that the value's history already leads to that of `x`."""
    source = as_value(name, value, x, x.shape)
    recorded = is_recorded(name, x, source)
    if overlap(x, source):
        source = source.clone()
    base = x if x._base is None else x._base
    parents = [None if reads_old and base is x else node_of(base), node_of(source)]
    apply_in_place(Assign(), (0,), x, source, name=name)
    if recorded:
        op = Assign() if base is x else Overwrite.of(x, base)
        replace(base, Node(op, base._spec, parents, [base._spec, source._spec]))


def update(name: str, x: _T, other: Operand) -> _T:
    """x = function(x, other) in place, for the function of that name."""
    if isinstance(other, np.ndarray):
        other = as_tensor(name, other)
    recorded = is_recorded(name, x, other)
    same_dtype = not isinstance(other, Tensor) or other.dtype is x.dtype
    if name in _DIRECT and same_dtype and not recorded and not overlap(x, other):
        apply_in_place(_DIRECT[name](), (0,), x, other)
        return x
    left: Tensor = x
    if recorded and name not in ("add", "subtract"):  # the gradient needs the values as they were
        left = x.clone()
        other = (
            other.clone() if isinstance(other, Tensor) and other._version is x._version else other
        )
    result = getattr(mt, name)(left, other)
    if result.shape != x.shape:
        raise ShapeError(f"{name}: a result of shape {result.shape} does not fit in {x.shape}")
    assign(name, x, result, reads_old=True)
    return x

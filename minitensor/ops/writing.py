"""Writing over a tensor's elements: assignment and the in-place operators.

A write is checked before anything changes, reads its source first if the two overlap, and is
either recorded for autograd or refused.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

import minitensor as mt
from minitensor.core import convert
from minitensor.core.device_array import may_overlap
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply_in_place, as_tensor, check_writable
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import AutogradError, DTypeError, ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import LEAF, Node, node_of, replace
from minitensor.core.op import Elementwise, Gradients, Op, Transform
from minitensor.core.plan import planned
from minitensor.core.promotion import scalar_kind
from minitensor.core.scalars import scalar_operands
from minitensor.core.shapes import Shape, broadcasts_to
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Operand, Tensor, wrap
from minitensor.core.watching import made
from minitensor.ops import arithmetic
from minitensor.ops.families import cast
from minitensor.ops.windows import Overwrite
from minitensor.scalar_math import Scalar

_T = TypeVar("_T", bound=Tensor)

# The operators that have no need of a temporary.
_DIRECT: dict[str, Op] = {
    op.name: op()
    for op in (arithmetic.Add, arithmetic.Subtract, arithmetic.Multiply, arithmetic.Divide)
}


class Assign(Elementwise):
    transforms = (Transform.NONE,)
    computes = may_warn = False

    @staticmethod
    def scalar(old: Scalar, new: Scalar) -> Scalar:
        return new

    def numpy_into(self, old: Array, new: Array, out: Array) -> None:
        out[...] = new

    def vjp(self, grad: Tensor, out: Tensor, old: Tensor, new: Tensor) -> Gradients:
        return lambda: mt.zeros_like(grad), grad


_ASSIGN = Assign()


def check_kind(name: str, kind: Kind, dtype: DType) -> None:
    """Refuse values of a higher kind than the tensor that is to hold them."""
    if kind > dtype._kind:
        raise DTypeError(
            f"{name}: {kind.name.lower()} values cannot be written to a tensor of {dtype}; "
            "cast one or the other with astype"
        )


def as_value(name: str, value: Any, x: Tensor, shape: Shape) -> Tensor:
    """What is to be written to some shape of elements of `x`, as a tensor that fits them."""
    dtype = x._spec.dtype
    if isinstance(value, Tensor):
        spec = value._spec
        if spec.dtype is dtype and spec.shape == shape and spec.device is x._spec.device:
            return value
    elif number := _number(name, type(value), dtype):
        as_array, spec = number
        return made(wrap(as_array(value), spec))
    if isinstance(value, (list, tuple)):
        check_kind(name, convert.highest_kind(name, value), dtype)
    else:
        check_kind(name, as_tensor(name, value)._spec.dtype._kind, dtype)
    source = cast(value, dtype) if isinstance(value, Tensor) else mt.asarray(value, dtype=dtype)
    for _ in range(_spare_axes(name, source._spec.shape, shape)):
        source = source[0]
    if isinstance(value, Tensor) and name != "copy_":
        return source
    return mt.astype(source, dtype, copy=False, device=x._spec.device)


@planned
def _number(name: str, given: type, dtype: DType) -> tuple[Callable[[Any], Array], Spec] | None:
    """What makes a number of some type a 0-d array, which may be shared, and its spec."""
    if (kind := scalar_kind(given)) is None:
        return None
    check_kind(name, kind, dtype)
    return scalar_operands(name, dtype, given), dense((), dtype)


@planned
def _spare_axes(name: str, given: Shape, shape: Shape) -> int:
    """How many leading axes of length 1 some values must lose, so as to broadcast to a shape."""
    own = given
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    if not broadcasts_to(own, shape):
        raise ShapeError(f"{name}: values of shape {own} do not broadcast to {shape}")
    return len(given) - len(own)


def is_recorded(name: str, x: Tensor, source: object) -> bool:
    """Whether a write to `x` must be recorded. Raises if autograd forbids it."""
    base = x if x._base is None else x._base
    if not (base._tracked or getattr(source, "_tracked", False)) or not is_grad_enabled():
        return False
    check_writable(name, x)  # before a history is made
    history = node_of(base)
    if history is not None and history.op is LEAF:
        raise AutogradError(
            f"{name}: the tensor is a leaf that requires grad, or a view of one; write to it "
            "inside `with mt.no_grad():`, or write to a clone()"
        )
    return history is not None or (isinstance(source, Tensor) and source.requires_grad)


def overlap(x: Tensor, source: object) -> bool:
    """Whether writing to `x` might change `source`."""
    if not isinstance(source, Tensor):
        return False
    if x._spec.device is not CPU or source._spec.device is not CPU:
        return may_overlap(x._data, source._data)
    target, array = x._data, source._data
    if array.base is None:  # if each has memory of its own, that is quicker to see
        owner = target.base
        if owner is None or (type(owner) is np.ndarray and owner.base is None):
            return target is array or owner is array
    return np.may_share_memory(target, array)


def assign(name: str, x: Tensor, value: Any, *, reads_old: bool = False) -> None:
    """x[...] = value. `reads_old` says that the value's history already leads to that of `x`."""
    source = as_value(name, value, x, x._spec.shape)
    recorded = is_recorded(name, x, source)
    if overlap(x, source):
        source = source.clone()
    if not recorded:
        apply_in_place(_ASSIGN, (0,), x, source, name=name)
        return
    base = x if x._base is None else x._base
    parents = [None if reads_old and base is x else node_of(base), node_of(source)]
    apply_in_place(_ASSIGN, (0,), x, source, name=name)
    op = _ASSIGN if base is x else Overwrite.of(x, base)
    replace(base, Node(op, base._spec, parents, [base._spec, source._spec]))


def update(name: str, x: _T, other: Operand) -> _T:
    """x = function(x, other) in place, for the function of that name."""
    if type(other) is not Tensor and isinstance(other, np.ndarray):
        other = as_tensor(name, other)
    recorded = is_recorded(name, x, other)
    same_dtype = not isinstance(other, Tensor) or other._spec.dtype is x._spec.dtype
    if name in _DIRECT and same_dtype and not recorded and not overlap(x, other):
        apply_in_place(_DIRECT[name], (0,), x, other)
        return x
    left: Tensor = x
    if recorded and name not in ("add", "subtract"):  # the gradient needs the values as they were
        left = x.clone()
        other = (
            other.clone() if isinstance(other, Tensor) and other._version is x._version else other
        )
    result = getattr(mt, name)(left, other)
    if result._spec.shape != x._spec.shape:
        raise ShapeError(f"{name}: a result of shape {result.shape} does not fit in {x.shape}")
    assign(name, x, result, reads_old=True)
    return x

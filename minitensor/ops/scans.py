"""Running sums and products, and differences."""

from __future__ import annotations

import functools
from typing import Any, ClassVar

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Gradients, Keep, Op, Reduction, Transform
from minitensor.core.registry import SMALL
from minitensor.core.shapes import as_axis, as_int, with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, conjugate
from minitensor.ops.primitive import Primitive
from minitensor.ops.reductions import WIDEST, Prod, Sum, accumulator
from minitensor.ops.slices import narrow


class Scan(Op):
    """Every state of a reduction along one axis."""

    axis: int

    reduction: ClassVar[type[Reduction]]
    transforms = (Transform.CAST | Transform.CONTIGUOUS,)

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(x.shape, dtype)


class CumulativeSum(Scan):
    reduction = Sum
    keeps = Keep.NOTHING

    def numpy(self, x: Array) -> Any:
        return np.add.accumulate(x, self.axis, WIDEST[x.dtype.kind])

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (apply(self, grad.flip(self.axis)).flip(self.axis),)


class CumulativeProd(Scan):
    reduction = Prod

    def numpy(self, x: Array) -> Any:
        return np.cumprod(x, self.axis, accumulator(as_dtype(x.dtype)))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        # The gradient at k is x[0]...x[k-1] * s[k], where s[k] = grad[k] + x[k+1] * s[k+1].
        x, axis = conjugate(x), self.axis
        before = narrow(cumulative_prod(x, axis, include_initial=True), axis, 0, -1)
        return (before * carried_back(grad, narrow(x, axis, 1, None), axis),)


class CarryBack(Primitive):
    """`carried_back` in one pass on the CPU, for when it need not be differentiated."""

    axis: int

    def infer(self, dtype: DType, terms: Spec, factors: Spec) -> Spec:
        return dense(terms.shape, dtype)


def carried_back(terms: Tensor, factors: Tensor, axis: int) -> Tensor:
    """s[k] = terms[k] + factors[k] * s[k+1] along an axis. Zeros need no special case."""
    is_plain = not (is_grad_enabled() or terms._spec.batch or factors._spec.batch)
    if (
        is_plain
        and terms.device is CPU
        and terms.dtype in dtypes.WIDE_REAL
        and factors.size >= SMALL
    ):
        return apply(CarryBack(axis), terms, factors)
    terms, factors = (mt.moveaxis(x, axis, 0).contiguous() for x in (terms, factors))
    return mt.moveaxis(_by_halves(terms, factors), 0, axis)


def _by_halves(terms: Tensor, factors: Tensor) -> Tensor:
    """The even places follow the same rule with half as many terms, and then give the odd ones."""
    if len(terms) < 2:
        return terms
    even, odd, of_even, of_odd = terms[::2], terms[1::2], factors[::2], factors[1::2]
    pairs, inner = len(odd), len(of_odd)
    even = _with_tail(even[:pairs] + of_even * odd, even)
    even = _by_halves(even, of_even[:inner] * of_odd)
    odd = _with_tail(odd[:inner] + of_odd * even[1:], odd)
    return _with_tail(mt.stack([even[:pairs], odd], 1).flatten(0, 1), even, pairs)


def _with_tail(head: Tensor, x: Tensor, start: int | None = None) -> Tensor:
    tail = x[len(head) if start is None else start :]
    return mt.concat([head, tail]) if len(tail) else head


@functools.cache
def _total_type(dtype: DType) -> DType:
    return dtype if dtype in dtypes.FLOATING else as_dtype(accumulator(dtype))


def _scan(
    op: type[Scan], x: Tensor, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Tensor:
    x = as_tensor(op.name, x)
    if axis is None and x.ndim > 1:
        raise ShapeError(f"{op.name}: shape {x.shape} has several axes, so give one as `axis`")
    x = x if x.ndim else x[None]
    axis = as_axis(op.name, axis or 0, x.ndim)
    dtype = _total_type(x._spec.dtype) if dtype is None else as_dtype(dtype)
    result = apply(op(axis), cast(x, dtype))
    if not initial:
        return result
    first = mt.full(
        with_length(x.shape, axis, 1), op.reduction.start(dtype), dtype=dtype, device=x.device
    )
    return mt.concat([first, result], axis=axis)


def cumulative_sum(
    x: Tensor,
    /,
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running sum along an axis, with the dtype that `sum` would have.

    >>> mt.cumulative_sum(mt.tensor([1, 2, 3]), include_initial=True)
    tensor([0, 1, 3, 6], shape=(4,), dtype=int64)
    """
    return _scan(CumulativeSum, x, axis, dtype, include_initial)


def cumulative_prod(
    x: Tensor,
    /,
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running product along an axis, with the dtype that `prod` would have."""
    return _scan(CumulativeProd, x, axis, dtype, include_initial)


def diff(
    x: Tensor,
    /,
    axis: int = -1,
    *,
    n: int = 1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Differences of neighbours along an axis, taken `n` times; for booleans, inequality."""
    axis = as_axis("diff", axis, as_tensor("diff", x).ndim)
    if as_int("diff", n) < 0:
        raise ValueError(f"diff: n must not be negative, got {n}")
    x = as_tensor("diff", x)
    if prepend is not None or append is not None or n == 0:
        x = mt.concat([part for part in (prepend, x, append) if part is not None], axis=axis)
    dtype = x.dtype
    x = cast(x, dtypes.compute_dtype(dtype))
    for _ in range(min(n, x.shape[axis])):
        later, earlier = narrow(x, axis, 1, None), narrow(x, axis, 0, -1)
        x = later != earlier if dtype is dtypes.bool_ else later - earlier
    return cast(x, dtype)

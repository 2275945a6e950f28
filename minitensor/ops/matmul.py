"""Matrix products, and the contractions that are made of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor, view
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.op import Gradients, Keep, Op, Transform
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, as_axes, as_axis, as_int, broadcast
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import conjugate
from minitensor.ops.views import Reshape


def _swapped(values: Shape, swap: bool) -> Shape:
    return (*values[:-2], values[-1], values[-2]) if swap else values


class Matmul(Op):
    """a @ b for stacks of matrices, plus a bias vector if there is a third operand.

    As in BLAS, either factor may be given as its transpose. So a linear layer and its gradients
    make no views, and each gradient comes out contiguous.
    """

    transpose_a: bool
    transpose_b: bool

    transforms = (Transform.CAST, Transform.CAST, Transform.CAST | Transform.CONTIGUOUS)
    keeps = Keep.OTHERS

    def factors(self, a: Spec, b: Spec) -> list[tuple[Shape, Shape]]:
        """The shape and strides of each factor as it is multiplied."""
        pairs = (a, self.transpose_a), (b, self.transpose_b)
        return [(_swapped(x.shape, t), _swapped(x.broadcast_strides(x.shape), t)) for x, t in pairs]

    def infer(self, dtype: DType, a: Spec, b: Spec, bias: Spec | None = None) -> Spec:
        (left, _), (right, _) = self.factors(a, b)
        if left[-1] != right[-2]:
            raise ShapeError(
                f"shapes {left} and {right} do not multiply: the first has {left[-1]} columns "
                f"and the second {right[-2]} rows; one may need transposing"
            )
        if bias is not None and bias.shape != right[-1:]:
            raise ShapeError(f"the bias has shape {bias.shape}, but there are {right[-1]} columns")
        return dense((*broadcast([left[:-2], right[:-2]]), left[-2], right[-1]), dtype)

    def numpy_into(self, a: Array, b: Array, *rest: Array) -> None:
        if a.itemsize == 2 and a.dtype.kind not in "iu":  # half precision is rounded only once
            wide = [x.astype(np.float32) for x in (a, b, *rest)]
            self.numpy_into(*wide)
            rest[-1][...] = wide[-1]
            return
        np.matmul(a.mT if self.transpose_a else a, b.mT if self.transpose_b else b, out=rest[-1])
        if len(rest) == 2:
            np.add(rest[1], rest[0], out=rest[1])

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        """For two matrices, `dot` takes half the time of `np.matmul`."""
        if (
            result.ndim != 2
            or result.dtype not in dtypes.WIDE_REAL
            or operands[0].size < 2
            or operands[1].size < 2
        ):
            return None  # with one element it would scale by it, and make 0 of 0 * inf
        ta, tb = self.transpose_a, self.transpose_b

        def product(a: Array, b: Array, bias: Array | None = None) -> Array:
            out: Array = (a.T if ta else a).dot(b.T if tb else b)
            return out if bias is None else np.add(out, bias, out)

        return product

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor, *bias: Tensor) -> Gradients:
        for_a, for_b = _GRADIENTS[self.transpose_a, self.transpose_b]

        def of_a() -> Tensor:
            if self.transpose_a:
                return _gradient(for_a, conjugate(b), grad, a._spec)
            return _gradient(for_a, grad, conjugate(b), a._spec)

        def of_b() -> Tensor:
            if self.transpose_b:
                return _gradient(for_b, grad, conjugate(a), b._spec)
            return _gradient(for_b, conjugate(a), grad, b._spec)

        return (of_a, of_b, grad) if bias else (of_a, of_b)


class VectorProduct(Op):
    """a @ b for a vector and a matrix or two vectors, with none of the views that Matmul needs."""

    name = "matmul"
    accepts = dtypes.REAL
    keeps = Keep.OTHERS

    def numpy_into(self, a: Array, b: Array, out: Array) -> None:
        _PLAIN.numpy_into(a, b, out)

    def infer(self, dtype: DType, a: Spec, b: Spec) -> Spec:
        return dense(a.shape[:-1] + b.shape[1:], dtype)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients:
        return (
            lambda: b @ grad if b.ndim == 2 else grad[..., None] * b,
            lambda: grad @ a if a.ndim == 2 else (a[:, None] if b.ndim == 2 else a) * grad,
        )


_PLAIN, _WITH_VECTOR, _OVER_ROWS = Matmul(False, False), VectorProduct(), Matmul(True, False)
# The products that give the gradients of a and of b, by which of those were transposed.
_GRADIENTS = {
    (False, False): (Matmul(False, True), _OVER_ROWS),
    (False, True): (_PLAIN, _OVER_ROWS),
    (True, False): (Matmul(False, True), _PLAIN),
    (True, True): (Matmul(True, True), Matmul(True, True)),
}


def _gradient(op: Matmul, x: Tensor, y: Tensor, operand: Spec) -> Tensor:
    """An operand's gradient. That of `w.T` is transposed too, so that the one of `w` is dense."""
    if operand.contiguous or operand.strides[-2] != operand.dtype.itemsize:
        return _summed(op, x, y, operand.shape)
    turned = Matmul(not op.transpose_b, not op.transpose_a)
    return mt.matrix_transpose(_summed(turned, y, x, _swapped(operand.shape, True)))


def _summed(op: Matmul, x: Tensor, y: Tensor, shape: Shape) -> Tensor:
    """A product of some shape. The batch axes that this lacks join the product's own sum."""
    left, right = x._spec.shape, y._spec.shape
    if len(left) == len(right) == 2:
        return apply(op, x, y)
    if op is _OVER_ROWS and len(shape) == 2 and left[:-1] == right[:-1]:
        return apply(op, _as_rows(x), _as_rows(y))  # the usual case: a layer's weight
    batch, axes = _spread(left, right, shape)
    if not axes and left[-2 if op.transpose_a else -1] == 1:  # outer products, as for `vecdot`
        return (x.mT if op.transpose_a else x) * (y.mT if op.transpose_b else y)
    if not axes:
        return apply(op, x, y)

    def tall(z: Tensor) -> Tensor:
        z = mt.moveaxis(z.broadcast_to((*batch, *z.shape[-2:])), axes, range(-len(axes) - 2, -2))
        return z.flatten(-len(axes) - 2, -2)

    x, y = tall(x if op.transpose_a else x.mT), tall(y.mT if op.transpose_b else y)
    total = apply(_OVER_ROWS, x, y)
    return total if total.shape == shape else total.reshape(shape)


@planned
def _spread(left: Shape, right: Shape, own: Shape) -> tuple[Shape, tuple[int, ...]]:
    """A product's batch, and the axes of it along which an operand was broadcast."""
    batch = broadcast([left[:-2], right[:-2]])
    own = (1,) * (len(batch) + 2 - len(own)) + own
    return batch, tuple([axis for axis, length in enumerate(batch) if own[axis] != length])


def _as_rows(x: Tensor) -> Tensor:
    return view(_stacking(x._spec.shape), x) if x._spec.contiguous else x.flatten(0, -2)


@planned
def _stacking(shape: Shape) -> Reshape:
    return Reshape((math.prod(shape[:-1]), shape[-1]))


def matmul(x1: Tensor | Array, x2: Tensor | Array, /) -> Tensor:
    """x1 @ x2. Axes before the last two broadcast, and a vector counts as a row or a column.

    >>> mt.matmul(mt.ones(5, 2, 3), mt.ones(3)).shape
    (5, 2)
    """
    a, b = as_tensor("matmul", x1), as_tensor("matmul", x2)
    left, right = a._spec, b._spec
    if left.ndim >= 2 and right.ndim >= 2:
        return apply(_PLAIN, a, b)
    if not left.ndim or not right.ndim or left.shape[-1] != right.shape[-min(right.ndim, 2)]:
        raise ShapeError(f"matmul: shapes {a.shape} and {b.shape} have no common inner axis")
    plain = left.dtype in dtypes.REAL and right.dtype is left.dtype
    if plain and left.ndim + right.ndim <= 3 and left.device is right.device is CPU:
        return apply(_WITH_VECTOR, a, b)
    result = matmul(a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None])
    return mt.squeeze(result, [axis for axis, x in ((-2, a), (-1, b)) if x.ndim == 1])


def tensordot(
    x1: Tensor, x2: Tensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Tensor:
    """The sum of products over pairs of axes; an integer pairs x1's last with x2's first."""
    a, b = as_tensor("tensordot", x1), as_tensor("tensordot", x2)
    if not isinstance(axes, tuple | list):
        if as_int("tensordot", axes) < 0:
            raise ShapeError(f"tensordot: the number of axes must not be negative, got {axes}")
        axes = range(-axes, 0), range(axes)
    of_a, of_b = as_axes("tensordot", axes[0], a.ndim), as_axes("tensordot", axes[1], b.ndim)
    summed = [a.shape[i] for i in of_a]
    if summed != [b.shape[i] for i in of_b]:
        raise ShapeError(
            f"tensordot: axes {of_a} of {a.shape} do not match axes {of_b} of {b.shape}"
        )
    a = mt.moveaxis(a, of_a, range(-len(summed), 0))
    b = mt.moveaxis(b, of_b, range(len(summed)))
    rows = a.shape[: a.ndim - len(summed)]
    columns = b.shape[len(summed) :]
    inner = math.prod(summed)
    result = a.reshape(math.prod(rows), inner) @ b.reshape(inner, math.prod(columns))
    return result.reshape(rows + columns)


def vectors_last(name: str, x1: Tensor, x2: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Two operands with their vectors, which must have one length, along the last axis."""
    a, b = as_tensor(name, x1), as_tensor(name, x2)
    if as_int(name, axis) >= 0:
        axis -= max(a.ndim, b.ndim)
        axis = axis if axis < 0 else axis + max(a.ndim, b.ndim)
    if a.shape[as_axis(name, axis, a.ndim)] != b.shape[as_axis(name, axis, b.ndim)]:
        raise ShapeError(f"{name}: shapes {a.shape} and {b.shape} differ along axis {axis}")
    return mt.moveaxis(a, axis, -1), mt.moveaxis(b, axis, -1)


def vecdot(x1: Tensor, x2: Tensor, /, axis: int = -1) -> Tensor:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast."""
    a, b = vectors_last("vecdot", x1, x2, axis)
    return mt.squeeze(conjugate(a)[..., None, :] @ b[..., None], (-2, -1))

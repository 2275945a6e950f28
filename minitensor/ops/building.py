"""Matrices and tables with a structure: diagonals, blocks, products of sets, and indices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import apply_in_place, apply_many, as_tensor, view
from minitensor.core.dtypes import DTypeLike, Kind, as_dtype
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import record
from minitensor.core.promotion import promote
from minitensor.core.shapes import Shape, ShapeLike, as_axes, as_int, as_ints, check_shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.creation import finished, plain_numbers
from minitensor.ops.families import cast
from minitensor.ops.gathering import checked
from minitensor.ops.random import check_holds
from minitensor.ops.slices import Assemble, Diagonal, Part
from minitensor.ops.sorting import Nonzero
from minitensor.ops.views import tensor_list
from minitensor.ops.writing import Assign


def diag_embed(x: Tensor, /, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Tensor:
    """Matrices, over two new axes, with the last axis of `x` on a diagonal and zeros elsewhere.

    >>> mt.diag_embed(mt.tensor([1, 2]), 1)
    tensor([[0, 1, 0],
            [0, 0, 2],
            [0, 0, 0]], shape=(3, 3), dtype=int64)
    """
    x, offset = as_tensor("diag_embed", x), as_int("diag_embed", offset)
    if not x.ndim:
        raise ShapeError("diag_embed: a 0-d tensor has no last axis; reshape it to (1,) first")
    axes = as_axes("diag_embed", (axis1, axis2), x.ndim + 1)
    shape = list(x.shape[:-1])
    for axis in sorted(axes):
        shape.insert(axis, x.shape[-1] + abs(offset))
    return _among_zeros(tuple(shape), [Diagonal(offset, axes[0], axes[1])], [x])


def _among_zeros(shape: Shape, parts: Sequence[Part], values: Sequence[Tensor]) -> Tensor:
    """A tensor of zeros, with values of one dtype in parts of it that do not meet."""
    whole = mt.zeros(shape, dtype=values[0].dtype, device=values[0].device)
    for part, x in zip(parts, values, strict=True):
        apply_in_place(Assign(), (0,), view(part, whole), x.detach())
    if is_grad_enabled():
        record(Assemble(tuple(parts)), values, [whole], None)
    return whole


def diag(x: Tensor, /, diagonal: int = 0) -> Tensor:
    """A matrix with a vector on a diagonal; or a copy of a diagonal of a matrix.

    >>> mt.diag(mt.tensor([1, 2]))
    tensor([[1, 0],
            [0, 2]], shape=(2, 2), dtype=int64)
    >>> mt.diag(mt.tensor([[1, 2], [3, 4]]), -1)
    tensor([3], shape=(1,), dtype=int64)
    """
    x, offset = as_tensor("diag", x), as_int("diag", diagonal)
    if x.ndim not in (1, 2):
        raise ShapeError(
            f"diag: expected a vector or a matrix, got shape {x.shape}; for stacks use diag_embed "
            "or linalg.diagonal"
        )
    return diag_embed(x, offset) if x.ndim == 1 else mt.linalg.diagonal(x, offset=offset).clone()


class Block(Part):
    top: int
    bottom: int
    left: int
    right: int

    def view(self, array: Array) -> Array:
        return array[self.top : self.bottom, self.left : self.right]


def block_diag(*blocks: Tensor) -> Tensor:
    """A matrix with these blocks along its diagonal. A vector counts as a row.

    >>> mt.block_diag(mt.tensor([1, 2]), mt.tensor(3))
    tensor([[1, 2, 0],
            [0, 0, 3]], shape=(2, 3), dtype=int64)
    """
    parts = tensor_list("block_diag", blocks)
    if not parts or any(x.ndim > 2 for x in parts):
        raise ShapeError(
            f"block_diag: expected some matrices, got shapes {[x.shape for x in parts]}"
        )
    parts = [x.reshape((1,) * (2 - x.ndim) + x.shape) for x in parts]
    dtype, top, left, places = mt.result_type(*parts), 0, 0, []
    for x in parts:
        bottom, right = top + x.shape[0], left + x.shape[1]
        places.append(Block(top, bottom, left, right))
        top, left = bottom, right
    return _among_zeros((top, left), places, [cast(x, dtype) for x in parts])


def kron(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The Kronecker product: blocks like x2, each times one element of x1.

    >>> mt.kron(mt.tensor([1, 10]), mt.tensor([1, 2, 3]))
    tensor([ 1,  2,  3, 10, 20, 30], shape=(6,), dtype=int64)
    """
    a, b = as_tensor("kron", x1), as_tensor("kron", x2)
    pairs = list(itertools.zip_longest(a.shape[::-1], b.shape[::-1], fillvalue=1))[::-1]
    outer = a.reshape([length for n, _ in pairs for length in (n, 1)])
    inner = b.reshape([length for _, n in pairs for length in (1, n)])
    return (outer * inner).reshape([m * n for m, n in pairs])


def _vectors(name: str, *given: Tensor) -> list[Tensor]:
    vectors = tensor_list(name, given)
    if not vectors or any(x.ndim != 1 for x in vectors):
        raise ShapeError(f"{name}: expected vectors, got shapes {[x.shape for x in vectors]}")
    return vectors


def cartesian_prod(*vectors: Tensor) -> Tensor:
    """A row for each way to take one element from each vector. One vector alone stays a vector.

    >>> mt.cartesian_prod(mt.tensor([1, 2]), mt.tensor([7]))
    tensor([[1, 7],
            [2, 7]], shape=(2, 2), dtype=int64)
    """
    grids = mt.meshgrid(*_vectors("cartesian_prod", *vectors), indexing="ij")
    return grids[0] if len(grids) == 1 else mt.stack([x.reshape(-1) for x in grids], 1)


def combinations(x: Tensor, /, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` of a vector's elements, in the order of `itertools`.

    >>> mt.combinations(mt.tensor([1, 2, 3]))
    tensor([[1, 2],
            [1, 3],
            [2, 3]], shape=(3, 2), dtype=int64)
    """
    (x,) = _vectors("combinations", x)
    if as_int("combinations", r) < 0:
        raise ValueError(f"combinations: r must not be negative, got {r}")
    length = len(x) + max(r - 1, 0) * bool(with_replacement)
    check_shape((math.comb(length, r), r), 8)
    chosen = _rising(length, r, x.device)
    return mt.take(x, chosen - mt.arange(r, device=x.device) if with_replacement else chosen)


def _rising(length: int, r: int, device: DeviceLike) -> Tensor:
    """All rows of r rising numbers below a length. Each turn adds a column, and more rows."""
    rows = mt.empty((int(r <= length), r), dtype=dtypes.int64, device=device)
    last, columns = mt.full(1, -1, device=device), list[Tensor]()
    for top in range(length - r, length) if r <= length else ():  # the largest in this column
        ends = mt.cumulative_sum(top - last)
        places = mt.arange(math.comb(top + 1, len(columns) + 1), device=device)
        before = mt.searchsorted(ends, places, side="right")
        last = top + 1 + places - mt.take(ends, before)
        columns = [*[mt.take(column, before) for column in columns], last]
    return mt.stack(columns, 1) if columns else rows


def _triangle(
    name: str, row: int, col: int, offset: int, dtype: DTypeLike | None, device: DeviceLike | None
) -> Tensor:
    row, col, offset = as_ints(name, (row, col, offset))
    dtype = as_dtype(dtype, dtypes.int64)
    check_shape((row, col))
    check_holds(name, 0, max(row, col) - 1, dtype)
    # The mask is made where it is wanted. Its count follows from the sizes, so nothing is read.
    is_lower, offset = name == "tril_indices", min(max(offset, -row), col)
    below = int(np.clip(np.arange(row) + offset + is_lower, 0, col).sum())
    kept = (mt.tril if is_lower else mt.triu)(
        mt.ones(row, col, dtype=dtypes.bool_, device=device), k=offset
    )
    return cast(
        mt.stack(apply_many(Nonzero(below if is_lower else row * col - below), kept)), dtype
    )


def tril_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """The rows, and then the columns, of the elements that `tril` keeps in a matrix.

    >>> mt.tril_indices(2, 2)
    tensor([[0, 1, 1],
            [0, 0, 1]], shape=(2, 3), dtype=int64)
    """
    return _triangle("tril_indices", row, col, offset, dtype, device)


def triu_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """The rows, and then the columns, of the elements that `triu` keeps in a matrix.

    >>> mt.triu_indices(3, 3, 1)
    tensor([[0, 0, 1],
            [1, 2, 2]], shape=(2, 3), dtype=int64)
    """
    return _triangle("triu_indices", row, col, offset, dtype, device)


def unravel_index(indices: Tensor, /, shape: ShapeLike) -> tuple[Tensor, ...]:
    """For places in a flattened tensor of some shape, their indices along each axis.

    >>> [index.item() for index in mt.unravel_index(mt.tensor(5), (2, 3))]
    [1, 2]
    """
    shape = as_ints("unravel_index", shape)
    check_shape(shape)
    flat = checked("unravel_index", indices, math.prod(shape))
    return tuple(flat // math.prod(shape[axis + 1 :]) % n for axis, n in enumerate(shape))


def logspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    base: float = 10.0,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
    requires_grad: bool = False,
) -> Tensor:
    """`base` to the powers `linspace(start, stop, num)`.

    >>> mt.logspace(0, 2, 3)
    tensor([  1.,  10., 100.], shape=(3,), dtype=float32)
    """
    kind = plain_numbers("logspace", start, stop, base)[1]
    wide = promote([dtypes.float64, kind])
    powers = base ** mt.linspace(start, stop, num, dtype=wide, device=device, endpoint=endpoint)
    return finished(cast(powers, as_dtype(dtype, promote([Kind.REAL, kind]))), None, requires_grad)

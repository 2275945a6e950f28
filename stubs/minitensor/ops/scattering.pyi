# Made from the source by tools/make_stubs.py.
"""Copies of a tensor with values written, added or folded in at some indices.

The `scatter` functions take an index for each value, and the `index` functions one for each slice.
"""

from typing import Any, Literal, NamedTuple, TypeAlias
import numpy as np
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Number, Tensor
from minitensor.ops.gathering import Scatter

Reduce: TypeAlias = Literal["sum", "prod", "mean", "amax", "amin"]
_FOLDS: dict[str, np.ufunc] = ...

class Places(NamedTuple):
    """Where some values go, in the terms of Scatter."""

    walks: tuple[int | None, ...]
    picks: tuple[int, ...]
    indices: list[Tensor]

    def put(self, x: Tensor, values: Tensor | Number, *, add: bool = False) -> Tensor: ...
    def flat(self, shape: Shape) -> Tensor:
        """For each value, its place in the flattened tensor."""

def _line(length: int, axis: int, ndim: int, like: Tensor) -> Tensor: ...
def _promoted(name: str, x: Tensor, values: Tensor | Number) -> tuple[Tensor, Tensor]: ...
def _beside(y: Tensor, x: Tensor) -> Tensor: ...
def _by_element(
    name: str, x: Tensor, axis: int, index: Tensor, src: Tensor | Number
) -> tuple[Tensor, Tensor, Places]:
    """The tensor and the values in one dtype, and the places, for an index with all the axes."""

def _by_slice(
    name: str, x: Tensor, axis: int, index: Tensor, source: Tensor | Number
) -> tuple[Tensor, Tensor, Places]:
    """The same, for a vector of indices."""

def scatter(x: Tensor, /, axis: int, index: Tensor, src: Tensor | Number) -> Tensor:
    """A copy of `x` with src[i, j] written at [index[i, j], j] for axis 0, and so on.

    `src` may be one number. Where an index repeats, the last write wins.

    >>> mt.scatter(mt.zeros(2, 3), 1, mt.tensor([[2], [0]]), 1.0)
    tensor([[0., 0., 1.],
            [1., 0., 0.]], shape=(2, 3), dtype=float32)
    """

def scatter_add(x: Tensor, /, axis: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy of `x` with src[i, j] added at [index[i, j], j] for axis 0, and so on.

    >>> mt.scatter_add(mt.zeros(2), 0, mt.tensor([1, 1]), mt.tensor([3.0, 4.0]))
    tensor([0., 7.], shape=(2,), dtype=float32)
    """

def scatter_reduce(
    x: Tensor,
    /,
    axis: int,
    index: Tensor,
    src: Tensor,
    reduce: Reduce,
    *,
    include_self: bool = True,
) -> Tensor:
    """Like `scatter_add`, with "sum", "prod", "mean", "amax" or "amin" of the values that meet.

    Without `include_self`, an element of `x` counts only if no value goes there.

    >>> index, src = mt.tensor([0, 0, 2]), mt.tensor([-1.0, -2.0, 5.0])
    >>> mt.scatter_reduce(mt.zeros(3), 0, index, src, "amax", include_self=False)
    tensor([-1.,  0.,  5.], shape=(3,), dtype=float32)
    """

def index_add(
    x: Tensor, /, axis: int, index: Tensor, source: Tensor, *, alpha: Number = 1
) -> Tensor:
    """A copy of `x` with alpha * source[i] added to x[index[i]] for axis 0, and so on.

    >>> mt.index_add(mt.zeros(2, 2), 0, mt.tensor([1, 1]), mt.ones(2, 2))
    tensor([[0., 0.],
            [2., 2.]], shape=(2, 2), dtype=float32)
    """

def index_copy(x: Tensor, /, axis: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy of `x` with source[i] in place of x[index[i]] for axis 0, and so on.

    >>> mt.index_copy(mt.zeros(3), 0, mt.tensor([2, 0]), mt.tensor([1.0, 2.0]))
    tensor([2., 0., 1.], shape=(3,), dtype=float32)
    """

def index_fill(x: Tensor, /, axis: int, index: Tensor, value: Tensor | Number) -> Tensor:
    """A copy of `x` with one value in the slices at some indices along an axis.

    >>> mt.index_fill(mt.zeros(2, 2), 1, mt.tensor([0]), 7.0)
    tensor([[7., 0.],
            [7., 0.]], shape=(2, 2), dtype=float32)
    """

def index_reduce(
    x: Tensor,
    /,
    axis: int,
    index: Tensor,
    source: Tensor,
    reduce: Reduce,
    *,
    include_self: bool = True,
) -> Tensor:
    """Like `index_add`, with the reductions of `scatter_reduce`.

    >>> index, source = mt.tensor([0, 0]), mt.tensor([1.0, 2.0])
    >>> mt.index_reduce(mt.zeros(2), 0, index, source, "mean", include_self=False)
    tensor([1.5, 0. ], shape=(2,), dtype=float32)
    """

def masked_scatter(x: Tensor, /, mask: Tensor, source: Tensor) -> Tensor:
    """A copy of `x` with the elements of `source`, one after another, where the mask is true.

    >>> mt.masked_scatter(mt.zeros(3), mt.tensor([True, False, True]), mt.tensor([1.0, 2.0]))
    tensor([1., 0., 2.], shape=(3,), dtype=float32)
    """

def _reduced(
    name: str, x: Tensor, values: Tensor, places: Places, reduce: str, include_self: bool
) -> Tensor: ...

class ScatterExtreme(Scatter):
    """The largest or smallest of the values that meet. Equal ones share the gradient.

    Only the CPU has a kernel. Elsewhere FoldGroups makes the result, and this is just its rule.
    """

    largest: bool
    include_self: bool

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, values: Tensor, *indices: Tensor
    ) -> Gradients: ...

def _folded(
    x: Tensor, values: Tensor, places: Places, reduce: str, include_self: bool
) -> Tensor: ...

class FoldGroups(Op):
    """The product, largest or smallest of each group of a vector's elements."""

    reduce: str
    count: int

    def infer(self, dtype: DType, members: Spec, groups: Spec) -> Spec: ...
    def numpy(self, members: Array, groups: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, members: Tensor, groups: Tensor) -> Gradients: ...

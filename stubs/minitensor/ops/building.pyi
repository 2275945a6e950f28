# Made from the source by tools/make_stubs.py.
"""Matrices and tables with a structure: diagonals, blocks, products of sets, and indices."""

from collections.abc import Sequence
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.slices import Part

def diag_embed(x: Tensor, /, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Tensor:
    """Matrices, over two new axes, with the last axis of `x` on a diagonal and zeros elsewhere.

    >>> mt.diag_embed(mt.tensor([1, 2]), 1)
    tensor([[0, 1, 0],
            [0, 0, 2],
            [0, 0, 0]], shape=(3, 3), dtype=int64)
    """

def _among_zeros(shape: Shape, parts: Sequence[Part], values: Sequence[Tensor]) -> Tensor:
    """A tensor of zeros, with values of one dtype in parts of it that do not meet."""

def diag(x: Tensor, /, diagonal: int = 0) -> Tensor:
    """A matrix with a vector on a diagonal; or a copy of a diagonal of a matrix.

    >>> mt.diag(mt.tensor([1, 2]))
    tensor([[1, 0],
            [0, 2]], shape=(2, 2), dtype=int64)
    >>> mt.diag(mt.tensor([[1, 2], [3, 4]]), -1)
    tensor([3], shape=(1,), dtype=int64)
    """

class Block(Part):
    top: int
    bottom: int
    left: int
    right: int

    def view(self, array: Array) -> Array: ...

def block_diag(*blocks: Tensor) -> Tensor:
    """A matrix with these blocks along its diagonal. A vector counts as a row.

    >>> mt.block_diag(mt.tensor([1, 2]), mt.tensor(3))
    tensor([[1, 2, 0],
            [0, 0, 3]], shape=(2, 3), dtype=int64)
    """

def kron(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The Kronecker product: blocks like x2, each times one element of x1.

    >>> mt.kron(mt.tensor([1, 10]), mt.tensor([1, 2, 3]))
    tensor([ 1,  2,  3, 10, 20, 30], shape=(6,), dtype=int64)
    """

def _vectors(name: str, *given: Tensor) -> list[Tensor]: ...
def cartesian_prod(*vectors: Tensor) -> Tensor:
    """A row for each way to take one element from each vector. One vector alone stays a vector.

    >>> mt.cartesian_prod(mt.tensor([1, 2]), mt.tensor([7]))
    tensor([[1, 7],
            [2, 7]], shape=(2, 2), dtype=int64)
    """

def combinations(x: Tensor, /, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` of a vector's elements, in the order of `itertools`.

    >>> mt.combinations(mt.tensor([1, 2, 3]))
    tensor([[1, 2],
            [1, 3],
            [2, 3]], shape=(3, 2), dtype=int64)
    """

def _rising(length: int, r: int, device: DeviceLike) -> Tensor:
    """All rows of r rising numbers below a length. Each turn adds a column, and more rows."""

def _triangle(
    name: str, row: int, col: int, offset: int, dtype: DTypeLike | None, device: DeviceLike | None
) -> Tensor: ...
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

def unravel_index(indices: Tensor, /, shape: ShapeLike) -> tuple[Tensor, ...]:
    """For places in a flattened tensor of some shape, their indices along each axis.

    >>> [index.item() for index in mt.unravel_index(mt.tensor(5), (2, 3))]
    [1, 2]
    """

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

# Made from the source by tools/make_stubs.py.
"""Views of some of a tensor's elements: slices, diagonals, and the pieces of a split."""

from typing import Any, ClassVar
from minitensor.core.op import Gradients, Op, View
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

ALL: slice = ...
FEW: int = ...

class Part(View):
    """A view of some of the elements. The backward walk gathers such gradients with Assemble."""

    def keeps_order(self) -> bool: ...
    def span(self, shape: Shape) -> tuple[int, int, int] | None:
        """(axis, start, stop), if the part is all that lies in that range of one axis."""

class Assemble(Op):
    """Zeros, with each operand added to a part of them."""

    parts: tuple[Part, ...]

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients: ...

class Slice(Part):
    """NumPy's basic indexing. A loop over rows seldom repeats a key, so each use has its own op."""

    key: tuple[Any, ...]
    specs: ClassVar[dict[Spec, Spec]] = ...

    def keeps_order(self) -> bool: ...
    def span(self, shape: Shape) -> tuple[int, int, int] | None: ...
    def view(self, array: Array) -> Array: ...

class Row(Slice):
    """x[i], whose spec is the same for every i."""

    specs: ClassVar[dict[Spec, Spec]] = ...

def sliced(x: Tensor, key: tuple[Any, ...], kind: type[Slice] = Slice) -> Tensor:
    """The view that NumPy makes for a Slice's key."""

def narrow(x: Tensor, axis: int, start: int | None, stop: int | None) -> Tensor:
    """x[..., start:stop, ...] along an axis that is counted from the front."""

class Diagonal(Part):
    offset: int
    axis1: int
    axis2: int

    def view(self, array: Array) -> Array: ...

@planned
def _diagonal(shape: Shape, offset: int, axis1: int, axis2: int) -> Diagonal: ...
def diagonal_of(x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    """A view of a diagonal of any two axes, which becomes the last axis."""

def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    """A view of each matrix's diagonal, or of one above it (`offset` > 0) or below it."""

def unstack(x: Tensor, /, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of each slice along an axis, without that axis."""

class Piece(Slice):
    """One of a split, whose op is kept with the others of that split."""

def split(x: Tensor, sizes: ShapeLike, /, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces: of the listed lengths, or of one length and a shorter last."""

def chunk(x: Tensor, /, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
    """Views of at most `chunks` pieces of one length, but for a shorter last."""

def _in_pieces(x: Tensor, sizes: int | Shape, axis: int) -> tuple[Tensor, ...]: ...
def _pieces(shape: Shape, sizes: int | Shape, axis: int) -> list[Piece]: ...

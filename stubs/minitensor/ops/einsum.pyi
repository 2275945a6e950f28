# Made from the source by tools/make_stubs.py.
"""Einstein summation, as a chain of batched matmuls."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor

Move: TypeAlias = Callable[[Tensor], Tensor]

class Term(NamedTuple):
    """What moves make of a tensor. Axes under an ellipsis are labelled "-1", "-2" and so on."""

    labels: list[str]
    moves: tuple[Move, ...] = ...

    def then(self, labels: list[str], move: Callable[..., Tensor], *given: object) -> Term: ...
    def arranged(self, labels: list[str]) -> Term: ...
    def of(self, x: Tensor) -> Tensor: ...

class Join(NamedTuple):
    """Two tensors, by their places, whose product takes the first's."""

    i: int
    j: int
    left: Term
    right: Term
    product: Callable[[Tensor, Tensor], Tensor]

def einsum(equation: str, /, *operands: Tensor | Sequence[Tensor]) -> Tensor:
    """Sums of products over labelled axes, as in NumPy. An axis of length 1 broadcasts.

    >>> mt.einsum("bij,bjk->bik", mt.ones(5, 2, 3), mt.ones(5, 3, 4)).shape
    (5, 2, 4)
    """

@planned
def _recipe(equation: str, *shapes: Shape) -> tuple[list[Join], Term]:
    """The products to take, in their order, and what is to be done to the last."""

def _parse(equation: str, shapes: Sequence[Shape]) -> tuple[list[Term], list[str]]: ...
def _lengths(terms: list[Term], shapes: Sequence[Shape]) -> dict[str, int]: ...
def _simplified(term: Term, shape: Shape, lengths: dict[str, int]) -> Term:
    """The term with a diagonal for each repeated label, and without the axes that broadcast."""

def _summed(term: Term, needed: set[str]) -> Term: ...
def _without(term: Term, kept: set[str], remove: Callable[[Tensor, Shape], Tensor]) -> Term: ...
def _contracted(
    i: int, j: int, terms: list[Term], needed: set[str], lengths: dict[str, int]
) -> tuple[Join, Term]:
    """How to multiply two terms as stacks of matrices, and the term that comes of it."""

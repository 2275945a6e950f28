# Made from the source by tools/make_stubs.py.
"""Einstein summation, as a chain of batched matmuls."""

from collections.abc import Sequence
from typing import NamedTuple
from minitensor.core.tensor import Tensor

class Term(NamedTuple):
    """A tensor with a label for each axis. Axes under an ellipsis are "-1", "-2" and so on."""

    tensor: Tensor
    labels: list[str]

    def arranged(self, labels: Sequence[str]) -> Tensor: ...

def einsum(equation: str, /, *operands: Tensor | Sequence[Tensor]) -> Tensor:
    """Sums of products over labelled axes, as in NumPy. An axis of length 1 broadcasts.

    >>> mt.einsum("bij,bjk->bik", mt.ones(5, 2, 3), mt.ones(5, 3, 4)).shape
    (5, 2, 4)
    """

def _parse(equation: str, tensors: list[Tensor]) -> tuple[list[Term], list[str]]: ...
def _lengths(terms: list[Term]) -> dict[str, int]: ...
def _simplified(term: Term, lengths: dict[str, int]) -> Term:
    """The term with a diagonal for each repeated label, and without the axes that broadcast."""

def _summed(term: Term, needed: set[str]) -> Term: ...
def _contracted(a: Term, b: Term, needed: set[str], lengths: dict[str, int]) -> Term: ...

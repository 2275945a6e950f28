# Made from the source by tools/make_stubs.py.
"""Products of matrices and vectors."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, function, method

def _product(name: str, a: Tensor, b: Tensor, ndims: tuple[int, int]) -> Tensor:
    """`a @ b`, for a function that does not broadcast."""

@method
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""

@method
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two stacks of matrices."""

@method
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""

def _plus(input: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    """beta * input + alpha * product. With a `beta` of 0, not even a NaN in `input` counts."""

@function
def einsum(equation: Any, *operands: Any) -> Tensor:
    """A sum of products, by an equation or by a list of numbered axes after each operand."""

def _letters(axes: Any) -> str: ...

_ADDED: dict[str, Function] = ...

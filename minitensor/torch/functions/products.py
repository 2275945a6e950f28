"""Products of matrices and vectors."""

from __future__ import annotations

import string
from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import (
    Function,
    function,
    functions,
    in_place_methods,
    method,
    methods,
)


def _product(name: str, a: Tensor, b: Tensor, ndims: tuple[int, int]) -> Tensor:
    """`a @ b`, for a function that does not broadcast."""
    left, right = a._spec.shape, b._spec.shape
    if (len(left), len(right)) != ndims or left[:-2] != right[:-2]:
        raise ShapeError(
            f"{name}: expected {ndims[0]} and {ndims[1]} axes and no broadcasting, got shapes "
            f"{left} and {right}; use matmul"
        )
    return mt.matmul(a, b)


@method
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _product("mm", input, mat2, (2, 2))


@method
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two stacks of matrices."""
    return _product("bmm", input, mat2, (3, 3))


@method
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _product("mv", input, vec, (2, 1))


def _plus(input: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    """beta * input + alpha * product. With a `beta` of 0, not even a NaN in `input` counts."""
    input = mt.broadcast_to(mt.astype(input, product.dtype, copy=False), product.shape)
    if product.dtype in dtypes.INTEGER:
        beta, alpha = int(beta), int(alpha)
    if beta == 0:
        input = mt.where(mt.zeros((), dtype=mt.bool, device=input.device), input, False)
    return (input if beta in (0, 1) else input * beta) + (
        product if alpha == 1 else product * alpha
    )


@function
def einsum(equation: Any, *operands: Any) -> Tensor:
    """A sum of products, by an equation or by a list of numbered axes after each operand."""
    if not isinstance(equation, str):
        items = (equation, *operands)
        terms = [_letters(axes) for axes in items[1::2]]
        equation = ",".join(terms) + (f"->{_letters(items[-1])}" if len(items) % 2 else "")
        operands = items[: 2 * len(terms) : 2]
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    return mt.einsum(equation, *operands)


def _letters(axes: Any) -> str:
    letters = string.ascii_uppercase + string.ascii_lowercase
    return "".join("..." if axis is Ellipsis else letters[axis] for axis in axes)


_ADDED: dict[str, Function] = {
    "addmm": lambda input, mat1, mat2, *, beta=1, alpha=1: _plus(
        input, mm(mat1, mat2), beta, alpha
    ),
    "addmv": lambda input, mat, vec, *, beta=1, alpha=1: _plus(input, mv(mat, vec), beta, alpha),
    "addr": lambda input, vec1, vec2, *, beta=1, alpha=1: _plus(
        input, mt.linalg.outer(vec1, vec2), beta, alpha
    ),
    "baddbmm": lambda input, batch1, batch2, *, beta=1, alpha=1: _plus(
        input, bmm(batch1, batch2), beta, alpha
    ),
    "addbmm": lambda input, batch1, batch2, *, beta=1, alpha=1: _plus(
        input, mt.sum(bmm(batch1, batch2), 0), beta, alpha
    ),
}
in_place_methods(_ADDED)
methods(
    {
        "matmul": lambda input, other: mt.matmul(input, other),
        "dot": lambda input, tensor: _product("dot", input, tensor, (1, 1)),
        "outer ger": lambda input, vec2: mt.linalg.outer(input, vec2),
    }
)
functions(
    {
        "tensordot": lambda a, b, dims=2: mt.tensordot(
            a, b, axes=dims.tolist() if isinstance(dims, Tensor) else dims
        ),
        "cdist": lambda x1, x2, *args, **kwargs: mt.cdist(x1, x2, *args, **kwargs),
    }
)

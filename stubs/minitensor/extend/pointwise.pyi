# Made from the source by tools/make_stubs.py.
"""Making an elementwise op of a function of numbers."""

import inspect
from collections.abc import Callable, Iterable
from typing import overload
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.extend.arities import AwaitingFormula, ElementwiseFunction, Formula, Rule
from minitensor.extend.rules import GradientRule

@overload
def elementwise(formula: Formula, /) -> ElementwiseFunction[Formula]:
    """Make an op of a function of numbers. It broadcasts, promotes, vectorises and uses threads.

    `gradient(grad, out, *operands)` is written with tensors and returns each operand's gradient.
    `dtypes` are those that the op computes in, by default the real floats; if none of them is an
    integer, integer operands become float32. A parameter's default is an operand like any other.

    >>> import math
    >>> @mt.extend.elementwise(gradient=lambda grad, out, x: grad * -2 * x * out)
    ... def bell(x: float) -> float:
    ...     return math.exp(-x * x)
    >>> mt.grad(bell)(mt.tensor(1.0))
    tensor(-0.7357589, shape=(), dtype=float32)
    """

@overload
def elementwise(
    *, dtypes: Iterable[DTypeLike] | None = None
) -> Callable[[Formula], ElementwiseFunction[Formula]]: ...
@overload
def elementwise(
    *, gradient: Rule | None, dtypes: Iterable[DTypeLike] | None = None
) -> AwaitingFormula[Rule]: ...
def _define(
    gradient: GradientRule | None, accepts: frozenset[DType], formula: Callable[..., complex]
) -> Callable[..., Tensor]: ...
def _check_parameters(
    name: str, signature: inspect.Signature, gradient: GradientRule | None
) -> None: ...

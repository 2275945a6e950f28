"""Making an elementwise op of a function of numbers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, overload

from minitensor.core import dtypes as types
from minitensor.core.dispatch import apply_many
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Elementwise, Gradients, Keep, Op, OpType
from minitensor.core.promotion import Promote
from minitensor.core.tensor import Operand, Tensor
from minitensor.extend.arities import AwaitingFormula, ElementwiseFunction, Formula, Rule
from minitensor.extend.rules import GradientRule, chosen_dtypes, follow, no_rule


@overload
def elementwise(formula: Formula, /) -> ElementwiseFunction[Formula]: ...
@overload
def elementwise(
    *, dtypes: Iterable[DTypeLike] | None = None
) -> Callable[[Formula], ElementwiseFunction[Formula]]: ...
@overload
def elementwise(
    *, gradient: Rule | None, dtypes: Iterable[DTypeLike] | None = None
) -> AwaitingFormula[Rule]: ...
def elementwise(
    formula: Callable[..., complex] | None = None,
    /,
    *,
    gradient: GradientRule | None = None,
    dtypes: Iterable[DTypeLike] | None = None,
) -> Any:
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
    define = functools.partial(_define, gradient, chosen_dtypes(dtypes, types.REAL))
    return define if formula is None else define(formula)


def _define(
    gradient: GradientRule | None, accepts: frozenset[DType], formula: Callable[..., complex]
) -> Callable[..., Tensor]:
    formula = getattr(formula, "py_func", formula)
    if not inspect.isfunction(formula):
        raise TypeError(f"elementwise: expected a Python function, got {formula!r}")
    name, signature = formula.__name__, inspect.signature(formula)
    _check_parameters(name, signature, gradient)

    def vjp(self: Op, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
        if gradient is None:
            raise no_rule(name, "elementwise", signature.parameters)
        return follow(name, gradient, grad, out, operands, {})

    members = {
        "name": name,
        "scalar": staticmethod(formula),
        "accepts": accepts,
        "promote": Promote.TO_FLOAT if accepts <= types.FLOATING else Promote.COMMON,
        "keeps": Keep.OPERANDS | Keep.RESULT,
        "wide_scalars": True,
        "vjp": vjp,
    }
    op, count = OpType(name, (Elementwise,), members)(), len(signature.parameters)

    @functools.wraps(formula, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def function(*operands: Operand, **named: Operand) -> Tensor:
        if named or len(operands) != count:
            try:
                bound = signature.bind(*operands, **named)
            except TypeError as error:
                raise TypeError(f"{name}({', '.join(signature.parameters)}): {error}") from None
            bound.apply_defaults()
            operands = bound.args
        return apply_many(op, *operands)[0]

    vars(function)["_op"] = type(op)
    return function


def _check_parameters(
    name: str, signature: inspect.Signature, gradient: GradientRule | None
) -> None:
    names = list(signature.parameters)
    if not names or any(p.kind > p.POSITIONAL_OR_KEYWORD for p in signature.parameters.values()):
        raise TypeError(
            f"elementwise: give {name} one plain parameter for each operand, with no * before it"
        )
    if inspect.isfunction(gradient):
        try:
            inspect.signature(gradient, follow_wrapped=False).bind("grad", "out", *names)
        except TypeError:
            raise TypeError(
                f"elementwise: the rule for {name} must take (grad, out, {', '.join(names)})"
            ) from None

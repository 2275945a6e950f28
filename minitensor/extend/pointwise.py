"""Making an elementwise op of a function of numbers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Protocol

from minitensor.core import dtypes as types
from minitensor.core.dispatch import apply_many
from minitensor.core.dtypes import DTypeLike
from minitensor.core.op import Elementwise, Gradients, Keep, Op, OpType
from minitensor.core.promotion import Promote
from minitensor.core.tensor import Operand, Tensor
from minitensor.extend.rules import GradientRule, chosen_dtypes, follow


class ElementwiseFunction(Protocol):
    """What `elementwise` makes of a formula."""

    __name__: str

    def __call__(self, *operands: Operand) -> Tensor: ...


def elementwise(
    *, gradient: GradientRule | None = None, dtypes: Iterable[DTypeLike] | None = None
) -> Callable[[Callable[..., complex]], ElementwiseFunction]:
    """Make an op of a function of numbers. It broadcasts, promotes, vectorises and uses threads.

    `gradient(grad, out, *operands)` is written with tensors and returns each operand's gradient.
    `dtypes` are those that the op computes in, by default the real floats; if none of them is an
    integer, integer operands become float32.

    >>> import math
    >>> @mt.extend.elementwise(gradient=lambda grad, out, x: grad * -2 * x * out)
    ... def bell(x: float) -> float:
    ...     return math.exp(-x * x)
    >>> mt.grad(bell)(mt.tensor(1.0))
    tensor(-0.7357589, shape=(), dtype=float32)
    """
    accepts = chosen_dtypes(dtypes, types.REAL)

    def define(formula: Callable[..., complex]) -> ElementwiseFunction:
        formula = getattr(formula, "py_func", formula)
        if not inspect.isfunction(formula):
            raise TypeError(f"elementwise: expected a Python function, got {formula!r}")
        name, signature = formula.__name__, inspect.signature(formula)

        def vjp(self: Op, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
            assert gradient is not None
            return follow(name, gradient, grad, out, operands, {})

        members = {
            "name": name,
            "scalar": staticmethod(formula),
            "accepts": accepts,
            "promote": Promote.TO_FLOAT if accepts <= types.FLOATING else Promote.COMMON,
            "keeps": Keep.OPERANDS | Keep.RESULT,
            "wide_scalars": True,
            **({"vjp": vjp} if gradient else {}),
        }
        op = OpType(name, (Elementwise,), members)()

        @functools.wraps(formula, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def function(*operands: Operand) -> Tensor:
            if len(operands) != len(signature.parameters):
                raise TypeError(
                    f"{name} takes {len(signature.parameters)} operands, got {len(operands)}"
                )
            return apply_many(op, *operands)[0]

        vars(function)["_op"] = type(op)
        return function

    return define

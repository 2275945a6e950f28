# Made from the source by tools/make_stubs.py.
"""How type checkers count the operands of a user's elementwise op. None of this runs.

A formula takes numbers where its op takes tensors, and no annotation can say "as many, of another
type". So each count has an overload, which serves only if the formula or the rule takes so many.
"""

from collections.abc import Callable
from typing import Any, Concatenate, Generic, TypeAlias, overload
from typing_extensions import TypeVar
from minitensor.core.tensor import Operand, Tensor
from minitensor.extend.rules import GradientRule

_Of1: TypeAlias = Callable[[Any], complex]
_Of2: TypeAlias = Callable[[Any, Any], complex]
_Of3: TypeAlias = Callable[[Any, Any, Any], complex]
_OfMore: TypeAlias = Callable[Concatenate[Any, Any, Any, Any, ...], complex]
Formula = TypeVar("Formula", bound=Callable[..., complex])
Rule = TypeVar("Rule", bound=GradientRule)
_Formula_co = TypeVar("_Formula_co", covariant=True, default=Callable[..., complex])
_Rule_co = TypeVar("_Rule_co", covariant=True)
_F1 = TypeVar("_F1", bound=_Of1)
_F2 = TypeVar("_F2", bound=_Of2)
_F3 = TypeVar("_F3", bound=_Of3)
_FMore = TypeVar("_FMore", bound=_OfMore)

class ElementwiseFunction(Generic[_Formula_co]):
    """What `elementwise` makes of a formula. It takes an operand for each parameter."""

    __name__: str

    @overload
    def __call__(self: ElementwiseFunction[_Of1], x1: Operand, /, **named: Operand) -> Tensor: ...
    @overload
    def __call__(
        self: ElementwiseFunction[_Of2], x1: Operand, x2: Operand, /, **named: Operand
    ) -> Tensor: ...
    @overload
    def __call__(
        self: ElementwiseFunction[_Of3], x1: Operand, x2: Operand, x3: Operand, /, **named: Operand
    ) -> Tensor: ...
    @overload
    def __call__(
        self: ElementwiseFunction[_OfMore],
        x1: Operand,
        x2: Operand,
        x3: Operand,
        x4: Operand,
        /,
        *more: Operand,
        **named: Operand,
    ) -> Tensor: ...

class AwaitingFormula(Generic[_Rule_co]):
    """The decorator that `elementwise(gradient=rule)` returns."""

    @overload
    def __call__(
        self: AwaitingFormula[Callable[[Any, Any, Any], object]], formula: _F1, /
    ) -> ElementwiseFunction[_F1]: ...
    @overload
    def __call__(
        self: AwaitingFormula[Callable[[Any, Any, Any, Any], object]], formula: _F2, /
    ) -> ElementwiseFunction[_F2]: ...
    @overload
    def __call__(
        self: AwaitingFormula[Callable[[Any, Any, Any, Any, Any], object]], formula: _F3, /
    ) -> ElementwiseFunction[_F3]: ...
    @overload
    def __call__(
        self: AwaitingFormula[Callable[Concatenate[Any, Any, Any, Any, Any, Any, ...], object]],
        formula: _FMore,
        /,
    ) -> ElementwiseFunction[_FMore]: ...

# Made from the source by tools/make_stubs.py.
"""Running an update formula over a parameter and its state, in place and in one pass."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic
from typing_extensions import TypeVar
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, ParamGroup
from minitensor.scalar_math import Scalar

_Group_co = TypeVar("_Group_co", bound=ParamGroup, default=ParamGroup, covariant=True)
_State_co = TypeVar(
    "_State_co", bound=Mapping[str, object], default=Mapping[str, object], covariant=True
)
_New = TypeVar("_New", bound=NewGroup, default=NewGroup)

class Update(Elementwise):
    """`scalar(*values, rates)` returns the new values of its first `writes` operands.

    The rates arrive in the NamedTuple that the last argument is annotated with. They are an
    operand, so a change of learning rate needs no new plan or kernel.
    """

    writes: ClassVar[int]

    def formula(self, dtype: DType) -> Any: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...
    def run(self, tensors: Sequence[Tensor], rates: Tensor | tuple[float, ...]) -> None: ...

class Fused(BuiltIn[_Group_co, _State_co, _New], Generic[_Group_co, _State_co, _New]):
    """An optimizer whose update is in two halves: numbers in Python, and then ops on tensors."""

    _numbers: ClassVar[operator.itemgetter[Any]] = ...
    _last: tuple[Any, ...] = ...

    def rates(self, state: Any, group: Options) -> tuple[float, ...]:
        """A NamedTuple of a step's numbers, from the options and `_numbers`. It changes nothing."""

    def move(self, param: Tensor, grad: Tensor, state: Any, group: Options, rates: Tensor) -> None:
        """Run the ops. The options' flags and counts, and which are 0, decide which ops."""

    def advance(self, state: Any, group: Options) -> None:
        """Bring the state's plain numbers, other than `step`, up to date after a move."""

    def update(self, param: Tensor, grad: Tensor, state: Any, group: Options) -> None: ...

def with_names(formula: Callable[..., Scalar], kind: type[Any]) -> Callable[..., Scalar]:
    """A formula for a kernel, which passes the rates as a plain tuple."""

def packed(rates: tuple[float, ...], dtype: DType) -> Tensor:
    """An update's rates as its last operand."""

def sign(group: Options) -> float:
    """What the gradient is multiplied by."""

def decayed(g: Scalar, decay: Scalar, p: Scalar) -> Scalar:
    """g + decay * p; but with no decay just g, even if the parameter is infinite."""

def shrunk(p: Scalar, share: Scalar, step: Scalar) -> Scalar:
    """(1 - share) * p - step. The share joins the step, since 1 - 1e-8 is 1 in float32."""

# Made from the source by tools/make_stubs.py.
"""The ops of an optimizer's step. On a GPU, one of them can take all the parameters."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, ParamSpec, TypeAlias, TypeVar
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Op, Transform
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

_P = ParamSpec("_P")
_R = TypeVar("_R")
Write: TypeAlias = tuple[Elementwise, int, Sequence[Tensor]]
stepping: ContextVar[bool] = ...
gathered: ContextVar[list[Write] | None] = ...

def as_a_step(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Have `stepping` be set while a function runs."""

class Update(Elementwise):
    """`scalar(*values, rates)` returns the new values of its first `writes` operands.

    The rates arrive in the NamedTuple that the last argument is annotated with. They are an
    operand, so a change of learning rate needs no new plan or kernel.

    A GPU decides for itself to skip an update: if it has met a bad value that the host has yet to
    hear of, or if the first rate is NaN.
    """

    writes: ClassVar[int]
    transforms: ClassVar[tuple[Transform, ...]] = ...

    def formula(self, dtype: DType) -> Any: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...
    def run(self, tensors: Sequence[Tensor], rates: Tensor | tuple[float, ...]) -> None: ...

def with_names(formula: Callable[..., Scalar], kind: type[Any]) -> Callable[..., Scalar]:
    """A formula for a kernel, which passes the rates as a plain tuple."""

def packed(rates: tuple[float, ...], dtype: DType) -> Tensor:
    """An update's rates as its last operand."""

class Mastered(Update):
    """An update of a float32 master copy, in one pass with its half-precision parameter.

    The operands are the parameter, and then the update's own. Where the parameter is not the
    master's rounding, something else has written to it, and the update starts from that.
    """

    update: Update
    half: DType

    @property
    def name(self) -> str:  # type: ignore[override]
        ...
    def fixed_dtype(self) -> DType: ...
    def formula(self, dtype: DType) -> Any: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...

def _mastered(
    formula: Callable[..., Scalar], writes: int, half: DType
) -> Callable[..., Scalar]: ...

class CountStep(Update):
    """Adds a flag to a count, unless a GPU holds this back, as it then does the step's updates."""

    @staticmethod
    def scalar(count: Scalar, flag: Scalar) -> Scalar: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...

class NormedUpdate(Op):
    """Of contiguous (p, m, v, g, constants), in place over the first three, and with no temporary.

    `advance(m, v, g, constants)` gives the new m and v. `direction(p, m, v, constants)` gives r.
    `move(p, r, p_norm, r_norm, constants)` gives the new p.
    """

    advance: ClassVar[Any]
    direction: ClassVar[Any]
    move: ClassVar[Any]

    def infer(self, dtype: DType, p: Spec, m: Spec, v: Spec, *rest: Spec) -> tuple[Spec, ...]: ...

class Each(Op):
    """One op in place on several sets of contiguous operands, which follow one another."""

    op: Elementwise
    writes: int
    whole: tuple[bool, ...]

    @property
    def name(self) -> str:  # type: ignore[override]
        ...
    def targets(self, operands: int) -> tuple[int, ...]: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...

def write_together(writes: Sequence[Write]) -> None:
    """Run some ops in place. On a GPU, those that are alike are one launch."""

def _are_apart(writes: Sequence[Write]) -> bool:
    """Whether none writes to memory that another uses, so that their order does not matter."""

def _kind(op: Elementwise, writes: int, *operands: Spec) -> tuple[Each, Any, Any] | None:
    """What the sets of one launch have in common; or None, if this one needs its own."""

def scale_all(tensors: Sequence[Tensor], factor: Tensor) -> None:
    """Multiply some tensors in place by a 0-d one, with no history."""

class SumsOfSquares(Op):
    """That of each operand, in float64, which no square of a float32 overflows. For a GPU."""

    def infer(self, dtype: DType, *operands: Spec) -> Spec: ...

def sums_of_squares(tensors: Sequence[Tensor]) -> Tensor | None:
    """A vector of them, from two launches; or None, unless all are float32 and on one GPU."""

"""Running an update formula over a parameter and its state, in place and in one pass."""

from __future__ import annotations

import functools
import inspect
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic

import numpy as np
from typing_extensions import TypeVar

from minitensor.core import dtypes
from minitensor.core.dispatch import apply_in_place
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Transform
from minitensor.core.quiet import quiet
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor, wrap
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
    accepts = dtypes.WIDE_REAL
    transforms = (Transform.CAST,)
    constants = True

    def formula(self, dtype: DType) -> Any:
        *_, last = inspect.signature(self.scalar, eval_str=True).parameters.values()
        kind = last.annotation
        return with_names(self.scalar, kind) if hasattr(kind, "_fields") else self.scalar

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        super().infer(dtype, *operands[:-1])
        return (dense(operands[0].shape, dtype),) * self.writes

    def run(self, tensors: Sequence[Tensor], rates: Tensor | tuple[float, ...]) -> None:
        if isinstance(rates, tuple):
            rates = packed(rates, tensors[0]._spec.dtype)
        apply_in_place(self, _FIRST[self.writes], *tensors, rates)


_FIRST = [tuple(range(count)) for count in range(16)]


class Fused(BuiltIn[_Group_co, _State_co, _New], Generic[_Group_co, _State_co, _New]):
    """An optimizer whose update is in two halves: numbers in Python, and then ops on tensors."""

    # The plain numbers in a parameter's state on which its rates depend.
    _numbers: ClassVar[operator.itemgetter[Any]] = operator.itemgetter("step")
    _last: tuple[Any, ...] = (None,)  # a group, those numbers, a dtype, and their packed rates

    def rates(self, state: Any, group: Options) -> tuple[float, ...]:
        """A NamedTuple of a step's numbers, from the options and `_numbers`. It changes nothing."""
        raise NotImplementedError

    def move(self, param: Tensor, grad: Tensor, state: Any, group: Options, rates: Tensor) -> None:
        """Run the ops. The options' flags and counts, and which are 0, decide which ops."""
        raise NotImplementedError

    def advance(self, state: Any, group: Options) -> None:
        """Bring the state's plain numbers, other than `step`, up to date after a move."""

    def update(self, param: Tensor, grad: Tensor, state: Any, group: Options) -> None:
        last, numbers, dtype = self._last, self._numbers(state), param._spec.dtype
        # A group's parameters mostly share their rates.
        if last[0] is not group or last[1] != numbers or last[2] is not dtype:
            last = self._last = group, numbers, dtype, packed(self.rates(state, group), dtype)
        self.move(param, grad, state, group, last[3])
        self.advance(state, group)


@functools.cache
def with_names(formula: Callable[..., Scalar], kind: type[Any]) -> Callable[..., Scalar]:
    """A formula for a kernel, which passes the rates as a plain tuple."""

    def named(*values: Scalar) -> Scalar:
        return formula(*values[:-1], kind(*values[-1]))

    return named


@functools.lru_cache(maxsize=16)  # the parameters of a group mostly have the same
def packed(rates: tuple[float, ...], dtype: DType) -> Tensor:
    """An update's rates as its last operand."""
    plain = tuple(rates)  # NumPy would first ask a NamedTuple for each array protocol
    return wrap(quiet().run(np.array, plain, dtype._numpy), dense((len(rates),), dtype))


def sign(group: Options) -> float:
    """What the gradient is multiplied by."""
    return -1 if group["maximize"] else 1


def decayed(g: Scalar, decay: Scalar, p: Scalar) -> Scalar:
    """g + decay * p; but with no decay just g, even if the parameter is infinite."""
    return g + decay * p if decay else g


def shrunk(p: Scalar, share: Scalar, step: Scalar) -> Scalar:
    """(1 - share) * p - step. The share joins the step, since 1 - 1e-8 is 1 in float32."""
    return p - (step + share * p if abs(p) < math.inf else step)

# Made from the source by tools/make_stubs.py.
"""What users' ops share: their choice of dtypes, and their gradient rules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.errors import AutogradError
from minitensor.core.op import Gradients
from minitensor.core.tensor import Tensor

GradientRule: TypeAlias = Callable[..., Tensor | Sequence[Tensor | None]]

def chosen_dtypes(
    names: Iterable[DTypeLike] | None, default: frozenset[DType]
) -> frozenset[DType]: ...
def no_rule(name: str, maker: str, *parameters: Iterable[str]) -> AutogradError:
    """The error for a backward pass through an op that was given no `gradient`."""

def follow(
    name: str,
    rule: GradientRule,
    grad: Tensor | tuple[Tensor | None, ...],
    out: Tensor | tuple[Tensor, ...],
    operands: Sequence[Tensor],
    numbers: Mapping[str, object],
) -> Gradients:
    """Call a user's rule, which may keep or write to whatever it is given."""

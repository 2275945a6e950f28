"""What users' ops share: their choice of dtypes, and their gradient rules."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import minitensor as mt
from minitensor.autograd.walk import shared
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import AutogradError
from minitensor.core.op import Gradients
from minitensor.core.tensor import Tensor

GradientRule: TypeAlias = Callable[..., Tensor | Sequence[Tensor | None]]


def chosen_dtypes(names: Iterable[DTypeLike] | None, default: frozenset[DType]) -> frozenset[DType]:
    if isinstance(names, str | DType):
        raise TypeError(f"dtypes must be a list, such as [{names!r}]")
    return default if names is None else frozenset(map(as_dtype, names))


def no_rule(name: str, maker: str, *parameters: Iterable[str]) -> AutogradError:
    """The error for a backward pass through an op that was given no `gradient`."""
    listed = ", ".join(itertools.chain(["grad", "out"], *parameters))
    return AutogradError(
        f"{name} has no gradient rule; pass extend.{maker} gradient=lambda {listed}: ..., which "
        "gives each operand's gradient. To treat the result as a constant, detach() it"
    )


def follow(
    name: str,
    rule: GradientRule,
    grad: Tensor | tuple[Tensor | None, ...],
    out: Tensor | tuple[Tensor, ...],
    operands: Sequence[Tensor],
    numbers: Mapping[str, object],
) -> Gradients:
    """Call a user's rule, which may keep or write to whatever it is given."""
    own: Tensor | tuple[Tensor, ...]
    if isinstance(grad, Tensor):
        own = grad.clone()
    else:
        pairs = zip(grad, out, strict=True)
        own = tuple(mt.zeros_like(result) if x is None else x.clone() for x, result in pairs)
    returned = rule(own, out, *operands, **numbers)
    shares = list(returned) if isinstance(returned, Sequence) else [returned]
    if len(shares) != len(operands) or not all(x is None or isinstance(x, Tensor) for x in shares):
        raise AutogradError(
            f"{name}: the rule must return a tensor or None for each operand, of which there are "
            f"{len(operands)}"
        )
    return [None if x is None else shared(x) for x in shares]

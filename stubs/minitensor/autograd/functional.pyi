# Made from the source by tools/make_stubs.py.
"""Gradients of functions: `grad`, `value_and_grad`, `jacobian` and `hessian`."""

from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, overload
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_T = TypeVar("_T")

def variable(name: str, given: Any, *, keep_history: bool) -> Tensor:
    """A stand-in for an argument, with a node of its own to take the gradient at."""

def reaches_other_leaves(results: list[Tensor], variables: list[Tensor]) -> bool:
    """Whether a transform's results need a history: whether they depend on a leaf from outside."""

def _gradients(
    out: Tensor, inputs: list[Tensor], seed: Tensor | None, record: bool
) -> Sequence[Tensor]: ...
def _not_a_loss(value: object) -> str: ...
def _value_and_grad(
    name: str, f: Callable[..., Tensor], argnums: Any, args: Any, kwargs: Any
) -> Any: ...
@overload
def value_and_grad(
    f: Callable[Concatenate[Tensor, _P], Tensor],
) -> Callable[Concatenate[Tensor, _P], tuple[Tensor, Tensor]]:
    """Like `grad`, but the new function returns the value of `f` as well as its gradient."""

@overload
def value_and_grad(
    f: Callable[Concatenate[_T, _P], Tensor],
) -> Callable[Concatenate[_T, _P], tuple[Tensor, _T]]: ...
@overload
def value_and_grad(
    f: Callable[_P, Tensor], argnums: int
) -> Callable[_P, tuple[Tensor, Tensor]]: ...
@overload
def value_and_grad(
    f: Callable[_P, Tensor], argnums: Sequence[int]
) -> Callable[_P, tuple[Tensor, tuple[Tensor, ...]]]: ...
@overload
def grad(f: Callable[Concatenate[Tensor, _P], Tensor]) -> Callable[Concatenate[Tensor, _P], Tensor]:
    """The function that gives the gradient of `f` with respect to its first, or chosen, arguments.

    Such an argument is a tensor, or nested lists, tuples and dicts of them. No `.grad` is touched.

    >>> mt.grad(mt.grad(mt.sin))(mt.tensor(0.0)).item()
    -0.0
    """

@overload
def grad(f: Callable[Concatenate[_T, _P], Tensor]) -> Callable[Concatenate[_T, _P], _T]: ...
@overload
def grad(f: Callable[_P, Tensor], argnums: int) -> Callable[_P, Tensor]: ...
@overload
def grad(f: Callable[_P, Tensor], argnums: Sequence[int]) -> Callable[_P, tuple[Tensor, ...]]: ...
def _blocks(name: str, out: Tensor, inputs: list[Tensor], record: bool) -> list[Tensor]:
    """The Jacobian of one output with respect to each input, a row at a time."""

@overload
def jacobian(
    func: Callable[[Tensor], Tensor], inputs: Tensor, create_graph: bool = False
) -> Tensor:
    """The derivative of each output with respect to each input, in shape `out.shape + x.shape`.

    Several outputs give a tuple by output, and several inputs a tuple by input within that.
    """

@overload
def jacobian(
    func: Callable[[Tensor], Sequence[Tensor]], inputs: Tensor, create_graph: bool = False
) -> tuple[Tensor, ...]: ...
@overload
def jacobian(
    func: Callable[..., Tensor], inputs: tuple[Tensor, ...], create_graph: bool = False
) -> tuple[Tensor, ...]: ...
@overload
def jacobian(
    func: Callable[..., Sequence[Tensor]], inputs: tuple[Tensor, ...], create_graph: bool = False
) -> tuple[tuple[Tensor, ...], ...]: ...
@overload
def hessian(func: Callable[[Tensor], Tensor], inputs: Tensor, create_graph: bool = False) -> Tensor:
    """The second derivatives of a function that returns one real number."""

@overload
def hessian(
    func: Callable[..., Tensor], inputs: tuple[Tensor, ...], create_graph: bool = False
) -> tuple[tuple[Tensor, ...], ...]: ...

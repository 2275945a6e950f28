"""Gradients of functions: `grad`, `value_and_grad`, `jacobian` and `hessian`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

import numpy as np

import minitensor as mt
from minitensor.autograd import gradients
from minitensor.autograd.walk import ancestors
from minitensor.core import dtypes, trees
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import (
    AutogradError,
    DTypeError,
    check_function,
    not_a_tensor,
    to_one_real_number,
    type_name,
)
from minitensor.core.grad_mode import enable_grad, is_grad_enabled
from minitensor.core.graph import LEAF, node_of
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_T = TypeVar("_T")


def variable(name: str, given: Any, *, keep_history: bool) -> Tensor:
    """A stand-in for an argument, with a node of its own to take the gradient at."""
    if isinstance(given, mt.nn.Module):
        raise DTypeError(
            f"{name}: got a module in place of tensors; pass dict(model.named_parameters()), and "
            "in the function call nn.functional_call(model, those, args)"
        )
    x = as_tensor(name, given)
    # Copies, so that the function may write to its argument and the caller's is unchanged.
    return x.clone() if keep_history and x.requires_grad else x.detach().clone().requires_grad_()


def reaches_other_leaves(results: list[Tensor], variables: list[Tensor]) -> bool:
    """Whether a transform's results need a history: whether they depend on a leaf from outside."""
    own, nodes = set(map(node_of, variables)), filter(None, map(node_of, results))
    return any(x.op is LEAF and x not in own for x in ancestors(nodes))


def _gradients(
    out: Tensor, inputs: list[Tensor], seed: Tensor | None, record: bool
) -> Sequence[Tensor]:
    if not out.requires_grad:
        return [mt.zeros_like(x) for x in inputs]
    return gradients.grad(out, inputs, seed, True, record, materialize_grads=True)


def _not_a_loss(value: object) -> str:
    if isinstance(value, Tensor):
        return f"a {value._spec} tensor; {to_one_real_number(value._spec)}"
    if isinstance(value, Number | np.ndarray):  # made a tensor again, it would have a gradient of 0
        return (
            f"{type_name(type(value))}, which has no history; return the tensor itself, without "
            "item(), float() or numpy()"
        )
    return not_a_tensor(type(value))


def _value_and_grad(
    name: str, f: Callable[..., Tensor], argnums: Any, args: Any, kwargs: Any
) -> Any:
    outer = is_grad_enabled()
    arguments, variables = list(args), []

    def watch(x: Any) -> Tensor:
        variables.append(variable(name, x, keep_history=outer))
        return variables[-1].clone()

    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= i < len(args) for i in positions) or len(
        {i % len(args) for i in positions}
    ) < len(positions):
        raise ValueError(
            f"{name}: argnums {argnums} does not name distinct ones of {len(args)} arguments"
        )
    with enable_grad():
        for i in positions:
            arguments[i] = trees.mapped(watch, args[i])
        value = f(*arguments, **kwargs)
    if not isinstance(value, Tensor) or value.size != 1 or value.dtype not in dtypes.REAL:
        raise AutogradError(
            f"{name}: the function must return one real number, got {_not_a_loss(value)}"
        )
    record = outer and reaches_other_leaves([value], variables)
    found = iter(_gradients(value, variables, None, record))
    grads = tuple(trees.mapped(lambda _: next(found), args[i]) for i in positions)
    return value if record else value.detach(), grads[0] if isinstance(argnums, int) else grads


@overload
def value_and_grad(
    f: Callable[Concatenate[Tensor, _P], Tensor],
) -> Callable[Concatenate[Tensor, _P], tuple[Tensor, Tensor]]: ...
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
def value_and_grad(
    f: Callable[..., Tensor], argnums: int | Sequence[int] = 0
) -> Callable[..., Any]:
    """Like `grad`, but the new function returns the value of `f` as well as its gradient."""
    check_function("value_and_grad", f)

    @functools.wraps(f)
    def both(*args: Any, **kwargs: Any) -> Any:
        return _value_and_grad("value_and_grad", f, argnums, args, kwargs)

    return both


@overload
def grad(
    f: Callable[Concatenate[Tensor, _P], Tensor],
) -> Callable[Concatenate[Tensor, _P], Tensor]: ...
@overload
def grad(f: Callable[Concatenate[_T, _P], Tensor]) -> Callable[Concatenate[_T, _P], _T]: ...
@overload
def grad(f: Callable[_P, Tensor], argnums: int) -> Callable[_P, Tensor]: ...
@overload
def grad(f: Callable[_P, Tensor], argnums: Sequence[int]) -> Callable[_P, tuple[Tensor, ...]]: ...
def grad(f: Callable[..., Tensor], argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """The function that gives the gradient of `f` with respect to its first, or chosen, arguments.

    Such an argument is a tensor, or nested lists, tuples and dicts of them. No `.grad` is touched.

    >>> mt.grad(mt.grad(mt.sin))(mt.tensor(0.0)).item()
    -0.0
    """
    check_function("grad", f)

    @functools.wraps(f)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        return _value_and_grad("grad", f, argnums, args, kwargs)[1]

    return gradient


def _blocks(name: str, out: Tensor, inputs: list[Tensor], record: bool) -> list[Tensor]:
    """The Jacobian of one output with respect to each input, a row at a time."""
    if not isinstance(out, Tensor) or out.dtype in dtypes.COMPLEX:
        raise AutogradError(
            f"{name}: the function must return real tensors; split complex ones in two"
        )
    rows = []
    for position in range(out.size):
        seed = mt.zeros(out.size, dtype=out.dtype)
        seed[position] = True
        rows.append(_gradients(out, inputs, seed.reshape(out.shape), record))
    return [
        mt.stack([row[i] for row in rows]).reshape(out.shape + x.shape)
        if rows
        else mt.zeros(out.shape + x.shape, dtype=x.dtype, device=x.device)
        for i, x in enumerate(inputs)
    ]


@overload
def jacobian(
    func: Callable[[Tensor], Tensor], inputs: Tensor, create_graph: bool = False
) -> Tensor: ...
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
def jacobian(
    func: Callable[..., Any], inputs: Tensor | tuple[Tensor, ...], create_graph: bool = False
) -> Any:
    """The derivative of each output with respect to each input, in shape `out.shape + x.shape`.

    Several outputs give a tuple by output, and several inputs a tuple by input within that.
    """
    check_function("jacobian", func)
    with enable_grad():
        given = gradients.as_list("jacobian", inputs)
        variables = [variable("jacobian", x, keep_history=create_graph) for x in given]
        returned = func(*[x.clone() for x in variables])
        several = isinstance(returned, tuple | list)
        blocks = [
            _blocks("jacobian", out, variables, create_graph)
            for out in (returned if several else [returned])
        ]
    by_output = tuple(row[0] if isinstance(inputs, Tensor) else tuple(row) for row in blocks)
    return by_output if several else by_output[0]


@overload
def hessian(
    func: Callable[[Tensor], Tensor], inputs: Tensor, create_graph: bool = False
) -> Tensor: ...
@overload
def hessian(
    func: Callable[..., Tensor], inputs: tuple[Tensor, ...], create_graph: bool = False
) -> tuple[tuple[Tensor, ...], ...]: ...
def hessian(
    func: Callable[..., Tensor], inputs: Tensor | tuple[Tensor, ...], create_graph: bool = False
) -> Any:
    """The second derivatives of a function that returns one real number."""
    check_function("hessian", func)
    argnums = 0 if isinstance(inputs, Tensor) else range(len(inputs))

    def first(*args: Tensor) -> Any:
        return _value_and_grad("hessian", func, argnums, args, {})[1]

    return jacobian(first, inputs, create_graph)

"""Products with a function's Jacobian: `jvp` from the right, and `vjp` from the left."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

import minitensor as mt
from minitensor.autograd import forward, gradients
from minitensor.autograd.functional import reaches_other_leaves, variable
from minitensor.core import dtypes, modes, trees
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError, check_function, type_name
from minitensor.core.grad_mode import enable_grad, is_grad_enabled, set_grad_enabled
from minitensor.core.graph import node_of
from minitensor.core.tensor import Tensor

_R = TypeVar("_R")
_Ts = TypeVarTuple("_Ts")


def jvp(f: Callable[..., _R], primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[_R, _R]:
    """`f(*primals)`, and its derivative in the direction of `tangents`.

    Both are tuples, with one item for each argument. Items and results are tensors, or nested
    tuples, lists and dicts of them.

    >>> mt.jvp(mt.square, (mt.tensor(3.0),), (mt.tensor(0.5),))[1]
    tensor(3., shape=(), dtype=float32)
    """
    if not (isinstance(primals, tuple | list) and isinstance(tangents, tuple | list)):
        raise TypeError("jvp: primals and tangents must be tuples; for one tensor, write (x,)")
    directions = _alike("jvp: tangents", tangents, primals)
    outer = is_grad_enabled()
    variables, returned, outputs = _call("jvp", f, primals, forward.Forward())
    keeps_history = outer and reaches_other_leaves(outputs, variables)
    known = {x._history("jvp"): t for x, t in zip(variables, directions, strict=True)}
    with (
        set_grad_enabled(keeps_history or (outer and any(t.requires_grad for t in directions))),
        modes.full_precision,
    ):
        nodes = [node_of(x) for x in outputs]
        found = forward.push(known, [node for node in nodes if node is not None])
        slopes = [
            found[node].clone() if node in found else mt.zeros_like(x)
            for x, node in zip(outputs, nodes, strict=True)
        ]
    values = outputs if keeps_history else [x.detach() for x in outputs]
    return trees.rebuilt(returned, values), trees.rebuilt(returned, slopes)


def vjp(f: Callable[[*_Ts], _R], *primals: *_Ts) -> tuple[_R, Callable[[_R], tuple[*_Ts]]]:
    """`f(*primals)`, and the function from a gradient of that to a gradient for each primal.

    It may be called any number of times. Primals and results are tensors, or nested tuples, lists
    and dicts of them.

    >>> value, pull = mt.vjp(mt.multiply, mt.tensor(2.0), mt.tensor(5.0))
    >>> [grad.item() for grad in pull(mt.tensor(1.0))]
    [5.0, 2.0]
    """
    variables, returned, outputs = _call("vjp", f, primals, modes.Region())
    keeps_history = is_grad_enabled() and reaches_other_leaves(outputs, variables)
    # The caller gets copies, so that a write to one cannot spoil what the rules have kept.
    with set_grad_enabled(keeps_history):
        values = [x.clone() for x in outputs]

    def pull(cotangent: _R) -> tuple[Any, ...]:
        seeds = _alike("vjp: the cotangent", cotangent, returned)
        pairs = [(x, seed) for x, seed in zip(outputs, seeds, strict=True) if x.requires_grad]
        records = is_grad_enabled() and (keeps_history or any(x.requires_grad for x in seeds))
        ends, seeds = [x for x, _ in pairs], [seed for _, seed in pairs]
        found = gradients.grad(ends, variables, seeds, True, records, materialize_grads=True)
        grads: tuple[Any, ...] = trees.rebuilt(primals, found)
        return grads

    return trees.rebuilt(returned, values), pull


def _call(
    name: str, f: Callable[..., Any], primals: Any, region: modes.Region
) -> tuple[list[Tensor], Any, list[Tensor]]:
    """The stand-ins for the primals, what `f` returns for them, and the tensors in that."""
    check_function(name, f)
    outer = is_grad_enabled()
    with enable_grad(), modes.inside(*modes.regions.get(), region):
        variables = [variable(name, x, keep_history=outer) for x in trees.leaves(primals)]
        returned = f(*trees.rebuilt(primals, [x.clone() for x in variables]))
    outputs = trees.leaves(returned)
    for x in outputs:
        if not isinstance(x, Tensor):
            raise DTypeError(f"{name}: the function must return tensors, not {type_name(type(x))}")
    return variables, returned, outputs


def _alike(what: str, given: Any, model: Any) -> list[Tensor]:
    """One tensor for each of the model's, with its shape, dtype and device."""
    items = trees.matched(what, given, model)
    if len(items) != len(trees.leaves(given)):
        raise ValueError(f"{what}: got {len(trees.leaves(given))} tensors for {len(items)}")
    found = []
    for item, other in zip(items, trees.leaves(model), strict=True):
        x, like = as_tensor(what, item), as_tensor(what, other)
        if x.shape != like.shape:
            raise ShapeError(f"{what}: got shape {x.shape} for a tensor of shape {like.shape}")
        if x.dtype in dtypes.COMPLEX and like.dtype not in dtypes.COMPLEX:
            raise DTypeError(f"{what}: got {x.dtype} for a {like.dtype} tensor; take its real()")
        found.append(x.to(like.device, like.dtype))
    return found

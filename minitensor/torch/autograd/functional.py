"""`torch.autograd.functional`."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor import autograd
from minitensor.core.tensor import Tensor
from minitensor.torch.door.signatures import adapted
from minitensor.torch.door.tables import Function

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

_HOW = "strict vectorize strategy outer_jacobian_strategy"
jacobian = adapted(autograd.jacobian, _HOW, ignored=_HOW)
hessian = adapted(autograd.hessian, _HOW, ignored=_HOW)


def _many(x: Any) -> tuple[Tensor, ...]:
    return x if isinstance(x, tuple) else (x,)


def _kept(x: Any, create_graph: bool) -> Any:
    if isinstance(x, tuple):
        return tuple([_kept(part, create_graph) for part in x])
    return x if create_graph else x.detach()


def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The function's result, and `v` times its Jacobian."""
    result, pull = mt.vjp(func, *_many(inputs))
    grads = pull(mt.ones_like(result) if v is None else v)
    return _kept((result, grads if isinstance(inputs, tuple) else grads[0]), create_graph)


def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The function's result, and its Jacobian times `v`."""
    tangents = _many(mt.ones_like(inputs) if v is None else v)
    return _kept(mt.jvp(func, _many(inputs), tangents), create_graph)


def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The function's result, and `v` times its Hessian, which is symmetric."""
    argnums: Any = tuple(range(len(inputs))) if isinstance(inputs, tuple) else 0
    product = vjp(mt.grad(func, argnums), inputs, v, create_graph)[1]
    return _kept(func(*_many(inputs)), create_graph), product


hvp = vhp

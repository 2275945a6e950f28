"""`torch.func`."""

from __future__ import annotations

import math
from typing import Any

import minitensor as mt
from minitensor import nn
from minitensor.core.tensor import Tensor
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.tables import Function
from minitensor.torch.utils._pytree import tree_flatten, tree_map, tree_unflatten

__all__ = ["functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp"]
__all__ += ["stack_module_state", "vjp", "vmap"]


def vmap(
    func: Function,
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Function:
    """The function over a batch. Each sample draws its own random numbers."""
    if randomness == "same":
        raise NotImplementedError(f"{lacks('vmap(randomness=same)')}; draw them outside")
    return mt.vmap(func, in_dims, out_dims)


def _setting_aside(func: Function, has_aux: bool) -> tuple[Function, list[Any]]:
    """The function without its auxiliary result, and the list that receives that."""
    aside: list[Any] = []

    def main(*args: Any, **kwargs: Any) -> Any:
        result, aux = func(*args, **kwargs)
        aside[:] = [aux]
        return result

    return main if has_aux else func, aside


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> Any:
    """The result, and a function from a cotangent to the gradients."""
    main, aside = _setting_aside(func, has_aux)
    return *mt.vjp(main, *primals), *aside


def jvp(
    func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False
) -> Any:
    """The result, and its directional derivative."""
    main, aside = _setting_aside(func, has_aux)
    return *mt.jvp(main, primals, tangents), *aside


def grad_and_value(func: Function, argnums: Any = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient, and then the result."""

    def call(*args: Any, **kwargs: Any) -> Any:
        main, aside = _setting_aside(func, has_aux)
        both: Function = mt.value_and_grad(main, argnums)
        value, gradient = both(*args, **kwargs)
        return gradient, (value, *aside) if has_aux else value

    return call


def grad(func: Function, argnums: Any = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient."""

    def call(*args: Any, **kwargs: Any) -> Any:
        gradient, value = grad_and_value(func, argnums, has_aux)(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return call


def jacrev(func: Function, argnums: Any = 0, *, has_aux: bool = False, **how: Any) -> Function:
    """A function that gives the Jacobian: for each result, one block for each input."""

    def call(*args: Any) -> Any:
        main, aside = _setting_aside(func, has_aux)
        numbers = argnums if isinstance(argnums, tuple) else (argnums,)
        places = [range(len(args))[number] for number in numbers]  # which may count from the end

        def of_chosen(*chosen: Any) -> Any:
            given = dict(zip(places, chosen, strict=True))
            return main(*[given.get(place, x) for place, x in enumerate(args)])

        result, pull = mt.vjp(of_chosen, *[args[place] for place in places])
        leaves, form = tree_flatten(result)

        def blocks(leaf: Tensor) -> Any:
            def row(unit: Tensor) -> Any:
                seeds = [unit if x is leaf else mt.zeros_like(x) for x in leaves]
                return pull(tree_unflatten(seeds, form))

            units = mt.eye(math.prod(leaf.shape), dtype=leaf.dtype, device=leaf.device)
            rows = [row(mt.reshape(unit, leaf.shape)) for unit in units]
            found = tree_map(
                lambda *xs: mt.reshape(mt.stack(xs), (*leaf.shape, *xs[0].shape)), *rows
            )
            return found if isinstance(argnums, tuple) else found[0]

        jacobian = tree_map(blocks, result)
        return (jacobian, *aside) if has_aux else jacobian

    return call


def jacfwd(func: Function, argnums: Any = 0, has_aux: bool = False, **how: Any) -> Function:
    """The same as `jacrev`."""
    return jacrev(func, argnums, has_aux=has_aux)


def hessian(func: Function, argnums: Any = 0) -> Function:
    """A function that gives the second derivatives."""
    return jacrev(jacrev(func, argnums), argnums)


def functional_call(
    module: nn.Module,
    parameter_and_buffer_dicts: Any,
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call the module with some tensors replaced. Its own buffers move, as in any call."""
    given = parameter_and_buffer_dicts
    dicts = list(given) if isinstance(given, list | tuple) else [given]
    if not strict:
        dicts.append({k: x for k, x in module.named_buffers() if all(k not in d for d in dicts)})
    args = () if args is None else args
    return nn.functional_call(module, dicts, args, kwargs, tie_weights=tie_weights, strict=strict)


def stack_module_state(models: list[nn.Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of several models, stacked for `vmap`."""

    def stacked(*xs: Tensor) -> Tensor:
        return mt.stack(xs).detach().requires_grad_(xs[0].requires_grad)

    states = [(dict(model.named_parameters()), dict(model.named_buffers())) for model in models]
    parameters, buffers = tree_map(stacked, *states)
    return parameters, buffers

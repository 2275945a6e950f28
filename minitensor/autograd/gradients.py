"""The two ways to ask for gradients: added to `.grad`, or returned."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np

import minitensor as mt
from minitensor.autograd.walk import private, shared, walk
from minitensor.core import dtypes
from minitensor.core.batches import levels_of
from minitensor.core.devices import CPU
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import (
    AutogradError,
    BatchError,
    DTypeError,
    ShapeError,
    to_one_real_number,
)
from minitensor.core.grad_mode import RECORDING, enable_grad, mode, no_grad, restores_mode
from minitensor.core.graph import Node
from minitensor.core.loading import lock
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import made, observer
from minitensor.ops.views import tensor_list

Tensors: TypeAlias = Tensor | Sequence[Tensor]
Seeds: TypeAlias = Tensor | Sequence[Tensor | None] | None

# Told, as each `backward` ends, of the tensors whose `grad` it added to.
listeners: list[Callable[[list[Tensor]], None]] = []


def as_list(name: str, tensors: Tensors) -> list[Tensor]:
    """One tensor or a sequence of them, as a list."""
    return [tensors] if isinstance(tensors, Tensor) else tensor_list(name, tensors)


def _roots(name: str, outputs: Tensors, seeds: Seeds) -> list[tuple[Node, Tensor]]:
    tensors = as_list(name, outputs)
    is_listed = type(seeds) is list or isinstance(seeds, Sequence)
    given: Any = seeds if is_listed else [seeds] * (len(tensors) if seeds is None else 1)
    if len(given) != len(tensors):
        raise AutogradError(f"{name}: got {len(given)} gradients for {len(tensors)} outputs")
    return [
        (out._history(name), _seed(name, out, seed))
        for out, seed in zip(tensors, given, strict=True)
    ]


def _seed(name: str, out: Tensor, seed: Tensor | None) -> Tensor:
    if seed is None:
        spec = out._spec
        if spec.size != 1 or spec.dtype in dtypes.COMPLEX:
            raise AutogradError(
                f"{name}: a {out._spec} tensor is not one real number; "
                f"{to_one_real_number(out._spec)}, or pass its gradient"
            )
        if spec.device is not CPU:
            return mt.ones_like(out)
        one = np.array(1, spec.dtype._numpy, ndmin=spec.ndim)
        return made(wrap(one, dense(spec.shape, spec.dtype)))
    seed = as_tensor(name, seed)
    if seed.shape != out.shape:
        raise ShapeError(f"{name}: the gradient has shape {seed.shape}, but the tensor {out.shape}")
    if seed.dtype._kind > out.dtype._kind:
        raise DTypeError(f"{name}: a {out.dtype} tensor cannot have a {seed.dtype} gradient")
    return shared(seed.to(out.device, out.dtype))


@restores_mode
def backward(
    tensors: Tensors,
    grad_tensors: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensors | None = None,
) -> None:
    """Add the gradients of some tensors' sum to the `grad` of each leaf that they depend on.

    With `inputs`, only those tensors get gradients.
    No `grad` changes unless the whole walk succeeds. `create_graph` records the walk itself, so
    that the gradients can be differentiated.
    """
    retain = create_graph if retain_graph is None else retain_graph
    chosen = (
        {} if inputs is None else {x._history("backward"): x for x in as_list("backward", inputs)}
    )
    roots, watching = _roots("backward", tensors, grad_tensors), observer.get()
    found = walk(roots, None if inputs is None else chosen, retain=retain, records=create_graph)
    before = mode.set(RECORDING[bool(create_graph)])
    with lock:  # other threads may add to a `grad` too
        # Made private first: a gradient may be another leaf's `.grad`, which is about to change.
        holders: list[tuple[Tensor, Tensor]] = []
        for node, new in found.items():
            x = chosen[node] if chosen else node.holder() if node.holder else None
            if x is not None:
                if new._spec.batch:
                    _check_samples(new, x)
                holders.append((x, private(new)))
        for x, new in holders:
            if watching:
                watching.grad(x, True)
            old, new = x._grad, new if new._spec is x._spec else new.to(x.device, x.dtype)
            if old is None:
                x._grad = new
            elif create_graph or not _is_plain(old):
                x._grad = old + new
            else:
                old += new
    mode.reset(before)
    for listener in listeners:
        listener([x for x, _ in holders])


@overload
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: Literal[False] = False,
    materialize_grads: bool = False,
) -> tuple[Tensor, ...]: ...
@overload
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: bool,
    materialize_grads: bool = False,
) -> tuple[Tensor | None, ...]: ...
@restores_mode
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor | None, ...]:
    """The gradients of the outputs' sum with respect to each input. No `.grad` is touched.

    An input that the outputs do not depend on is an error, unless `allow_unused` asks for None or
    `materialize_grads` for zeros.

    >>> x = mt.tensor(3.0, requires_grad=True)
    >>> (slope,) = mt.autograd.grad(x**3, x, create_graph=True)
    >>> mt.autograd.grad(slope, x)[0].item()
    18.0
    """
    wanted = as_list("grad", inputs)
    nodes = [x._history("grad") for x in wanted]
    retain = create_graph if retain_graph is None else retain_graph
    found = walk(
        _roots("grad", outputs, grad_outputs), set(nodes), retain=retain, records=create_graph
    )
    results: list[Tensor | None] = []
    with enable_grad() if create_graph else no_grad():
        for position, (x, node) in enumerate(zip(wanted, nodes, strict=True)):
            if node in found:
                results.append(private(found[node]))
            elif materialize_grads or allow_unused:
                results.append(mt.zeros_like(x) if materialize_grads else None)
            else:
                raise AutogradError(
                    f"grad: the outputs do not depend on input {position}; pass allow_unused=True "
                    "or materialize_grads=True if that is expected"
                )
    return tuple(results)


def clear_grads(tensors: Iterable[Tensor], set_to_none: bool) -> None:
    """What `zero_grad` does."""
    watching = observer.get()
    for x in tensors:
        if watching:
            watching.grad(x, not set_to_none)
        if set_to_none:
            x._grad = None
        elif x._grad is not None:
            x._grad = x._grad.zero_() if _is_plain(x._grad) else mt.zeros_like(x)


def _check_samples(grad: Tensor, x: Tensor) -> None:
    if not set(levels_of(grad)) <= set(levels_of(x)):
        raise BatchError(
            "backward: inside vmap each sample has a gradient of its own, and one `grad` cannot "
            "hold them; use mt.grad or mt.autograd.grad, or call backward() outside"
        )


def _is_plain(grad: Tensor) -> bool:
    """Whether a `.grad` may be updated in place."""
    return not (grad.requires_grad or grad._spec.overlaps_itself) and grad._data.flags.writeable

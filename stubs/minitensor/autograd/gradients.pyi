# Made from the source by tools/make_stubs.py.
"""The two ways to ask for gradients: added to `.grad`, or returned."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeAlias, overload
from minitensor.core.grad_mode import restores_mode
from minitensor.core.graph import Node
from minitensor.core.tensor import Tensor

Tensors: TypeAlias = Tensor | Sequence[Tensor]
Seeds: TypeAlias = Tensor | Sequence[Tensor | None] | None
listeners: list[Callable[[list[Tensor]], None]] = ...

def as_list(name: str, tensors: Tensors) -> list[Tensor]:
    """One tensor or a sequence of them, as a list."""

def _roots(name: str, outputs: Tensors, seeds: Seeds) -> list[tuple[Node, Tensor]]: ...
def _seed(name: str, out: Tensor, seed: Tensor | None) -> Tensor: ...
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
) -> tuple[Tensor, ...]:
    """The gradients of the outputs' sum with respect to each input. No `.grad` is touched.

    An input that the outputs do not depend on is an error, unless `allow_unused` asks for None or
    `materialize_grads` for zeros.

    >>> x = mt.tensor(3.0, requires_grad=True)
    >>> (slope,) = mt.autograd.grad(x**3, x, create_graph=True)
    >>> mt.autograd.grad(slope, x)[0].item()
    18.0
    """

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
def clear_grads(tensors: Iterable[Tensor], set_to_none: bool) -> None:
    """What `zero_grad` does."""

def _check_samples(grad: Tensor, x: Tensor) -> None: ...
def _is_plain(grad: Tensor) -> bool:
    """Whether a `.grad` may be updated in place."""

# Made from the source by tools/make_stubs.py.
"""Function: an op whose forward and backward passes are written with tensors."""

import weakref
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar
from minitensor.core.errors import AutogradError
from minitensor.core.graph import Node
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)

class FunctionCtx:
    """What a Function's `forward` leaves for its `backward`. Any attribute may be set on it."""

    needs_input_grad: tuple[bool, ...]
    _saved: list[tuple[Tensor | None, int]]
    _constant: tuple[Tensor, ...]
    _name: str
    _materialize: bool = ...
    _for_forward: list[tuple[Tensor | None, int]] | None = ...
    _inputs: list[Spec | None]
    _results: list[Spec | None]
    _nodes: dict[int, tuple[int, weakref.ref[Node], weakref.ref[Node]]]

    def __init__(self, name: str, needs_input_grad: tuple[bool, ...]) -> None: ...
    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...
    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `backward`, which is refused if they are written to meanwhile."""

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for the Function's `jvp`, which otherwise gets those of `backward`."""

    @property
    def saved_tensors(self) -> tuple[Tensor, ...]:
        """What `save_for_backward` was given."""

    def mark_non_differentiable(self, *results: Tensor) -> None:
        """Say that no gradient flows through these results."""

    def set_materialize_grads(self, value: bool) -> None:
        """Whether `backward` gets zeros, rather than None, for a result that was not used."""

    def _restored(self, x: Tensor | None, count: int) -> Any: ...

class Custom(Op):
    function: type[Function]

    @property
    def name(self) -> str:  # type: ignore[override]
        ...
    def vjp(
        self, grads: tuple[Tensor | None, ...], out: None, ctx: FunctionCtx, *inputs: Any
    ) -> Gradients: ...
    def jvp(self, ctx: FunctionCtx, tangents: list[Tensor | None]) -> list[Tensor | None]:
        """The results' tangents, by the Function's own `jvp`."""

def _not_a_result(method: str, x: object) -> AutogradError: ...
def _or_zeros(x: Tensor | None, spec: Spec | None, ctx: FunctionCtx) -> Tensor | None:
    """A copy, since the user's code may write to it while other nodes hold the same tensor."""

def _backward(function: type[Function], ctx: FunctionCtx, grads: list[Tensor | None]) -> Any: ...

class _HasForward(Protocol[_P, _R_co]):
    @property
    def forward(self) -> Callable[Concatenate[Any, _P], _R_co]: ...

class _Apply:
    """`Function.apply`. As a descriptor it can take its signature from the subclass's `forward`."""

    def __get__(self, instance: object, owner: type[_HasForward[_P, _R]]) -> Callable[_P, _R]: ...

class Function:
    """A differentiable function with a gradient rule of your own. Call it as `MyFunction.apply`.

    It works under `vmap` and `jvp` as it is. A static method `jvp(ctx, *tangents)` is used if there
    is one, and is worth writing if `backward` is not made of differentiable ops.

    >>> class Cube(mt.autograd.Function):
    ...     @staticmethod
    ...     def forward(ctx: mt.autograd.FunctionCtx, x: mt.Tensor) -> mt.Tensor:
    ...         ctx.save_for_backward(x)
    ...         return x**3
    ...
    ...     @staticmethod
    ...     def backward(ctx: mt.autograd.FunctionCtx, grad: mt.Tensor) -> mt.Tensor:
    ...         (x,) = ctx.saved_tensors
    ...         return grad * 3 * x**2
    >>> mt.grad(Cube.apply)(mt.tensor(2.0)).item()
    12.0
    """

    apply: _Apply = ...

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """`forward(ctx, *inputs)`: a tensor or a tuple. It runs under `no_grad`."""

    @staticmethod
    def backward(*args: Any, **kwargs: Any) -> Any:
        """`backward(ctx, *grads)`: a gradient or None for each input, from one for each result."""

def _apply(function: type[Function], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...

"""Function: an op whose forward and backward passes are written with tensors."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar

import minitensor as mt
from minitensor.autograd.saved import changed
from minitensor.autograd.walk import shared
from minitensor.core import dtypes
from minitensor.core.errors import AutogradError
from minitensor.core.grad_mode import is_grad_enabled, no_grad
from minitensor.core.graph import Node, Pick, attach, node_of, version_of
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
    _materialize: bool = True
    _results: list[Spec | None]
    _nodes: dict[int, tuple[int, weakref.ref[Node], weakref.ref[Node]]]  # of saved results, by id

    def __init__(self, name: str, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad, self._name = needs_input_grad, name
        self._saved, self._constant, self._results, self._nodes = [], (), [], {}

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `backward`, which is refused if they are written to meanwhile."""
        if not all(x is None or isinstance(x, Tensor) for x in tensors):
            raise TypeError(
                "save_for_backward takes tensors; set other values as attributes of ctx"
            )
        self._saved = [(x, 0 if x is None else version_of(x).count) for x in tensors]

    @property
    def saved_tensors(self) -> tuple[Tensor, ...]:
        """What `save_for_backward` was given."""
        return tuple(self._restored(x, count) for x, count in self._saved)

    def mark_non_differentiable(self, *results: Tensor) -> None:
        """Say that no gradient flows through these results."""
        self._constant = results

    def set_materialize_grads(self, value: bool) -> None:
        """Whether `backward` gets zeros, rather than None, for a result that was not used."""
        self._materialize = value

    def _restored(self, x: Tensor | None, count: int) -> Any:
        if x is not None and version_of(x).count != count:
            raise changed(self._name, version_of(x).writer, x._spec)
        if x is None or id(x) not in self._nodes:
            return x
        index, own, parent = self._nodes[id(x)]
        result = x.detach()  # a saved result gets its history back, for gradients of gradients
        attach(result, own() or Node(Pick(index), x._spec, [parent()]))
        return result


class _Custom(Op):
    function: type[Function]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.function.__name__

    def vjp(
        self, grads: tuple[Tensor | None, ...], out: None, ctx: FunctionCtx, *inputs: Any
    ) -> Gradients:
        # Copies, since `backward` may write to them while other nodes hold the same tensors.
        filled = [
            grad.clone()
            if grad is not None
            else mt.zeros(spec.shape, dtype=spec.dtype, device=spec.device)
            if spec and ctx._materialize
            else None
            for grad, spec in zip(grads, ctx._results, strict=True)
        ]
        returned = self.function.backward(ctx, *filled)
        shares = list(returned) if isinstance(returned, tuple | list) else [returned]
        while len(shares) > len(inputs) and shares[-1] is None:
            shares.pop()
        if len(shares) != len(inputs) or not all(
            x is None or isinstance(x, Tensor) for x in shares
        ):
            raise AutogradError(
                f"{self.name}.backward must return {len(inputs)} values, each a tensor or None"
            )
        return [None, *(None if x is None else shared(x) for x in shares)]


class _HasForward(Protocol[_P, _R_co]):
    @property
    def forward(self) -> Callable[Concatenate[Any, _P], _R_co]: ...


class _Apply:
    """`Function.apply`. As a descriptor it can take its signature from the subclass's `forward`."""

    def __get__(self, instance: object, owner: type[_HasForward[_P, _R]]) -> Callable[_P, _R]:
        function: Any = owner
        return lambda *args, **kwargs: _apply(function, args, kwargs)


class Function:
    """A differentiable function with a gradient rule of your own. Call it as `MyFunction.apply`.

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

    apply: _Apply = _Apply()

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """`forward(ctx, *inputs)`: a tensor or a tuple. It runs under `no_grad`."""
        raise NotImplementedError("a Function needs a static method forward(ctx, *inputs)")

    @staticmethod
    def backward(*args: Any, **kwargs: Any) -> Any:
        """`backward(ctx, *grads)`: a gradient or None for each input, from one for each result."""
        raise NotImplementedError("a Function needs a static method backward(ctx, *grads)")


def _apply(function: type[Function], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = function.__name__
    if any(isinstance(x, Tensor) for x in kwargs.values()):
        raise TypeError(f"{name}.apply: pass tensors by position, so that they get gradients")
    parents = [node_of(x) if isinstance(x, Tensor) and is_grad_enabled() else None for x in args]
    inputs = [x for x in args if isinstance(x, Tensor)]
    ctx = FunctionCtx(name, tuple(parent is not None for parent in parents))
    with no_grad():
        if hasattr(function, "setup_context"):
            returned = function.forward(*args, **kwargs)
            function.setup_context(ctx, args, returned)
        else:
            returned = function.forward(ctx, *args, **kwargs)
    if not any(parents):
        return returned

    node = Node(_Custom(function), None, [None, *parents], [ctx, *[None] * len(args)])
    results = list(returned) if isinstance(returned, tuple) else [returned]
    node.width = len(results)
    ctx._results = [x._spec if isinstance(x, Tensor) else None for x in results]
    for index, x in enumerate(results):
        if not isinstance(x, Tensor):
            continue
        # A result that aliases an input would let a write to one change the other unrecorded.
        aliases = any(version_of(x) is given._version for given in inputs)
        results[index] = out = x.detach().clone() if aliases else x.detach()
        if x.dtype in dtypes.FLOATING and not any(x is other for other in ctx._constant):
            own = Node(Pick(index), x._spec, [node])
            attach(out, own)
            is_saved = any(x is saved for saved, _ in ctx._saved)
            if is_saved and not any(x is given for given in inputs):
                ctx._nodes[id(x)] = index, weakref.ref(own), weakref.ref(node)
    return tuple(results) if isinstance(returned, tuple) else results[0]

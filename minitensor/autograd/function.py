"""Function: an op whose forward and backward passes are written with tensors."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar

import numpy as np

import minitensor as mt
from minitensor.autograd.looping import for_each_sample
from minitensor.autograd.saved import changed
from minitensor.autograd.walk import shared
from minitensor.core import dtypes, modes, trees
from minitensor.core.batches import levels_of
from minitensor.core.errors import AutogradError, BatchError, type_name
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
    _for_forward: list[tuple[Tensor | None, int]] | None = None
    _inputs: list[Spec | None]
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

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for the Function's `jvp`, which otherwise gets those of `backward`."""
        self._for_forward = [(x, 0 if x is None else version_of(x).count) for x in tensors]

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


class Custom(Op):
    function: type[Function]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.function.__name__

    def vjp(
        self, grads: tuple[Tensor | None, ...], out: None, ctx: FunctionCtx, *inputs: Any
    ) -> Gradients:
        if self.function.backward is Function.backward:
            raise NotImplementedError(
                f"{self.name} has no gradient rule; give it a static method backward(ctx, *grads) "
                "that returns a gradient or None for each input"
            )
        filled = [_or_zeros(x, spec, ctx) for x, spec in zip(grads, ctx._results, strict=True)]
        returned = _backward(self.function, ctx, filled)
        shares = list(returned) if isinstance(returned, tuple | list) else [returned]
        while len(shares) > len(inputs) and shares[-1] is None:
            shares.pop()
        if len(shares) != len(inputs):
            raise AutogradError(
                f"{self.name}.backward must return a gradient or None for each argument of "
                f"forward, so {len(inputs)} in all, but it returned {len(shares)}"
            )
        for x in shares:
            if not isinstance(x, Tensor | None):
                raise _not_a_result(f"{self.name}.backward", x)
        return [None, *(None if x is None else shared(x) for x in shares)]

    def jvp(self, ctx: FunctionCtx, tangents: list[Tensor | None]) -> list[Tensor | None]:
        """The results' tangents, by the Function's own `jvp`."""
        filled = [
            _or_zeros(tangent, spec, ctx)
            for tangent, spec in zip(tangents, ctx._inputs, strict=True)
        ]
        ctx = copy.copy(ctx)
        ctx._saved = ctx._saved if ctx._for_forward is None else ctx._for_forward
        returned = self.function.jvp(ctx, *filled)  # type: ignore[attr-defined]
        found = list(returned) if isinstance(returned, tuple | list) else [returned]
        if len(found) != len(ctx._results):
            raise AutogradError(f"{self.name}.jvp must return {len(ctx._results)} tangents")
        return found


def _not_a_result(method: str, x: object) -> AutogradError:
    cure = "end it with `return` and its result" if x is None else "wrap it in mt.asarray"
    return AutogradError(f"{method} must return tensors, not {type_name(type(x))}; {cure}")


def _or_zeros(x: Tensor | None, spec: Spec | None, ctx: FunctionCtx) -> Tensor | None:
    """A copy, since the user's code may write to it while other nodes hold the same tensor."""
    if x is not None:
        return x.clone()
    if spec is None or not ctx._materialize:
        return None
    return mt.zeros(spec.shape, dtype=spec.dtype, device=spec.device)


def _backward(function: type[Function], ctx: FunctionCtx, grads: list[Tensor | None]) -> Any:
    if not modes.active:
        return function.backward(ctx, *grads)
    try:
        return function.backward(ctx, *[None if x is None else x.clone() for x in grads])
    except BatchError:
        own = {key: x for key, x in vars(ctx).items() if key not in vars(FunctionCtx("", ()))}
        given = grads, ctx.saved_tensors, own
        if not levels_of(*trees.leaves(given)):
            raise

    def of_one(sample: Any) -> Any:
        part = copy.copy(ctx)
        part.save_for_backward(*sample[1])
        vars(part).update(sample[2])
        return _backward(function, part, sample[0])

    return for_each_sample(f"{function.__name__}.backward", of_one, given)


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

    apply: _Apply = _Apply()

    if not TYPE_CHECKING:  # out of their sight, checkers refuse both mistakes themselves

        def __init__(self, *args: object, **kwargs: object) -> None:
            if args or kwargs:
                self()

        def __call__(self, *args: object, **kwargs: object) -> None:
            name = type(self).__name__
            raise TypeError(f"{name} is a Function, which is called as {name}.apply(...)")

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
    try:
        with no_grad():
            if hasattr(function, "setup_context"):
                returned = function.forward(*args, **kwargs)
                function.setup_context(ctx, args, returned)
            else:
                returned = function.forward(ctx, *args, **kwargs)
    except BatchError:
        if not levels_of(*inputs):
            raise
        return for_each_sample(name, lambda sample: _apply(function, sample, kwargs), args)
    if not any(parents):
        return returned
    if isinstance(returned, np.ndarray | np.generic | None):
        raise _not_a_result(f"{name}.forward", returned)  # no gradient could come back

    node = Node(Custom(function), None, [None, *parents], [ctx, *[None] * len(args)])
    results = list(returned) if isinstance(returned, tuple) else [returned]
    node.width = len(results)
    ctx._inputs = [x._spec if isinstance(x, Tensor) else None for x in args]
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

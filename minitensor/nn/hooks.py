"""The hooks of a module, and how a call runs with them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, overload

from minitensor.autograd.function import Function, FunctionCtx
from minitensor.core.errors import AutogradError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.hooks import HookHandle
from minitensor.core.tensor import Tensor

_R = TypeVar("_R")
_Table: TypeAlias = dict[int, tuple[Callable[..., Any], bool]]  # a hook, and if it takes kwargs
_Grads: TypeAlias = tuple[Tensor | None, ...]
# Hooks by their count of parameters. Only the user knows the types of a module and its values.
_Of2: TypeAlias = Callable[[Any, Any], object]
_Of3: TypeAlias = Callable[[Any, Any, Any], object]
_Of4: TypeAlias = Callable[[Any, Any, Any, Any], object]
_Of8: TypeAlias = Callable[[Any, Any, Any, Any, Any, Any, Any, Any], object]


class _Of2Or3(Protocol):
    def __call__(self, a: Any, b: Any, c: Any = ..., /) -> object: ...


class _Of3Or4(Protocol):
    def __call__(self, a: Any, b: Any, c: Any, d: Any = ..., /) -> object: ...


class Hooks:
    """A module's hooks of each kind, in the order in which they run. False if a call has none."""

    before: _Table
    after: _Table
    before_backward: _Table
    after_backward: _Table
    before_save: _Table
    after_save: _Table
    before_load: _Table
    after_load: _Table

    def __init__(self) -> None:
        self.before, self.after, self.before_backward, self.after_backward = {}, {}, {}, {}
        self.before_save, self.after_save, self.before_load, self.after_load = {}, {}, {}, {}

    def __bool__(self) -> bool:
        return bool(self.before or self.after or self.before_backward or self.after_backward)

    @staticmethod
    def add(
        table: _Table, hook: Callable[..., object], prepend: bool, with_kwargs: bool = False
    ) -> HookHandle:
        earlier = list(table)
        handle = HookHandle(table, hook)
        table[handle._key] = hook, with_kwargs
        for key in earlier if prepend else ():
            table[key] = table.pop(key)
        return handle

    def around(self, module: object, forward: Callable[..., _R], args: Any, kwargs: Any) -> _R:
        """Call `forward` with the hooks. They are listed first, since one may remove itself."""
        for hook, with_kwargs in list(self.before.values()):
            changed = hook(module, args, kwargs) if with_kwargs else hook(module, args)
            if changed is not None:
                args, kwargs = changed if with_kwargs else (_as_tuple(changed), kwargs)
        backward = None
        if (self.before_backward or self.after_backward) and is_grad_enabled():
            backward = _Backward(self, module, args)
            args = _tapped(args, backward.at_inputs)
        output: Any = forward(*args, **kwargs)
        for hook, with_kwargs in list(self.after.values()):
            given = (args, kwargs) if with_kwargs else (args,)
            changed = hook(module, *given, output)
            output = output if changed is None else changed
        result: _R = output if backward is None else backward.watch(output)
        return result


class Hookable:
    """The methods by which a Module takes hooks."""

    _module_hooks: Hooks | None = None

    @overload
    def register_forward_pre_hook(
        self, hook: _Of2, *, prepend: bool = False, with_kwargs: Literal[False] = False
    ) -> HookHandle: ...
    @overload
    def register_forward_pre_hook(
        self, hook: _Of3, *, prepend: bool = False, with_kwargs: Literal[True]
    ) -> HookHandle: ...
    @overload
    def register_forward_pre_hook(
        self, hook: _Of2Or3, *, prepend: bool = False, with_kwargs: bool
    ) -> HookHandle: ...
    def register_forward_pre_hook(
        self, hook: Callable[..., object], *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookHandle:
        """Call `hook(module, args)` before `forward`. What it returns replaces the arguments.

        With `with_kwargs` it is `hook(module, args, kwargs)`, and returns None or both.
        """
        return Hooks.add(self._own_hooks().before, hook, prepend, with_kwargs)

    @overload
    def register_forward_hook(
        self, hook: _Of3, *, prepend: bool = False, with_kwargs: Literal[False] = False
    ) -> HookHandle: ...
    @overload
    def register_forward_hook(
        self, hook: _Of4, *, prepend: bool = False, with_kwargs: Literal[True]
    ) -> HookHandle: ...
    @overload
    def register_forward_hook(
        self, hook: _Of3Or4, *, prepend: bool = False, with_kwargs: bool
    ) -> HookHandle: ...
    def register_forward_hook(
        self, hook: Callable[..., object], *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookHandle:
        """Call `hook(module, args, output)` after `forward`. What it returns replaces the output.

        With `with_kwargs` it is `hook(module, args, kwargs, output)`.
        """
        return Hooks.add(self._own_hooks().after, hook, prepend, with_kwargs)

    def register_full_backward_pre_hook(self, hook: _Of2, prepend: bool = False) -> HookHandle:
        """Call `hook(module, grad_output)` with the outputs' gradients. It may return others."""
        return Hooks.add(self._own_hooks().before_backward, hook, prepend)

    def register_full_backward_hook(self, hook: _Of3, prepend: bool = False) -> HookHandle:
        """Call `hook(module, grad_input, grad_output)` once the arguments' gradients are known.

        Both are tuples, with None where there is no gradient. It may return a new `grad_input`.
        """
        return Hooks.add(self._own_hooks().after_backward, hook, prepend)

    def register_state_dict_pre_hook(self, hook: _Of3) -> HookHandle:
        """Call `hook(module, prefix, keep_vars)` before `state_dict` reads this module."""
        return Hooks.add(self._own_hooks().before_save, hook, False)

    def register_state_dict_post_hook(self, hook: _Of4) -> HookHandle:
        """Call `hook(module, state_dict, prefix, metadata)`, which may change the dict in place.

        >>> layer = nn.Linear(1, 1)
        >>> def drop_bias(_: nn.Module, state: dict[str, object], prefix: str, __: object) -> None:
        ...     del state[prefix + "bias"]
        >>> handle = layer.register_state_dict_post_hook(drop_bias)
        >>> list(layer.state_dict())
        ['weight']
        """
        return Hooks.add(self._own_hooks().after_save, hook, False)

    def register_load_state_dict_pre_hook(self, hook: _Of8) -> HookHandle:
        """Before a load, call a hook that may change a copy of the dict, or add to the lists.

        It is `hook(module, state_dict, prefix, metadata, strict, missing, unexpected, errors)`.
        """
        return Hooks.add(self._own_hooks().before_load, hook, False)

    def register_load_state_dict_post_hook(self, hook: _Of2) -> HookHandle:
        """Call `hook(module, keys)` after a load. A key that it takes from `keys` is no error."""
        return Hooks.add(self._own_hooks().after_load, hook, False)

    def _own_hooks(self) -> Hooks:
        if self._module_hooks is None:
            self._module_hooks = Hooks()
        return self._module_hooks


class _Backward:
    """The backward hooks of one call."""

    def __init__(self, hooks: Hooks, module: object, args: Sequence[object]) -> None:
        self.module = module
        self.before = [hook for hook, _ in hooks.before_backward.values()]
        self.after = [hook for hook, _ in hooks.after_backward.values()]
        self.inputs_are_tracked = any(map(_is_tracked, args))
        self.input_count = len(args)
        self.grad_output: _Grads | None = None

    def watch(self, output: Any) -> Any:
        if isinstance(output, Tensor):
            return _tapped((output,), self.at_outputs)[0]
        if not isinstance(output, tuple):
            raise TypeError(
                f"{type(self.module).__name__} has a backward hook, so it must return a tensor or "
                f"a tuple, not a {type(output).__name__}"
            )
        return getattr(output, "_make", tuple)(_tapped(output, self.at_outputs))

    def at_outputs(self, grads: _Grads) -> _Grads:
        for hook in self.before:
            grads = _replaced(grads, hook(self.module, grads))
        self.grad_output = grads
        if not self.inputs_are_tracked:  # the walk will never reach them
            self.at_inputs((None,) * self.input_count)
        return grads

    def at_inputs(self, grads: _Grads) -> _Grads:
        grad_output, self.grad_output = self.grad_output, None
        # There is none if the gradient came round the outputs, as a second-order one does.
        for hook in self.after if grad_output is not None else ():
            grads = _replaced(grads, hook(self.module, grads, grad_output))
        return grads


class BackwardHook(Function):
    """Passes tensors on, and their gradients back through a function that sees them together."""

    @staticmethod
    def forward(ctx: FunctionCtx, see: Callable[[_Grads], _Grads], *values: Any) -> Any:
        ctx.see = see
        ctx.set_materialize_grads(False)
        return values

    @staticmethod
    def backward(ctx: FunctionCtx, *grads: Tensor | None) -> _Grads:
        return None, *ctx.see(grads)


def _is_tracked(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _tapped(values: Sequence[object], see: Callable[[_Grads], _Grads]) -> tuple[object, ...]:
    taps = BackwardHook.apply(see, *[x if _is_tracked(x) else None for x in values])
    return tuple(x if tap is None else tap for x, tap in zip(values, taps, strict=True))


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _replaced(grads: _Grads, returned: object) -> _Grads:
    if returned is None:
        return grads
    new = tuple(returned) if isinstance(returned, list) else _as_tuple(returned)
    if len(new) != len(grads):
        raise AutogradError(f"a backward hook returned {len(new)} gradients for {len(grads)}")
    return new

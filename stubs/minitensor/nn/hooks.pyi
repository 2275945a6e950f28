# Made from the source by tools/make_stubs.py.
"""The hooks of a module, and how a call runs with them."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, overload
from minitensor.autograd.function import Function, FunctionCtx
from minitensor.core.hooks import HookHandle
from minitensor.core.tensor import Tensor

_R = TypeVar("_R")
_Table: TypeAlias = dict[int, tuple[Callable[..., Any], bool]]
_Grads: TypeAlias = tuple[Tensor | None, ...]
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

    def __init__(self) -> None: ...
    def __bool__(self) -> bool: ...
    @staticmethod
    def add(
        table: _Table, hook: Callable[..., object], prepend: bool, with_kwargs: bool = False
    ) -> HookHandle: ...
    def around(self, module: object, forward: Callable[..., _R], args: Any, kwargs: Any) -> _R:
        """Call `forward` with the hooks. They are listed first, since one may remove itself."""

class Hookable:
    """The methods by which a Module takes hooks."""

    _module_hooks: Hooks | None = ...

    @overload
    def register_forward_pre_hook(
        self, hook: _Of2, *, prepend: bool = False, with_kwargs: Literal[False] = False
    ) -> HookHandle:
        """Call `hook(module, args)` before `forward`. What it returns replaces the arguments.

        With `with_kwargs` it is `hook(module, args, kwargs)`, and returns None or both.
        """

    @overload
    def register_forward_pre_hook(
        self, hook: _Of3, *, prepend: bool = False, with_kwargs: Literal[True]
    ) -> HookHandle: ...
    @overload
    def register_forward_pre_hook(
        self, hook: _Of2Or3, *, prepend: bool = False, with_kwargs: bool
    ) -> HookHandle: ...
    @overload
    def register_forward_hook(
        self, hook: _Of3, *, prepend: bool = False, with_kwargs: Literal[False] = False
    ) -> HookHandle:
        """Call `hook(module, args, output)` after `forward`. What it returns replaces the output.

        With `with_kwargs` it is `hook(module, args, kwargs, output)`.
        """

    @overload
    def register_forward_hook(
        self, hook: _Of4, *, prepend: bool = False, with_kwargs: Literal[True]
    ) -> HookHandle: ...
    @overload
    def register_forward_hook(
        self, hook: _Of3Or4, *, prepend: bool = False, with_kwargs: bool
    ) -> HookHandle: ...
    def register_full_backward_pre_hook(self, hook: _Of2, prepend: bool = False) -> HookHandle:
        """Call `hook(module, grad_output)` with the outputs' gradients. It may return others."""

    def register_full_backward_hook(self, hook: _Of3, prepend: bool = False) -> HookHandle:
        """Call `hook(module, grad_input, grad_output)` once the arguments' gradients are known.

        Both are tuples, with None where there is no gradient. It may return a new `grad_input`.
        """

    def register_state_dict_pre_hook(self, hook: _Of3) -> HookHandle:
        """Call `hook(module, prefix, keep_vars)` before `state_dict` reads this module."""

    def register_state_dict_post_hook(self, hook: _Of4) -> HookHandle:
        """Call `hook(module, state_dict, prefix, metadata)`, which may change the dict in place.

        >>> layer = nn.Linear(1, 1)
        >>> def drop_bias(_: nn.Module, state: dict[str, object], prefix: str, __: object) -> None:
        ...     del state[prefix + "bias"]
        >>> handle = layer.register_state_dict_post_hook(drop_bias)
        >>> list(layer.state_dict())
        ['weight']
        """

    def register_load_state_dict_pre_hook(self, hook: _Of8) -> HookHandle:
        """Before a load, call a hook that may change a copy of the dict, or add to the lists.

        It is `hook(module, state_dict, prefix, metadata, strict, missing, unexpected, errors)`.
        """

    def register_load_state_dict_post_hook(self, hook: _Of2) -> HookHandle:
        """Call `hook(module, keys)` after a load. A key that it takes from `keys` is no error."""

    def _own_hooks(self) -> Hooks: ...

class _Backward:
    """The backward hooks of one call."""

    def __init__(self, hooks: Hooks, module: object, args: Sequence[object]) -> None: ...
    def watch(self, output: Any) -> Any: ...
    def at_outputs(self, grads: _Grads) -> _Grads: ...
    def at_inputs(self, grads: _Grads) -> _Grads: ...

class BackwardHook(Function):
    """Passes tensors on, and their gradients back through a function that sees them together."""

    @staticmethod
    def forward(ctx: FunctionCtx, see: Callable[[_Grads], _Grads], *values: Any) -> Any: ...
    @staticmethod
    def backward(ctx: FunctionCtx, *grads: Tensor | None) -> _Grads: ...

def _is_tracked(value: object) -> bool: ...
def _tapped(values: Sequence[object], see: Callable[[_Grads], _Grads]) -> tuple[object, ...]: ...
def _as_tuple(value: Any) -> tuple[Any, ...]: ...
def _replaced(grads: _Grads, returned: object) -> _Grads: ...

"""The members of PyTorch's `Module` that ours lacks, or takes other arguments for."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any

import minitensor as mt
from minitensor import nn
from minitensor.core.tensor import Tensor
from minitensor.nn import module as engine
from minitensor.nn.module import Module
from minitensor.nn.state import IncompatibleKeys
from minitensor.torch.door.arguments import device_of, dtype_of
from minitensor.torch.door.classes import add_member, extends, native
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.signatures import accepted, adapt, refused
from minitensor.torch.door.tables import NAMES

__all__ = ["Buffer"]

_set_attribute, _to = native(Module, "__setattr__"), native(Module, "to")
_state_dict, _load_state_dict = native(Module, "state_dict"), native(Module, "load_state_dict")
_update = native(nn.ParameterDict, "update")
_EXTRA = "_extra_state"


class Buffer(Tensor):
    """A tensor that becomes a buffer of the module that it is assigned to."""

    def __init__(self, data: Tensor, *, persistent: bool = True) -> None:
        nn.Parameter.__init__(self, data, data.requires_grad)  # type: ignore[arg-type]
        self.persistent = persistent


class Members(MutableMapping[str, Any]):
    """A live view of a module's children, parameters or buffers."""

    def __init__(self, module: Module, listed: Callable[[], Any], put: Callable[..., None]) -> None:
        self._module, self._listed, self._put = module, listed, put

    def __getitem__(self, name: str) -> Any:
        return self.copy()[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._put(name, value)

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        delattr(self._module, name)
        if name in self._module._lent:
            self._module._lent -= {name}

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def copy(self) -> dict[str, Any]:
        return dict(self._listed())

    def __repr__(self) -> str:
        return repr(self.copy())


def _view(listed: Callable[[Any], Any], put: Callable[[Any, str, Any], None]) -> property:
    def read(module: Module) -> Members:
        return Members(module, lambda: listed(module), lambda name, x: put(module, name, x))

    def write(module: Module, members: dict[str, Any]) -> None:
        members = dict(members)
        read(module).clear()
        read(module).update(members)

    return property(read, write)


def _hooks(kind: str) -> property:
    """A table of hooks, which programs count or empty."""

    def write(module: Module, hooks: Any) -> None:
        setattr(module._own_hooks(), kind, hooks)

    return property(lambda module: getattr(module._own_hooks(), kind), write)


def _put_parameter(module: Module, name: str, x: Tensor | None) -> None:
    """Meta-learning code puts a computed tensor in a parameter's place this way."""
    vars(module)[name] = x
    if x is not None and not isinstance(x, nn.Parameter):
        module._lent |= {name}
    elif name in module._lent:
        module._lent -= {name}


def _put_buffer(module: Module, name: str, x: Tensor | None) -> None:
    module.register_buffer(name, x, module._buffer_names.get(name, True))


def _overrides(module: Module, name: str) -> bool:
    return getattr(type(module), name, None) is not getattr(Module, name, None)


def _save_extra(module: Any, state: dict[str, Any], prefix: str, metadata: object) -> None:
    state[prefix + _EXTRA] = module.get_extra_state()


def _load_extra(module: Any, state: dict[str, Any], prefix: str, *rest: Any) -> None:
    if prefix + _EXTRA in state:
        module.set_extra_state(state.pop(prefix + _EXTRA))
    else:
        rest[2].append(prefix + _EXTRA)


@contextlib.contextmanager
def _overrides_as_hooks(model: Module) -> Iterator[None]:
    """PyTorch lets a subclass override steps of saving and loading. The engine has hooks there."""
    with contextlib.ExitStack() as hooks:
        for module in model.modules():
            if _overrides(module, "_load_from_state_dict"):
                hook = getattr(type(module), "_load_from_state_dict")  # noqa: B009
                hooks.enter_context(module.register_load_state_dict_pre_hook(hook))
            if _overrides(module, "get_extra_state"):
                hooks.enter_context(module.register_state_dict_post_hook(_save_extra))
                hooks.enter_context(module.register_load_state_dict_pre_hook(_load_extra))
        yield


@extends(Module)
class _Module:
    _modules = _view(Module._children, Module.add_module)
    _parameters = _view(Module._own_parameters, _put_parameter)
    _buffers = _view(Module._own_buffers, _put_buffer)
    _forward_hooks, _forward_pre_hooks = _hooks("after"), _hooks("before")
    _backward_hooks = _hooks("after_backward")
    register_module = Module.add_module
    register_backward_hook = Module.register_full_backward_hook
    _register_state_dict_hook = Module.register_state_dict_post_hook
    _load_from_state_dict = accepted  # the engine loads, after an override has edited the dict
    share_memory = refused("Module.share_memory", "train with DistributedDataParallel")

    def __setattr__(self: Any, name: str, value: Any) -> None:
        if type(value) is Buffer:
            self.register_buffer(name, value.detach(), value.persistent)
        elif type(value) is Tensor and not isinstance(vars(self).get(name), nn.Parameter | Module):
            # One that requires grad may be an input, as in a PINN. The first call warns of it.
            object.__setattr__(self, name, value)
        else:
            _set_attribute(self, name, value)

    @property
    def _non_persistent_buffers_set(self: Any) -> set[str]:
        return {name for name, kept in self._buffer_names.items() if not kept}

    def _get_name(self) -> str:
        return type(self).__name__

    def named_modules(
        self: Any, memo: None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Any:
        pairs = self._walk(prefix, ())
        return engine._distinct(pairs) if remove_duplicate else pairs

    def named_parameters(
        self: Any, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Any:
        if remove_duplicate:
            return native(Module, "named_parameters")(self, prefix, recurse)
        return self._from_each_module(Module._own_parameters, prefix, recurse)

    def named_buffers(
        self: Any, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Any:
        pairs = self._from_each_module(Module._own_buffers, prefix, recurse)
        return engine._distinct(pairs) if remove_duplicate else pairs

    def state_dict(
        self: Any, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> Any:
        destination = collections.OrderedDict() if destination is None else destination
        with _overrides_as_hooks(self):
            return _state_dict(self, destination=destination, prefix=prefix, keep_vars=keep_vars)

    def load_state_dict(
        self: Any, state_dict: Any, strict: bool = True, assign: bool = False
    ) -> Any:
        with _overrides_as_hooks(self):
            return _load_state_dict(self, state_dict, strict, assign)

    def _register_load_state_dict_pre_hook(self: Any, hook: Any, with_module: bool = False) -> Any:
        return self.register_load_state_dict_pre_hook(hook if with_module else _Unbound(hook))

    def to(self: Any, *args: Any, device: Any = None, dtype: Any = None, **layout: Any) -> Any:
        if unknown := layout.keys() - {"non_blocking", "memory_format"}:
            raise TypeError(f"to() got an unexpected keyword argument {unknown.pop()!r}")
        for x in args:
            if isinstance(x, Tensor):
                device, dtype = x.device, x.dtype
            elif isinstance(x, mt.DType | type):
                dtype = x
            elif x is not None and not isinstance(x, bool):
                device = x
        return _to(self, device=device_of(device), dtype=dtype_of(dtype))

    def cuda(self: Any, device: Any = None) -> Any:
        return self.to("cuda" if device is None else device)

    def type(self: Any, dst_type: Any) -> Any:
        return self.to(NAMES["zeros"](()).type(dst_type))

    def _apply(self: Any, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        for parameter in self.parameters(recurse):
            parameter.data = fn(parameter.detach())
        for module in self.modules() if recurse else [self]:
            vars(module).update({name: fn(x) for name, x in module._own_buffers()})
        return self

    def to_empty(self: Any, *, device: Any, recurse: bool = True) -> Any:
        return self.to(device)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Leave the module eager, which gives the same results. `torch.compile` compiles."""


class _Unbound:
    """A hook that is not told its module. Unlike a closure, it is copied with the model."""

    def __init__(self, hook: Callable[..., Any]) -> None:
        self.hook = hook

    def __call__(self, module: Module, *args: Any) -> Any:
        return self.hook(*args)


def _as_parameter(x: Any) -> Any:
    return nn.Parameter(x) if type(x) is Tensor else x


def _put_parameters(self: Any, entries: Any, without: Any = ()) -> None:
    entries = [(name, _as_parameter(x)) for name, x in entries]
    if not all(isinstance(x, self._holds) for _, x in entries):
        raise TypeError(lacks(f"{type(self).__name__} of anything but tensors and modules"))
    nn.Sequential._put(self, entries, without)


@extends(nn.ModuleList, shared=True)
class _WithGaps:
    """A list of modules may hold None, for a part that is switched off."""

    def _listed(self) -> tuple[str, ...]:
        held = vars(self).items()
        return tuple([k for k, x in held if isinstance(x, Module) or (x is None and k.isdigit())])

    def _put(self: Any, entries: Any, without: Any = ()) -> None:
        entries = list(entries)
        nn.Sequential._put(
            self, [(k, nn.Identity() if x is None else x) for k, x in entries], without
        )
        vars(self).update(entries)


@extends(nn.ParameterDict, shared=True)
class _Sorted:
    def update(self: Any, members: Any) -> None:
        """PyTorch sorts a plain dict's keys, and an optimizer's state is numbered in that order."""
        if isinstance(members, Mapping) and not isinstance(members, collections.OrderedDict):
            members = [(key, members[key]) for key in sorted(members)]
        _update(self, members)


def _show_keys(keys: IncompatibleKeys) -> str:
    return f"_{_repr_of_keys(keys)}" if any(keys) else "<All keys matched successfully>"


_repr_of_keys = IncompatibleKeys.__repr__
add_member(IncompatibleKeys, "__repr__", _show_keys, shared=True)
adapt(Module, "register_forward_hook", only={"always_call": False})
for _container in (nn.ParameterList, nn.ParameterDict):
    add_member(_container, "_holds", nn.Parameter | Module, shared=True)
    add_member(_container, "_put", _put_parameters, shared=True)

"""A pickled module's attributes, which PyTorch lays out in another way than we do."""

from __future__ import annotations

import collections
from typing import Any

from minitensor import nn
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.signatures import NATIVE_KEYWORDS
from minitensor.torch.nn._layers import DERIVED, RENAMED

__all__: list[str] = []

_HOOKS = [
    "_backward_hooks",
    "_backward_pre_hooks",
    "_forward_hooks",
    "_forward_hooks_always_called",
    "_forward_hooks_with_kwargs",
    "_forward_pre_hooks",
    "_forward_pre_hooks_with_kwargs",
    "_load_state_dict_post_hooks",
    "_load_state_dict_pre_hooks",
    "_state_dict_hooks",
    "_state_dict_pre_hooks",
]


def _for(module: nn.Module, table: dict[type, Any]) -> list[str]:
    return [name for cls, names in table.items() if isinstance(module, cls) for name in names]


def pytorch_state(module: Any) -> dict[str, Any]:
    """The module's attributes as PyTorch would have them."""
    members = {kind: getattr(module, kind).copy() for kind in ("_parameters", "_modules")}
    members["_buffers"] = {name: vars(module).get(name) for name in module._buffer_names}
    held = {name for names in members.values() for name in names} | {"_buffer_names", "_names"}
    state = {name: x for name, x in vars(module).items() if name not in held}
    derived = [
        name for name in _for(module, DERIVED) + _for(module, RENAMED) if name != "all_weights"
    ]
    state |= {name: getattr(module, name) for name in derived}
    state |= {name: collections.OrderedDict() for name in _HOOKS}
    if isinstance(module, nn.ParameterList):
        state["_size"] = len(module)
    if isinstance(module, nn.ParameterDict):
        state["_keys"] = dict.fromkeys(module)
    return {
        **state,
        **members,
        "training": module.training,
        "_is_full_backward_hook": None,
        "_non_persistent_buffers_set": module._non_persistent_buffers_set,
    }


def _set_state(module: Any, state: dict[str, Any]) -> None:
    """Take attributes in either layout."""
    state = dict(state)
    if "_parameters" in state:
        if any([state.pop(name, None) for name in _HOOKS]):
            raise NotImplementedError(f"{lacks('loading of PyTorch hooks')}; save its state_dict()")
        fleeting = state.pop("_non_persistent_buffers_set", ())
        state["_buffer_names"] = {name: name not in fleeting for name in state["_buffers"]}
        for kind in ("_parameters", "_buffers", "_modules"):
            state |= state.pop(kind)
        for name in [*_for(module, DERIVED), "_is_full_backward_hook"]:
            if name != "output_padding":
                state.pop(name, None)
        state |= {NATIVE_KEYWORDS[name]: state.pop(name) for name in _for(module, RENAMED)}
    vars(module).update(state)


add_member(nn.Module, "__setstate__", _set_state, shared=True)

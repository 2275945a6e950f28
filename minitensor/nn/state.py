"""Gathering a module's state by name, and loading it, whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import minitensor as mt
from minitensor.core.dispatch import check_writable
from minitensor.core.dtypes import compute_dtype
from minitensor.core.errors import CheckpointError, type_name
from minitensor.core.grad_mode import no_grad
from minitensor.core.graph import version_of
from minitensor.core.tensor import Tensor
from minitensor.nn.parameter import Parameter

if TYPE_CHECKING:
    from minitensor.nn.module import Module


class IncompatibleKeys(NamedTuple):
    """The keys that `load_state_dict(strict=False)` passed over."""

    missing_keys: list[str]
    unexpected_keys: list[str]


class Slot(NamedTuple):
    """Where a model keeps a tensor."""

    module: Module
    name: str
    tensor: Tensor


def _visits(
    module: Module, prefix: str, above: tuple[int, ...] = ()
) -> Iterator[tuple[Module, str, bool]]:
    """Each module with the prefix of its keys: once before its children, and once after."""
    if id(module) not in above:
        yield module, prefix, False
        for name, child in module._children():
            yield from _visits(child, module._prefix_for(name, prefix), (*above, id(module)))
        yield module, prefix, True


def _hooks(module: Module, kind: str) -> list[Callable[..., object]]:
    table = getattr(module._module_hooks, kind, {})
    return [hook for hook, _ in table.values()]


def gather(model: Module, state: dict[str, Tensor], prefix: str, keep_vars: bool) -> None:
    for module, path, leaving in _visits(model, prefix):
        if leaving:
            for hook in _hooks(module, "after_save"):
                if hook(module, state, path, {}) is not None:
                    raise TypeError("state_dict: a hook must change the dict, and return None")
            continue
        for hook in _hooks(module, "before_save"):
            hook(module, path, keep_vars)
        state.update({path + n: x if keep_vars else x.detach() for n, x in module._own_state()})


def load(
    model: Module, given: Mapping[str, Tensor], strict: bool, assign: bool
) -> IncompatibleKeys:
    if not isinstance(given, Mapping):
        hint = "; read the file with mt.load" if isinstance(given, str | os.PathLike) else ""
        raise TypeError(f"load_state_dict: expected a dict, got {type(given).__name__}{hint}")
    state, keys, judges = dict(given), IncompatibleKeys([], []), []
    slots: dict[str, Slot] = {}
    problems: list[str] = []
    for module, prefix, leaving in _visits(model, ""):
        if leaving:
            judges += [(hook, module) for hook in _hooks(module, "after_load")]
            continue
        for hook in _hooks(module, "before_load"):
            hook(module, state, prefix, {}, strict, *keys, problems)
        slots |= {prefix + name: Slot(module, name, x) for name, x in module._own_state()}

    sources = _sources(slots, state, assign, problems)
    keys.unexpected_keys.extend(key for key in state if key not in slots)
    keys.missing_keys.extend(
        key
        for key, slot in slots.items()
        if _at(slot) not in sources and slot.name not in slot.module._optional_keys
    )
    if strict and keys.missing_keys:
        problems += _nested(state, keys.missing_keys)
    if problems or not judges:
        _refuse(keys, strict, problems)
    changes = [
        (slot, state[sources[at]]) for slot in slots.values() if (at := _at(slot)) in sources
    ]
    # Such a hook may excuse some keys, but it sees the loaded model, so keep a way back.
    kept = [(slot, slot.tensor.detach().clone()) for slot, _ in changes if judges and not assign]
    try:
        _assign(changes) if assign else _copy(changes)
        for hook, module in judges:
            hook(module, keys)
        _refuse(keys, strict, problems)
    except BaseException:
        for (module, name, x), _ in changes:
            setattr(module, name, x)
        _copy(kept)
        raise
    return keys


def _nested(state: Mapping[str, object], missing: list[str]) -> list[str]:
    """The advice for a whole run's checkpoint, of which the module's state is one part."""
    return [
        f"the module's keys are under {key!r}, so pass checkpoint[{key!r}]"
        for key, part in state.items()
        if isinstance(part, Mapping) and missing[0] in part
    ]


def _at(slot: Slot) -> int:
    """What tied tensors have in common."""
    return id(slot.tensor._data)


def _sources(
    slots: dict[str, Slot], state: dict[str, Tensor], assign: bool, problems: list[str]
) -> dict[int, str]:
    """The key to load each tensor from. One of its names will do for a tied one."""
    sources: dict[int, str] = {}
    foreign: dict[type, list[str]] = {}
    fitting = set()
    for key, slot in slots.items():
        if key not in state:
            continue
        x, value, first = slot.tensor, state[key], sources.setdefault(_at(slot), key)
        if not assign:
            check_writable("load_state_dict", x)
        if not isinstance(value, Tensor):
            foreign.setdefault(type(value), []).append(key)
        elif value.shape != x.shape or not _holds(x, value, assign):
            problems.append(f"{key} is {value._spec}, but the module's is {x._spec}")
        elif first in fitting and not _agree(state[first], value, x):
            problems.append(
                f"{first} and {key} are one tensor in the module, but their values differ; "
                "untie them, or leave one of the keys out"
            )
        else:
            fitting.add(key)
    problems += [_not_tensors(kind, keys) for kind, keys in foreign.items()]
    return sources


def _not_tensors(kind: type, keys: list[str]) -> str:
    more = f" (like {len(keys) - 1} more)" * (len(keys) > 1)
    cure = "; convert them with {key: mt.tensor(value) for key, value in state.items()}"
    converts = hasattr(kind, "__array__") or issubclass(kind, list | int | float)
    return f"{keys[0]}{more} is a {type_name(kind)}, not minitensor's Tensor{cure * converts}"


def _holds(x: Tensor, value: Tensor, assign: bool) -> bool:
    """Whether the value is of a kind that the slot may take."""
    return value.dtype._kind == x.dtype._kind if assign else value.dtype._kind <= x.dtype._kind


def _agree(a: Tensor, b: Tensor, like: Tensor) -> bool:
    """Whether loading one or the other would come to the same."""
    if a._data is b._data:
        return True
    a, b = (x.detach().to(like.device, like.dtype) for x in (a, b))
    return bool(mt.all((a == b) | (mt.isnan(a) & mt.isnan(b))))


def _refuse(keys: IncompatibleKeys, strict: bool, problems: list[str]) -> None:
    listed = zip(("missing", "unexpected"), keys, strict=True)
    if found := [f"{kind} {names}" for kind, names in listed if strict and names] + problems:
        raise CheckpointError(f"load_state_dict: {'; '.join(found)}")


@no_grad()
def _copy(changes: list[tuple[Slot, Tensor]]) -> None:
    values = {_at(slot): (slot.tensor, value) for slot, value in changes}.values()
    # Values that are this module's own, perhaps under other names, are read first.
    ours = {version_of(x) for x, _ in values}
    for x, value in [(x, v.clone() if v._version in ours else v) for x, v in values]:
        x.copy_(value)


def _assign(changes: list[tuple[Slot, Tensor]]) -> None:
    new: dict[int, Tensor] = {}
    for (module, name, x), value in changes:
        value = value.to(compute_dtype(value.dtype)) if name in module._wide_buffers else value
        made = Parameter(value, x.requires_grad) if isinstance(x, Parameter) else value.detach()
        setattr(module, name, new.setdefault(id(x), made))

"""Noticing what a module holds but would not train: plain tensors, and members of plain lists."""

from __future__ import annotations

import itertools
import sys
import traceback
import warnings
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.core.watching import users_frame
from minitensor.nn.parameter import Parameter

if TYPE_CHECKING:
    from minitensor.nn.module import Module

_COLLECTIONS = (list, tuple, dict, set)
# This runs whenever parameters are listed, so it must not read through a vocabulary or a log.
_ITEMS_READ, _DEPTH_READ = 32, 3

# The ids of the models that have been called. A mark on the model would look to `compile` like a
# change in its state.
called: dict[int, weakref.ref[Module]] = {}


def check_plain_tensor(module: Module, name: str, x: Tensor) -> None:
    """Refuse what was meant for a parameter. A module may keep what it is given and works out."""
    if isinstance(x, Parameter) or not x.requires_grad or _is_member(module, name):
        return
    names = (frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe(1)))
    caller = next(name for name in names if name != "__setattr__")
    if caller == "__init__":  # where `randn(3, requires_grad=True) * 0.01` is a mistake too
        own = module._from_each_module(mt.nn.Module._own_parameters)
        if any(x._base is parameter for _, parameter in own):
            return
    elif caller == "forward" or not x.is_leaf:
        return
    raise TypeError(_untrained(f"{type(module).__name__}.{name}"))


def _is_member(module: Module, name: str) -> bool:
    return name in module._buffer_names or name in module._lent or hasattr(type(module), name)


def _untrained(where: str) -> str:
    return (
        f"{where} requires grad but is not a Parameter, so it would not be trained or saved with "
        "the model; wrap its final value in nn.Parameter, or if it is not to be learnt, keep it "
        "with register_buffer"
    )


def _is_plain_leaf(x: object) -> bool:
    return isinstance(x, Tensor) and not isinstance(x, Parameter) and x.requires_grad and x.is_leaf


def warn_at_first_call(model: Any) -> None:
    key, forget = id(model), called.pop
    if key in called:
        return
    warn_of_strays(model)
    for path, module in model.named_modules():
        for name, value in list(vars(module).items()):
            # One that came to require grad after it was assigned, or that is in a collection.
            has_leaf = any(map(_is_plain_leaf, _members(value, _DEPTH_READ)))
            if has_leaf and not _is_member(module, name):
                where = f"{path or type(model).__name__}.{name}"
                where = where if isinstance(value, Tensor) else f"a tensor in {where}"
                warnings.warn(_untrained(where), stacklevel=users_frame()[1])
    called[key] = weakref.ref(model, lambda _: forget(key, None))


def warn_of_strays(model: Module) -> None:
    """Warn, once for each attribute, of what is in a collection and nowhere else in the model.

    Only a finished model can be judged, so this waits until it is called or its members are listed.
    """
    modules = list(model.named_modules())
    known: set[int] = set()
    for path, module in modules:
        warned = vars(module).get("_warned_of", ())
        for name, value in list(vars(module).items()):
            if not isinstance(value, _COLLECTIONS) or name in warned:
                continue
            for member in _members(value, _DEPTH_READ):
                if isinstance(member, Tensor) and not isinstance(member, Parameter):
                    continue
                known = known or {id(model)} | {id(x) for _, m in modules for x in vars(m).values()}
                if id(member) not in known:
                    _warn(f"{path or type(model).__name__}.{name}", value, member)
                    warned = vars(module)["_warned_of"] = (*warned, name)
                    break


def _members(value: object, depth: int) -> Iterator[object]:
    if isinstance(value, (mt.nn.Module, Tensor)):
        yield value
    elif depth and isinstance(value, _COLLECTIONS):
        items = value.values() if isinstance(value, dict) else value
        for item in itertools.islice(items, _ITEMS_READ):
            if not isinstance(item, (int, float, str)):
                yield from _members(item, depth - 1)


def _warn(where: str, collection: object, member: object) -> None:
    kind = "Parameter" if isinstance(member, Parameter) else "Module"
    container = kind + ("Dict" if isinstance(collection, dict) else "List")
    is_single = isinstance(collection, tuple) and len(collection) == 1
    comma = ", or take away the comma at the end of its line" if is_single else ""
    warnings.warn(
        f"{where} is a plain {type(collection).__name__}, so the {type(member).__name__} in it is "
        f"not trained, saved, moved or set to eval mode with the model; use nn.{container}{comma}",
        stacklevel=users_frame()[1],
    )

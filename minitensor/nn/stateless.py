"""Calling a module as a function of its parameters and buffers."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any, TypeVar

from minitensor.core.errors import not_a_tensor, type_name
from minitensor.core.tensor import Tensor
from minitensor.core.watching import observer
from minitensor.nn.module import HasForward, Module
from minitensor.nn.state import Slot
from minitensor.nn.strays import warn_at_first_call

_R = TypeVar("_R")


def functional_call(
    module: HasForward[..., _R],
    tensors: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: object = (),
    kwargs: Mapping[str, object] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> _R:
    """Call a module with the named parameters and buffers replaced, and leave it as it was.

    `tensors` is a dict by dotted path, or several. `args` is a tuple, or the one argument. A tied
    tensor is replaced under all its names. With `strict`, every tensor must be named.

    The call gets copies of the buffers that are not named, so name the running statistics that
    should move. While it lasts the module holds the replacements, so threads must not share it.

    >>> layer, x = nn.Linear(2, 1, bias=False), mt.tensor([3.0, 4.0])
    >>> mt.grad(lambda w: nn.functional_call(layer, {"weight": w}, x).sum())(mt.ones(1, 2))
    tensor([[3., 4.]], shape=(1, 2), dtype=float32)
    """
    if not isinstance(module, Module):
        raise TypeError(f"functional_call: expected a Module, got {type_name(type(module))}")
    if watching := observer.get():
        watching.consult(module)  # as it is between calls, not with the replacements
    warn_at_first_call(module)
    dicts = list(tensors) if isinstance(tensors, list | tuple) else [tensors]
    sources, slots = _sources(dicts), _slots(module)
    given = {key: source[key] for key, source in sources.items()}
    changes = _changes(slots, given, tie_weights, strict)
    owners = {id(slot.module): slot.module for slot, _ in changes}.values()
    before = [(owner, owner._lent, owner._own_parameters()) for owner in owners]
    try:
        for owner, _, parameters in before:
            vars(owner)["_lent"] = frozenset(name for name, _ in parameters)
        for (owner, name, _), value in changes:
            vars(owner)[name] = value
        result: _R = module(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
        for key, source in sources.items():  # a buffer may have been assigned, not written to
            last = vars(slots[key].module).get(slots[key].name)
            if last is not given[key] and isinstance(source, MutableMapping):
                source[key] = last
        return result
    finally:
        for (owner, name, own), _ in changes:
            vars(owner)[name] = own
        for owner, lent, _ in before:
            vars(owner).update(_lent=lent) if lent else vars(owner).pop("_lent", None)


def _sources(dicts: list[Any]) -> dict[str, Mapping[str, Tensor]]:
    """The dict that each key is in."""
    sources = {}
    for source in dicts:
        if not isinstance(source, Mapping):
            raise TypeError(
                f"functional_call: expected a dict of tensors, got {type_name(type(source))}; "
                "try dict(module.named_parameters())"
            )
        for key, value in source.items():
            if not isinstance(value, Tensor):
                raise TypeError(
                    f"functional_call: {key} must be a tensor, not {not_a_tensor(type(value))}"
                )
            if key in sources:
                raise ValueError(f"functional_call: {key} is in more than one of the dicts")
            sources[key] = source
    return sources


def _slots(model: Module) -> dict[str, Slot]:
    return {
        f"{path}.{name}" if path else name: Slot(module, name, x)
        for path, module in model._walk("", ())
        for name, x in (*module._own_parameters(), *module._own_buffers())
    }


def _changes(
    slots: dict[str, Slot], given: dict[str, Tensor], tie_weights: bool, strict: bool
) -> list[tuple[Slot, Tensor]]:
    """What to put in each slot that is to change."""
    if unknown := [key for key in given if key not in slots]:
        raise ValueError(
            f"functional_call: the module has no parameter or buffer {unknown}, only "
            f"{list(slots)!s:.300}"
        )

    def identity(slot: Slot) -> object:
        return id(slot.tensor) if tie_weights else (id(slot.module), slot.name)

    keys: dict[object, str] = {}
    for key, value in given.items():
        first = keys.setdefault(identity(slots[key]), key)
        if not _same(given[first], value):
            raise ValueError(
                f"functional_call: {first} and {key} are one tensor in the module, but two were "
                "given; leave one out, or pass tie_weights=False"
            )
    if strict and (missing := [key for key, slot in slots.items() if identity(slot) not in keys]):
        raise ValueError(f"functional_call: {missing} must be given too, since strict=True")
    values = {at: given[key] for at, key in keys.items()}
    for slot in slots.values():
        if slot.name in slot.module._buffer_names and identity(slot) not in values:
            values[identity(slot)] = slot.tensor.clone()
    return [(slot, values[at]) for slot in slots.values() if (at := identity(slot)) in values]


def _same(a: Tensor, b: Tensor) -> bool:
    """Whether either would do, as with a tied weight's entries in a `state_dict`."""
    return a is b or (a._data is b._data and not (a.requires_grad or b.requires_grad))

"""Copying saved state out and in, and finding all that is wrong with it."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Collection, Mapping
from typing import Any, TypedDict

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import Device
from minitensor.core.tensor import Tensor


class OptimizerState(TypedDict):
    """What `state_dict` returns. Parameters are numbered across the groups, in order."""

    state: dict[int, dict[str, object]]
    param_groups: list[dict[str, object]]


def copied(value: Any, device: Device | None = None) -> Any:
    """A copy that shares nothing. Tensors go to `device`, or stay on their own."""
    if isinstance(value, Mapping):
        return {key: copied(item, device) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([copied(item, device) for item in value])
    if isinstance(value, Tensor):
        return value.detach().astype(value.dtype, device=device or value.device)
    return copy.deepcopy(value)


def key_problems(
    where: str, saved: object, needed: Collection[str], allowed: Collection[str] | None = ()
) -> list[str]:
    """Which keys a saved dict lacks, and which it should not have. `allowed=None` allows any."""
    if not isinstance(saved, Mapping):
        return [f"{where}expected a dict, got {_described(saved)}"]
    missing = [name for name in needed if name not in saved]
    extra = [] if allowed is None else [x for x in saved if x not in needed and x not in allowed]
    found = {"missing": missing, "unexpected": extra}
    return [f"{where}{kind} {names}" for kind, names in found.items() if names]


def restored(
    saved: Any,
    needed: Mapping[str, object],
    optional: Mapping[str, object],
    device: Device | None,
    *,
    strict: bool,
) -> tuple[dict[str, Any], list[str]]:
    """A copy of a saved dict with each entry made like its model, and what stood in the way.

    Entries that have no model are refused if `strict`, and otherwise copied as they are.
    """
    problems = key_problems("", saved, needed, optional if strict else None)
    state = {}
    for name, value in saved.items() if isinstance(saved, Mapping) else ():
        try:
            model = needed.get(name, optional.get(name))
            state[name] = made_like(model, value, device)
            if name == "step" and model is not None:
                state[name] = _step_count(state[name])
        except ValueError as error:
            problems.append(f"{name} is {_described(value)}, but {error}")
    return state, problems


def made_like(model: object, value: Any, device: Device | None) -> Any:
    """A copy of a value, of the model's kind, shape and dtype. A model of None allows anything."""
    if isinstance(model, Tensor):
        if (
            isinstance(value, Tensor)
            and value.dtype in dtypes.COMPLEX
            and model.dtype in dtypes.REAL
        ):
            value = mt.stack([value.real, value.imag], axis=-1)  # as PyTorch keeps complex state
        if not isinstance(value, Tensor) or value.shape != model.shape:
            raise ValueError(f"must be a tensor of shape {model.shape}")
        return value.detach().astype(model.dtype, device=model.device)
    if type(model) in (int, float):
        if isinstance(value, Tensor) and not value.shape and value.dtype in dtypes.ORDERED:
            value = value.item()  # as PyTorch keeps its counters
        if not isinstance(value, numbers.Real):
            raise ValueError("must be a number")
        return float(value) if type(model) is float else value
    if isinstance(model, str | bool | list) and type(value) is not type(model):
        raise ValueError(f"must be a {type(model).__name__}")
    return copied(value, device)


def _step_count(value: float) -> int:
    if value < 0 or not float(value).is_integer():
        raise ValueError("must be a whole number, not negative")
    return int(value)


def _described(value: object) -> str:
    return f"a tensor of shape {value.shape}" if isinstance(value, Tensor) else f"{value!r:.60}"

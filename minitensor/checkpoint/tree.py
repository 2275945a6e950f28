"""The structure of a checkpoint, as JSON values. docs/checkpoint-format.md defines it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from minitensor.core.errors import CheckpointError, type_name
from minitensor.core.tensor import Tensor

MAX_DEPTH: int = 64  # containers inside one another
MAX_DIGITS: int = 4300  # of an integer; Python reads no more, unless it is told to
TOO_LARGE: int = 10**MAX_DIGITS

Path: TypeAlias = tuple[str | int, ...]


def encode(value: object, store: Callable[[Tensor, Path], object], path: Path = ()) -> object:
    """A value as JSON holds it. `store` takes each tensor, and returns how to find it again."""
    if isinstance(value, Tensor):
        return {"tensor": store(value, path)}
    if isinstance(value, np.generic) and value.dtype.kind in "biufc":
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(float(value))}
    if isinstance(value, int) and abs(value) >= TOO_LARGE:
        raise CheckpointError(
            f"save: {_place(path)} has an integer of over {MAX_DIGITS} digits; save its to_bytes()"
        )
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, complex):
        return {"complex": [encode(value.real, store), encode(value.imag, store)]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if not isinstance(value, Mapping | list | tuple):
        hint = "; save its state_dict()" if hasattr(value, "state_dict") else ""
        hint = "; convert it with mt.asarray" if hasattr(value, "__dlpack__") else hint
        raise TypeError(
            f"save: {_place(path)} is a {type_name(type(value))}, not a tensor, a plain value, "
            f"or a dict, list or tuple of them{hint}"
        )
    if len(path) >= MAX_DEPTH:
        raise CheckpointError(
            f"save: {_place(path[:3])} is nested more than {MAX_DEPTH} deep, or contains itself"
        )
    if isinstance(value, Mapping):
        pairs = [(_key(key, path), item) for key, item in value.items()]
        entries = [[encode(k, store, path), encode(v, store, (*path, k))] for k, v in pairs]
        return {"dict": entries}
    items = [encode(item, store, (*path, index)) for index, item in enumerate(value)]
    return items if isinstance(value, list) else {"tuple": items}


def _key(key: object, path: Path) -> str | int:
    if isinstance(key, np.integer):
        return int(key)
    if not isinstance(key, str | int):
        raise TypeError(f"save: {_place(path)} has the key {key!r:.60}; use a str or an int")
    return key


def _place(path: Path) -> str:
    return "obj" + "".join(f"[{key!r}]" for key in path)


def decode(node: Any, fetch: Callable[[Any], Tensor], depth: int = 0) -> Any:
    """Undo `encode`. `fetch` gets what `store` returned."""

    def inside(items: list[Any]) -> list[Any]:
        if depth >= MAX_DEPTH:
            raise too_deep()
        return [decode(item, fetch, depth + 1) for item in items]

    if isinstance(node, list):
        return inside(node)
    if not isinstance(node, dict):
        return node
    match list(node.items()):
        case [("tensor", entry)]:
            return fetch(entry)
        case [("tuple", list(items))]:
            return tuple(inside(items))
        case [("dict", list(pairs))] if all(map(_is_entry, pairs)):
            result = dict(zip([k for k, _ in pairs], inside([v for _, v in pairs]), strict=True))
            if len(result) == len(pairs):
                return result
        case [("float", "inf" | "-inf" | "nan" as text)]:
            return float(text)
        case [("complex", [real, imag])] if _is_float(real) and _is_float(imag):
            return complex(decode(real, fetch), decode(imag, fetch))
        case [("bytes", str(digits))]:
            try:
                return bytes.fromhex(digits)
            except ValueError:
                pass
    raise CheckpointError(f"its structure is damaged: an entry {list(node)!r:.60} has no meaning")


def too_deep() -> CheckpointError:
    return CheckpointError(f"its structure is nested more than {MAX_DEPTH} deep")


def _is_entry(pair: object) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str | int)


def _is_float(node: object) -> bool:
    return isinstance(node, float) or (isinstance(node, dict) and list(node) == ["float"])

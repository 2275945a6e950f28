"""Tensors as text, in PyTorch's layout."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.tensor import Tensor
from minitensor.nn.parameter import Parameter
from minitensor.torch.door.classes import extends, native
from minitensor.torch.door.tables import function
from minitensor.torch.objects.history import step_name

_DEFAULTS: dict[str, Any] = {"precision": 4, "threshold": 1000, "edgeitems": 3, "linewidth": 80}
_PROFILES: dict[str, dict[str, Any]] = {
    "default": _DEFAULTS,
    "short": _DEFAULTS | {"precision": 2, "edgeitems": 2},
    "full": _DEFAULTS | {"threshold": math.inf},
}
_options: dict[str, Any] = _DEFAULTS | {"sci_mode": None}
_OPENING = "tensor("
_native_repr = native(Tensor, "__repr__")


@function
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Choose how tensors print."""
    given = zip(_DEFAULTS, (precision, threshold, edgeitems, linewidth), strict=True)
    _options.update({} if profile is None else _PROFILES[profile], sci_mode=sci_mode)
    _options.update({name: value for name, value in given if value is not None})


def _style(values: Any) -> tuple[Callable[[Any], str], int]:
    """How to write each of some real numbers, and the width of their column."""
    if values.dtype.kind in "biu":
        return str, max(len(str(value)) for value in values.ravel().tolist())
    sizes = np.abs(ordinary := values[np.isfinite(values) & (values != 0)].astype(np.float64))
    are_whole = bool(np.all(ordinary == np.ceil(ordinary)))
    low, high = (float(sizes.min()), float(sizes.max())) if sizes.size else (1.0, 1.0)
    is_scientific = high / low > 1000 or high > 1e8 or low < 1e-4
    if _options["sci_mode"] is not None:
        is_scientific = _options["sci_mode"]

    def write(value: float) -> str:
        if are_whole and not is_scientific:
            return f"{value:.0f}" + "." * math.isfinite(value)
        return f"{value:.{_options['precision']}{'e' if is_scientific else 'f'}}"

    return write, max([len(write(value)) for value in ordinary.tolist()], default=1)


def _writer(values: Any) -> tuple[Callable[[Any], str], int]:
    """How to write each element in its column, and the room that one takes on a line."""
    real, width = _style(values.real)
    if values.dtype.kind != "c":
        return lambda value: real(value).rjust(width), width + 2
    imag, imag_width = _style(values.imag)

    def write(value: complex) -> str:
        second = imag(value.imag)
        return f"{real(value.real).rjust(width)}{'+' * (second[0] != '-')}{second}j"

    return write, width + imag_width + 3


def _nested(values: Any, cuts: list[bool], write: Any, room: int, indent: int) -> str:
    """Some values in brackets. `cuts` tells for each axis whether its middle was left out."""
    if not values.ndim:
        return str(write(values.item()))
    if values.ndim == 1:
        items = [write(value) for value in values.tolist()]
    else:
        items = [_nested(part, cuts[1:], write, room, indent + 1) for part in values]
    if cuts[0]:
        items.insert(len(items) // 2, " ..." if values.ndim == 1 and items else "...")
    if values.ndim == 1:
        count = max(1, (_options["linewidth"] - indent) // room)
        items = [", ".join(items[i : i + count]) for i in range(0, len(items), count)]
    return "[" + ("," + "\n" * max(values.ndim - 1, 1) + " " * (indent + 1)).join(items) + "]"


def _elements(x: Tensor) -> str:
    values, edge = x._on_host(), _options["edgeitems"]
    cuts = [values.size > _options["threshold"] and n > 2 * edge for n in values.shape]
    for axis, n in enumerate(values.shape):
        if cuts[axis]:
            values = values[(slice(None),) * axis + (np.r_[:edge, n - edge : n],)]
    values = values.astype(np.float32) if x.dtype is mt.bfloat16 else values
    return _nested(values, cuts, *_writer(values if values.size else np.zeros(1)), len(_OPENING))


def _remarks(x: Tensor) -> list[str]:
    remarks = [] if x.device.type == "cpu" else [f"device='{x.device}'"]
    if not x._spec.size and x.ndim != 1:
        remarks.append(f"size={x._spec.shape}")
    if x.dtype not in (dtypes.DEFAULTS.values() if x._spec.size else [dtypes.default_float()]):
        remarks.append(f"dtype={x.dtype}")
    if x.grad_fn is not None:
        remarks.append(f"grad_fn=<{step_name(x.grad_fn)}>")
    elif x.requires_grad:
        remarks.append("requires_grad=True")
    return remarks


@extends(Tensor)
class _Tensor:
    def __repr__(self: Any) -> Any:
        if self._spec.batch:
            return _native_repr(self)
        text = _OPENING + (_elements(self) if self._spec.size else "[]")
        used = len(text) - text.rfind("\n") + 1
        for remark in _remarks(self):
            if used + len(remark) + 2 > _options["linewidth"]:
                text, used = f"{text},\n{' ' * len(_OPENING)}{remark}", len(_OPENING) + len(remark)
            else:
                text, used = f"{text}, {remark}", used + len(remark) + 2
        return "Parameter containing:\n" * isinstance(self, Parameter) + text + ")"

    def __format__(self: Any, format_spec: str) -> str:
        if self._spec.batch or (not format_spec and self.ndim):
            return repr(self)
        return format(self.item(), format_spec)

    def _repr_html_(self) -> None:
        """A notebook shows the text."""

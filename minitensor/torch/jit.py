"""`torch.jit`. A scripted or traced function is the function itself, so there is none to save."""

from __future__ import annotations

from typing import Any, Final

from minitensor import nn
from minitensor.torch.door.signatures import never, refused, unchanged

_UNCHANGED = "script script_method script_if_tracing trace trace_module ignore unused export freeze"
_UNCHANGED += " optimize_for_inference interface _overload _overload_method _script_if_tracing"
_INSTEAD = "use torch.save and torch.load on the model's state_dict()"


class ScriptModule(nn.Module):
    """A module like any other."""


def annotate(the_type: object, the_value: Any) -> Any:
    """Return the value."""
    return the_value


_names = dict.fromkeys(_UNCHANGED.split(), unchanged) | {
    "Attribute": lambda value, type: value,
    "Final": Final,
    "ScriptModule": ScriptModule,
    "annotate": annotate,
    "is_scripting": never,
    "is_tracing": never,
    "load": refused("torch.jit.load", _INSTEAD),
    "save": refused("torch.jit.save", _INSTEAD),
}
globals().update(_names)
__all__ = list(_names)

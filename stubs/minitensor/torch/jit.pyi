# Made from the source by tools/make_stubs.py.
"""`torch.jit`. A scripted or traced function is the function itself, so there is none to save."""

from typing import Any
from minitensor import nn

class ScriptModule(nn.Module):
    """A module like any other."""

def annotate(the_type: object, the_value: Any) -> Any:
    """Return the value."""

__all__ = list(_names)

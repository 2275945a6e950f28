# Made from the source by tools/make_stubs.py.
"""Grad modes, `compile`, and the settings of the process."""

from typing import Any
import minitensor as mt
from minitensor.torch.door.tables import function

class _Bare:
    """A mode that also decorates without brackets, as `@torch.no_grad`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any: ...

class no_grad(_Bare, mt.no_grad):
    """Stop recording ops, in a `with` block or a function."""

class enable_grad(_Bare, mt.enable_grad):
    """Record ops again, in a `with` block or a function."""

class inference_mode(_Bare, mt.no_grad):
    """`no_grad`; or, with False, `enable_grad`."""

    def __init__(self, mode: bool = True) -> None: ...

@function
def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: Any = None,
    backend: Any = None,
    mode: Any = None,
    options: Any = None,
    disable: bool = False,
) -> Any:
    """Our `compile`, which says nothing when it runs eagerly. No option can change a result."""

def _assert(condition: Any, message: str) -> None: ...

_noted: dict[str, Any] = ...

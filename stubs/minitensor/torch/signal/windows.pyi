# Made from the source by tools/make_stubs.py.
"""`torch.signal.windows`."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

def _window(shape: Function) -> Function:
    """A window from a symmetric one in float64. A periodic one is a longer one without its end."""

def _of_native(native: Function) -> Function: ...
def _centred(n: Tensor, name: str, width: float, center: float | None = None) -> Tensor: ...
def _cosines(n: Tensor, a: Any) -> Any: ...

_SHAPES: dict[str, Function] = ...
__all__ = list(_SHAPES)

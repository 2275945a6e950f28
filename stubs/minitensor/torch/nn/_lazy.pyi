# Made from the source by tools/make_stubs.py.
"""Layers that take their input's size from their first input, or from a state dict."""

from typing import Any, ClassVar
from minitensor import nn
from minitensor.core.tensor import Tensor

class LazyModuleMixin(nn.Module):
    """Its parameters exist from the start, but empty, so that an optimizer can hold them."""

    cls_to_become: ClassVar[Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def has_uninitialized_params(self) -> bool: ...
    def _see_input(self: Any, args: tuple[Tensor, ...]) -> None: ...
    def _see_state(self: Any, state: dict[str, Tensor], prefix: str, *rest: object) -> None: ...
    def _become(self, size: int) -> None: ...

def _lazy(name: str) -> type: ...

__all__ = [f"Lazy{name}" for name in _LAYERS]

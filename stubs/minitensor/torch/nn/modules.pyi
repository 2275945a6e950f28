# Made from the source by tools/make_stubs.py.
"""`torch.nn.modules`, and each module below it: all the layers, their bases and their helpers."""

from collections.abc import Callable
from typing import Any

def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]: ...
def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Take a prefix such as "module." off the keys."""

def _with_old_arguments(cls: type) -> type: ...

__all__ = list(_names)

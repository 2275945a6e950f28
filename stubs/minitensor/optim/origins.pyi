# Made from the source by tools/make_stubs.py.
"""Where a scheduled rate came from, so that the next schedule knows where to start."""

from collections.abc import Mapping
from typing import Any

class Origin:
    """What is known of a rate that a schedule gave a group. Setting another by hand voids it."""

    rate: object
    initial: float
    stepped: bool = ...
    warming_up: bool = ...

    def __init__(self, rate: object, initial: float) -> None: ...
    def holds(self, group: Mapping[str, Any]) -> bool: ...

def saved_origin(origin: Origin | None, group: Mapping[str, Any]) -> dict[str, object]:
    """What a saved group has besides its options. `initial_lr` is PyTorch's key."""

def loaded_origin(saved: Mapping[str, Any], group: Mapping[str, Any]) -> Origin | None: ...

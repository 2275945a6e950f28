"""Where a scheduled rate came from, so that the next schedule knows where to start."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from minitensor.optim.options import amount, flag, read


class Origin:
    """What is known of a rate that a schedule gave a group. Setting another by hand voids it."""

    rate: object
    initial: float  # the group's rate before schedules changed it
    stepped: bool = True  # false while all that schedules have done is to set the rate of step 0
    warming_up: bool = False  # whether a warm-up has yet to raise the rate in full

    def __init__(self, rate: object, initial: float) -> None:
        self.rate, self.initial = rate, initial

    def holds(self, group: Mapping[str, Any]) -> bool:
        # By identity, so that even an equal number counts as set by hand.
        return group.get("lr") is self.rate


def saved_origin(origin: Origin | None, group: Mapping[str, Any]) -> dict[str, object]:
    """What a saved group has besides its options. `initial_lr` is PyTorch's key."""
    if origin is None or not origin.holds(group) or origin.initial == origin.rate:
        return {}
    return {"initial_lr": origin.initial, **({"warming_up": True} if origin.warming_up else {})}


def loaded_origin(saved: Mapping[str, Any], group: Mapping[str, Any]) -> Origin | None:
    if "initial_lr" not in saved:
        return None
    origin = Origin(
        group.get("lr"), read("the schedule", "initial_lr", amount, saved["initial_lr"])
    )
    origin.warming_up = read("the schedule", "warming_up", flag, saved.get("warming_up", False))
    return origin

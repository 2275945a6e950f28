# Made from the source by tools/make_stubs.py.
"""Copying saved state out and in, and finding all that is wrong with it."""

from collections.abc import Collection, Mapping
from typing import Any, TypedDict
from minitensor.core.devices import Device

class OptimizerState(TypedDict):
    """What `state_dict` returns. Parameters are numbered across the groups, in order."""

    state: dict[int, dict[str, object]]
    param_groups: list[dict[str, object]]

def copied(value: Any, device: Device | None = None) -> Any:
    """A copy that shares nothing. Tensors go to `device`, or stay on their own."""

def key_problems(
    where: str, saved: object, needed: Collection[str], allowed: Collection[str] | None = ()
) -> list[str]:
    """Which keys a saved dict lacks, and which it should not have. `allowed=None` allows any."""

def restored(
    saved: Any,
    needed: Mapping[str, object],
    optional: Mapping[str, object],
    device: Device | None,
    *,
    strict: bool,
) -> tuple[dict[str, Any], list[str]]:
    """A copy of a saved dict with each entry made like its model, and what stood in the way.

    Entries that have no model are refused if `strict`, and otherwise copied as they are.
    """

def made_like(model: object, value: Any, device: Device | None) -> Any:
    """A copy of a value, of the model's kind, shape and dtype. A model of None allows anything."""

def _step_count(value: float) -> int: ...
def _described(value: object) -> str: ...

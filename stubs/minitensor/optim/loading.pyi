# Made from the source by tools/make_stubs.py.
"""Matching saved state, ours or PyTorch's, with an optimizer's groups and parameters."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from minitensor.core.tensor import Tensor
from minitensor.optim.origins import Origin
from minitensor.optim.optimizer import Optimizer

FOREIGN_KEYS: frozenset[str] = ...

class Loaded(NamedTuple):
    groups: list[dict[str, Any]]
    state: dict[Tensor, Any]
    origins: dict[int, Origin]

def loaded(optimizer: Optimizer, saved: Any) -> Loaded:
    """A checked copy of saved state. The error lists all that is wrong with it."""

def _fill(result: Loaded, optimizer: Optimizer, saved: Any, problems: list[str]) -> None: ...
def _numbers(saved: Mapping[str, Any], group: Mapping[str, Any]) -> list[int]:
    """Each parameter's saved number: by name if both have the same names, or else by place."""

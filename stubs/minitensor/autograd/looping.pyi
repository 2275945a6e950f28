# Made from the source by tools/make_stubs.py.
"""A Function under `vmap`, a sample at a time, for when its code needs each sample's values."""

from collections.abc import Callable
from typing import Any
from minitensor.core.batches import Level

def for_each_sample(name: str, function: Callable[[Any], Any], given: Any) -> Any:
    """`function(given)`, by a loop over the innermost level of the tensors in `given`."""

def _joined(level: Level, column: tuple[Any, ...]) -> Any: ...

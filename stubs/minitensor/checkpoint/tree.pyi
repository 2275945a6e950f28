# Made from the source by tools/make_stubs.py.
"""The structure of a checkpoint, as JSON values. docs/checkpoints.md defines the format."""

from collections.abc import Callable
from typing import Any, TypeAlias
from minitensor.core.errors import CheckpointError
from minitensor.core.tensor import Tensor

MAX_DEPTH: int = ...
Path: TypeAlias = tuple[str | int, ...]

def encode(value: object, store: Callable[[Tensor, Path], object], path: Path = ()) -> object:
    """A value as JSON holds it. `store` takes each tensor, and returns how to find it again."""

def _key(key: object, path: Path) -> str | int: ...
def _place(path: Path) -> str: ...
def decode(node: Any, fetch: Callable[[Any], Tensor], depth: int = 0) -> Any:
    """Undo `encode`. `fetch` gets what `store` returned."""

def too_deep() -> CheckpointError: ...
def _is_entry(pair: object) -> bool: ...
def _is_float(node: object) -> bool: ...

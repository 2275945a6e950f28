# Made from the source by tools/make_stubs.py.
"""A call's arguments: the key under which calls are alike, and the things that may differ."""

from collections.abc import Hashable
from typing import Any
from minitensor.compiler.trees import Flat
from minitensor.core.tensor import Tensor

class Arguments:
    __slots__ = ("containers", "key", "tensors")
    key: Hashable
    tensors: list[Tensor]
    containers: list[Any]

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None: ...
    @property
    def things(self) -> list[Any]:
        """Those that have an identity which the key does not hold."""

class Snapshot:
    """The arguments as they were before a call, to tell what it has done to them."""

    flat: Flat
    _call: tuple[Any, Any]
    _histories: list[object]
    _attributes: list[list[str]]

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None: ...
    def change(self) -> str | None:
        """What has been done to them, if anything, other than writing values."""

    def _present_attributes(self) -> list[list[str]]: ...
    def _present_histories(self) -> list[object]: ...

def is_input(x: object) -> bool: ...
def flattened(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Flat: ...
def _is_record(x: Any) -> bool:
    """A dataclass of tensors and plain values. Any other, such as a trainer, is itself."""

def _is_plain(x: Any) -> bool: ...
def _described_tensor(x: Tensor) -> object: ...
def _described(x: Any) -> object: ...

class _Same:
    """An argument that is compared by identity."""

    value: object

    def __init__(self, value: object) -> None: ...
    def __hash__(self) -> int: ...
    def __eq__(self, other: object) -> bool: ...

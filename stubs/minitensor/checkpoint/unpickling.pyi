# Made from the source by tools/make_stubs.py.
"""Reading a pickle as data.

Python's own unpickler can be kept from importing, but not from allocating whatever a damaged length
asks for, or from hashing a tuple that is nested a million deep. So the opcodes are carried out
here, in time and memory that are in proportion to the file.
"""

import contextlib
import pickletools
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any
import numpy as np
from minitensor.core.errors import CheckpointError

_CONSTANTS: dict[str, object] = ...
_EMPTY: dict[str, type] = ...

class Shell:
    """What stands in for an object that a pickle makes, and then gives a state."""

    state: Any = ...

    def __init__(self, kind: str, *arguments: Any) -> None: ...

def unpickle(
    file: IO[bytes],
    size: int,
    allowed: Mapping[str, object],
    persistent: Callable[[Any], object] | None = None,
) -> Any:
    """The next pickle in a file of `size` bytes.

    `allowed` has what stands for each dotted name that it may use; those functions are all that it
    can call. `persistent` gives what stands for a reference to data outside the pickle.
    """

@contextlib.contextmanager
def damage_reported() -> Iterator[None]:
    """A block that takes a pickle's values apart, where any that does not fit shows damage."""

class _Source:
    """A file that is never asked for more than it has."""

    def __init__(self, file: IO[bytes], size: int) -> None: ...
    def read(self, count: int) -> bytes: ...
    def readline(self) -> bytes: ...

class _Machine:
    def __init__(
        self,
        source: _Source,
        allowed: Mapping[str, object],
        persistent: Callable[[Any], object] | None,
    ) -> None: ...
    def run(self) -> Any: ...
    def _step(self, op: pickletools.OpcodeInfo, argument: Any) -> None: ...
    def _pop(self, count: int) -> list[Any]: ...
    def _fill(self, name: str, items: list[Any]) -> None: ...
    def _find(self, module: object, name: object) -> object: ...
    def _call(self, function: Any, arguments: object) -> object: ...

def _unknown(code: bytes) -> CheckpointError: ...
def _key(key: Any) -> Any:
    """A value that is safe to hash."""

def resolved(value: Any, convert: Callable[[Any], object]) -> Any:
    """What was unpickled, with `convert` applied to all that is not plain. Shared stays shared."""

def _dict(items: Any = ()) -> dict[Any, Any]: ...
def as_bytes(text: str | bytes = b"", encoding: str = "latin1") -> bytes:
    """Old protocols write bytes as the text that encodes to them."""

def numpy_dtype(shell: Shell) -> np.dtype[Any]:
    """The dtype that a shell stands for, which must be that of a number."""

PLAIN: dict[str, object] = ...

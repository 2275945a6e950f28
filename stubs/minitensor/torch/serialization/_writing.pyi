# Made from the source by tools/make_stubs.py.
"""Writing PyTorch's archive: a pickle in PyTorch's names, and a record for each storage."""

import pickle
from typing import IO, Any, NamedTuple
from minitensor.core.tensor import Tensor

class _Global(NamedTuple):
    """A name that is written as it is, with no check of what it stands for here."""

    module: str
    name: str

    def __call__(self) -> None:
        """Pickle wants the function of a reduction to be callable."""

class _Storage(NamedTuple):
    key: str
    kind: _Global
    length: int

def _their_names() -> dict[object, _Global]:
    """The name in PyTorch of each of our public classes and functions."""

class _Pickler(pickle._Pickler):
    """The pickler in C cannot be told what to call a class, so this is the one in Python."""

    write: Any

    def __init__(self, file: IO[bytes], protocol: int) -> None: ...
    def save(self, obj: Any, save_persistent_id: bool = True) -> None: ...
    def persistent_id(self, obj: object) -> Any: ...
    def reducer_override(self, obj: Any) -> Any: ...
    def _tensor(self, x: Tensor, hooks: object) -> Any:
        """Tensors that are the same memory, as tied weights are, get one record."""

def _pickles_plainly(cls: Any) -> bool: ...
def write(obj: object, file: IO[bytes], protocol: int) -> None:
    """Write the archive for an object to an open file."""

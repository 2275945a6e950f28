# Made from the source by tools/make_stubs.py.
"""Unpickling one of PyTorch's archives, for a program that has vouched for it."""

import pickle
from typing import Any
from minitensor.checkpoint.pytorch import _Archive
from minitensor.core.devices import Device
from minitensor.core.tensor import Tensor

def restored(x: Tensor, requires_grad: bool, is_parameter: bool) -> Tensor:
    """A loaded tensor as what it was when it was saved."""

class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: _Archive, device: Device, trusted: list[Any] | None) -> None: ...
    def find_class(self, module: str, name: str, /) -> Any: ...
    def persistent_load(self, reference: Any, /) -> Any: ...
    def _tensor(self, storage: Any, *given: Any, dtype: Any = None) -> Tensor: ...

def _plain(x: object) -> object: ...
def read(path: str, device: Device, trusted: list[Any] | None) -> Any:
    """The object in an archive. It may call what is `trusted`, or with None anything."""

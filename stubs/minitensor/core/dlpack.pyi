# Made from the source by tools/make_stubs.py.
"""DLPack in both directions, by way of NumPy's implementation.

NumPy does not know bfloat16, so such data passes through it as uint16, and the type code in the
capsule is rewritten on the way.
"""

import ctypes
import functools
from typing import Any
from minitensor.core.spec import Array

class _TensorHead(ctypes.Structure):
    """DLTensor, as far as its type."""

class _VersionedHead(ctypes.Structure):
    """DLManagedTensorVersioned, as far as its tensor's type."""

def export(array: Array, **options: Any) -> Any:
    """A capsule over the array's memory; the options are those of `__dlpack__`."""

def consume(producer: Any, copy: bool | None) -> Array:
    """An array over the memory of any object that has `__dlpack__`."""

class _Relay:
    """A producer that passes on another's capsule, with bfloat16 relabelled as uint16."""

    producer: Any
    is_bfloat16: bool = ...

    def __init__(self, producer: Any) -> None: ...
    def __dlpack__(self, /, **options: Any) -> Any: ...

def _head(capsule: Any) -> Any: ...
@functools.cache
def _capsule_functions() -> tuple[Any, Any]: ...

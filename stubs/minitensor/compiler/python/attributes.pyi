# Made from the source by tools/make_stubs.py.
"""Looking up an attribute as Python would, but running no code, and guarding each step."""

from typing import Any
from minitensor.compiler.python.reach import Reach

UNKNOWN: Any = ...

def is_back_door(x: object, name: str) -> bool:
    """Whether an attribute would let the call use state that no guard covers."""

def attribute(reach: Reach, x: Any, name: str) -> Any:
    """What reading `x.name` will give, or UNKNOWN. Its guards serve for a write as well."""

def _in_classes(reach: Reach, kind: type, name: str) -> Any: ...
def _of_instance(reach: Reach, x: Any, name: str) -> Any: ...
def _of_class(reach: Reach, kind: type, name: str) -> Any: ...
def _bound(reach: Reach, x: object, found: Any) -> Any:
    """What something that was found in a class gives for an instance."""

def _is_stable(x: object, field: Any) -> bool:
    """Whether a native field holds a thing, rather than make a new one, as an array's `T` does."""

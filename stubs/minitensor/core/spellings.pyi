# Made from the source by tools/make_stubs.py.
"""What to write in place of PyTorch's commonest spellings, for error messages.

Nothing here runs until something has failed. A `__getattr__` on Tensor or on the package would
be simpler, but the interpreter would then look up every attribute the slow way.
"""

from typing import Any

DOOR: str = ...
FUNCTIONS: dict[str, str] = ...
KEYWORDS: dict[str, tuple[str, ...]] = ...

class _Absent:
    """Stands under a name that a tensor does not have, so `hasattr` is false."""

    def __init__(self, name: str) -> None: ...
    def __get__(self, instance: object, owner: type | None = None) -> Any: ...

class _Unassignable(_Absent):
    def __set__(self, instance: object, value: object) -> None: ...

class AbsentMethods:
    """A base of Tensor, with an error for each of the names above. `dir` leaves them out."""

    __slots__ = ()

    def __dir__(self) -> list[str]: ...

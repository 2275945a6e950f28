"""The named tuples that functions such as `max` and `sort` return."""

from __future__ import annotations

import collections
from typing import Any

__all__: list[str] = []


def define(name: str, fields: str = "values indices") -> Any:
    """Make `torch.return_types.name`."""

    def __repr__(self: Any) -> str:
        items = ",\n".join(f"{field}={value!r}" for field, value in self._asdict().items())
        return f"torch.return_types.{name}(\n{items})"

    base = collections.namedtuple(name, fields)  # type: ignore[misc]
    members = {"__slots__": (), "__repr__": __repr__, "__module__": __name__}
    __all__.append(name)
    return globals().setdefault(name, type(name, (base,), members))

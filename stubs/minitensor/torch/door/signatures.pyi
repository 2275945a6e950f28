# Made from the source by tools/make_stubs.py.
"""Taking PyTorch's arguments for a native function or constructor whose own differ a little."""

from collections.abc import Callable, Mapping
from typing import Any
from minitensor.torch.door.tables import Function

def adapted(
    f: Function,
    later: str = "",
    *,
    ignored: str = "",
    only: Mapping[str, object] | None = None,
    convert: Callable[[dict[str, Any]], None] | None = None,
) -> Function:
    """`f` with PyTorch's arguments, where `dim` is its `axis`, and so on.

    `later` names those that PyTorch takes by position after `f`'s own. The `ignored` ones cannot
    change a result. Those in `only` could, so any other value is refused. `convert` edits the rest.
    """

def adapt(cls: type, member: str, later: str = "", **options: Any) -> None:
    """Make a method or the constructor of one of the engine's classes `adapted`."""

def accepted(*args: Any, **kwargs: Any) -> None:
    """Do nothing: what this sets cannot change a result here."""

def never(*args: Any, **kwargs: Any) -> bool:
    """Return False: what this asks about is not here."""

def unchanged(f: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Return the function or module as it is. With none, return a decorator that does."""

def refused(name: str, instead: str) -> Function:
    """A function for a name that must exist, since programs import it, but cannot work."""

def public_names(module: Any) -> dict[str, Any]:
    """All that a native namespace offers, for the one that mirrors it to start from."""

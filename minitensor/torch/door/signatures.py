"""Taking PyTorch's arguments for a native function or constructor whose own differ a little."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from minitensor.torch.door.classes import add_member, native
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.tables import Function

NATIVE_KEYWORDS = {
    "dim": "axis",
    "start_dim": "start_axis",
    "end_dim": "end_axis",
    "keepdim": "keepdims",
}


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
    plain = f
    while hasattr(plain, "__wrapped__"):
        plain = plain.__wrapped__
    count, names, unused = plain.__code__.co_argcount, later.split(), ignored.split()
    fixed = only or {}

    @functools.wraps(f, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        if not kwargs and len(args) <= count:
            return f(*args)
        if len(args) > count + len(names):
            raise TypeError(f"{f.__qualname__}() takes at most {count + len(names)} arguments")
        given = dict(**dict(zip(names, args[count:], strict=False)), **kwargs)
        for name in fixed.keys() & given.keys():
            if (value := given.pop(name)) is not fixed[name]:
                raise NotImplementedError(lacks(f"{f.__qualname__}({name}={value!r:.40})"))
        given = {NATIVE_KEYWORDS.get(k, k): x for k, x in given.items() if k not in unused}
        if convert:
            convert(given)
        return f(*args[:count], **given)

    return call


def adapt(cls: type, member: str, later: str = "", **options: Any) -> None:
    """Make a method or the constructor of one of the engine's classes `adapted`."""
    add_member(cls, member, adapted(native(cls, member), later, **options))


def accepted(*args: Any, **kwargs: Any) -> None:
    """Do nothing: what this sets cannot change a result here."""


def never(*args: Any, **kwargs: Any) -> bool:
    """Return False: what this asks about is not here."""
    return False


def unchanged(f: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Return the function or module as it is. With none, return a decorator that does."""
    return f if callable(f) else unchanged


def refused(name: str, instead: str) -> Function:
    """A function for a name that must exist, since programs import it, but cannot work."""

    def call(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{lacks(name)}; {instead}")

    return call


def public_names(module: Any) -> dict[str, Any]:
    """All that a native namespace offers, for the one that mirrors it to start from."""
    return {name: getattr(module, name) for name in module.__all__}

"""Namespaces that load on first use, so that a program without them starts sooner."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any

from minitensor.core.loading import first_use


def defer(namespace: dict[str, Any], *modules: str, namespaces: Sequence[str] = ()) -> None:
    """Have a package take the names in its `__all__` from some of its modules, when first asked.

    It is an ordinary package from then on. `namespaces` are the names that are modules themselves.
    One of those loads alone, since the others may ask for it while they are half imported.
    """
    package, public = namespace["__name__"], namespace["__all__"]

    def load(name: str) -> object:
        if name in namespaces:
            with first_use():
                return importlib.import_module(f"{package}.{name}")
        if name not in public:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with first_use():
            for module in namespaces:
                load(module)
            for module in modules:
                found = vars(importlib.import_module(f"{package}.{module}"))
                namespace.update({key: found[key] for key in public if key in found})
            namespace.pop("__getattr__", None)
            namespace.pop("__dir__", None)
        return namespace[name]

    namespace.update(__getattr__=load, __dir__=lambda: sorted({*namespace, *public}))

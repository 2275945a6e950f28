"""Serving `import torch`, and the modules below it.

`torch.a.b` has the names in the `__all__` of `minitensor/torch/a/b.py`, and `torchvision.a` those
of `minitensor/torch/torchvision/a.py`. A module that needs no file has a row in `ALIASES`.
"""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from minitensor.torch.door import tables
from minitensor.torch.door.aliases import ALIASES

_HOME = "minitensor.torch"
_OWN = ("door", "functions", "objects", "__main__")  # the files that mirror no namespace

# The packages that are served whole, so that nothing below them reaches the real one.
PACKAGES = ("torch", "torchvision", "safetensors.torch")


def lacks(name: str) -> str:
    """The message for one of PyTorch's names that is not here."""
    return f"minitensor, which stands in for PyTorch in this process, has no {name}"


def source_of(name: str) -> str | None:
    """The module of ours whose public names a served module has, if there is one."""
    if name == "torch":
        return _HOME
    if name in ALIASES:
        return ALIASES[name]
    if name.removeprefix("torch.").partition(".")[0] in _OWN:
        return None
    source = f"{_HOME}.{name.removeprefix('torch.')}"
    try:
        return source if importlib.util.find_spec(source) else None
    except ModuleNotFoundError:  # its parent is no package
        return None


class Namespace(ModuleType):
    """A served module. Those below it need no import: they load when they are first named."""

    def __getattr__(self, name: str) -> Any:
        full_name = f"{self.__name__}.{name}"
        if not name.startswith("__") and source_of(full_name):
            return importlib.import_module(full_name)
        raise AttributeError(lacks(full_name), name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a module must not hide the function of the same name.
        if not (isinstance(value, Namespace) and name in vars(self)):
            super().__setattr__(name, value)


class Finder:
    """The entry in `sys.meta_path`, which is also the loader."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not any(name == package or name.startswith(f"{package}.") for package in PACKAGES):
            return None
        if source_of(name) is None:
            raise ModuleNotFoundError(lacks(name), name=name)
        loader: Any = cls
        return ModuleSpec(name, loader, is_package=True)

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        return Namespace(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        source = importlib.import_module(str(source_of(module.__name__)))
        if module.__name__ == "torch":
            names = tables.NAMES
        else:
            names = {name: getattr(source, name) for name in getattr(source, "__all__", ())}
        public = [name for name in names if not name.startswith("_")]
        vars(module).update(names, __all__=public, __doc__=source.__doc__, __file__=source.__file__)

# Made from the source by tools/make_stubs.py.
"""Serving `import torch`, and the modules below it.

`torch.a.b` has the names in the `__all__` of `minitensor/torch/a/b.py`, and `torchvision.a` those
of `minitensor/torch/torchvision/a.py`. A module that needs no file has a row in `ALIASES`.
"""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

def lacks(name: str) -> str:
    """The message for one of PyTorch's names that is not here."""

def source_of(name: str) -> str | None:
    """The module of ours whose public names a served module has, if there is one."""

class Namespace(ModuleType):
    """A served module. Those below it need no import: they load when they are first named."""

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...

class Finder:
    """The entry in `sys.meta_path`, which is also the loader."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None: ...
    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType: ...
    @staticmethod
    def exec_module(module: ModuleType) -> None: ...

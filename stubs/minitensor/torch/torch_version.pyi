# Made from the source by tools/make_stubs.py.
"""The release of PyTorch whose meanings these are."""

from typing import Any

__all__ = ["TorchVersion", "__version__"]

class TorchVersion(str):
    """Text that compares as a version does, with other text or with a tuple of numbers."""

    @staticmethod
    def _key(version: Any) -> tuple[int, ...]: ...
    def __lt__(self, other: Any) -> bool: ...
    def __gt__(self, other: Any) -> bool: ...
    def __le__(self, other: Any) -> bool: ...
    def __ge__(self, other: Any) -> bool: ...

__version__ = TorchVersion("2.13.0+minitensor")

"""The release of PyTorch whose meanings these are."""

from __future__ import annotations

import re
from typing import Any

__all__ = ["TorchVersion", "__version__"]


class TorchVersion(str):
    """Text that compares as a version does, with other text or with a tuple of numbers."""

    @staticmethod
    def _key(version: Any) -> tuple[int, ...]:
        text = ".".join(map(str, version)) if isinstance(version, tuple) else str(version)
        numbers = re.findall(r"\d+", text.partition("+")[0])
        return tuple(map(int, [*numbers, 0, 0, 0][:3]))

    def __lt__(self, other: Any) -> bool:
        return self._key(self) < self._key(other)

    def __gt__(self, other: Any) -> bool:
        return self._key(self) > self._key(other)

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other


__version__ = TorchVersion("2.13.0+minitensor")

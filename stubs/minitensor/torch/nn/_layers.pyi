# Made from the source by tools/make_stubs.py.
"""The layers whose arguments, attributes or meaning differ from the native ones."""

from collections.abc import Callable
from typing import Any
from minitensor import nn
from minitensor.core.tensor import Tensor

__all__ = [
    "Dropout2d",
    "LogSoftmax",
    "RNNBase",
    "RNNCellBase",
    "Softmax",
    "Softmin",
    "UpsamplingBilinear2d",
    "UpsamplingNearest2d",
]

class _AlongDim(nn.Module):
    def __init__(self, dim: int | None = None) -> None: ...
    def extra_repr(self) -> str: ...

class Softmax(_AlongDim):
    """Softmax, along an axis that depends on the input's rank if none is given."""

    def forward(self, input: Tensor) -> Any: ...

class LogSoftmax(_AlongDim):
    """The logarithm of `Softmax`."""

    def forward(self, input: Tensor) -> Any: ...

class Softmin(_AlongDim):
    """`Softmax` of the negated input."""

    def forward(self, input: Tensor) -> Any: ...

class Dropout2d(nn.Dropout2d):
    """Drops whole channels of an input of any rank."""

    def forward(self, input: Tensor) -> Any: ...

class UpsamplingNearest2d(nn.Upsample):
    """`Upsample` in mode "nearest"."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None: ...

class UpsamplingBilinear2d(nn.Upsample):
    """`Upsample` in mode "bilinear", with the corners aligned."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None: ...

def _alias(name: str) -> property: ...
def _weight_names(rnn: Any) -> list[list[str]]: ...
def _mode(rnn: Any) -> str: ...
def _pads(conv: Any) -> list[int]:
    """The amounts for `pad`, where the padding is not of zeros."""

class _Derived:
    """An attribute that is worked out from the others, unless the program has set it."""

    def __init__(self, read: Callable[[Any], Any]) -> None: ...
    def __get__(self, module: Any, cls: type | None = None) -> Any: ...

DERIVED: dict[type, dict[str, Callable[[Any], Any]]] = ...
RENAMED: dict[type, tuple[str, ...]] = ...

def _broadcast_in(cls: Any) -> None: ...

# Made from the source by tools/make_stubs.py.
"""What the built-in layers share."""

from collections.abc import Iterable, Sequence
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

class Layer(Module):
    """A module whose plain attributes are its options, which its `repr` shows."""

    def extra_repr(self) -> str: ...

def plain_sizes(sizes: ShapeLike) -> int | Sequence[int]:
    """An option as it was given, but with Python's integers for NumPy's."""

def check_sizes(shape: ShapeLike) -> None:
    """Refuse `nn.Linear(width / 2, 1)` in words that speak of the layer."""

def blank(shape: ShapeLike, device: DeviceLike | None, dtype: DTypeLike | None) -> Parameter:
    """A parameter for `reset_parameters` to fill."""

def draw_for_fan(fan: int, parameters: Iterable[Tensor | None]) -> None:
    """Fill parameters evenly within ±1/√fan, as most layers start."""

# Made from the source by tools/make_stubs.py.
"""Autocast: which functions narrow their operands, which widen them, and the cast itself.

A function hands its name and each tensor to `as_tensor`, and an op has the name of its function,
so the tables below are all that a function needs to take part. They follow PyTorch's.
"""

from minitensor.core import dtypes, modes
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.switches import Switch
from minitensor.core.tensor import Tensor

def _names(text: str) -> frozenset[str]: ...

NARROWED: frozenset[str] = ...
WIDENED: dict[str, frozenset[str]] = ...

class autocast(Switch):
    """Run products and convolutions in half precision, in a `with` block or as a decorator.

    Losses, and other functions that need the range, run in float32. Weights and their gradients
    keep their dtypes, and float64 is left alone. `enabled=False` switches an outer block off.

    >>> layer = nn.Linear(2, 3)
    >>> with mt.autocast("cpu"):
    ...     layer(mt.ones(2)).dtype
    minitensor.bfloat16
    """

    _change: dict[str, DType | None]

    def __init__(
        self,
        device_type: DeviceLike,
        dtype: DTypeLike | None = dtypes.bfloat16,
        enabled: bool = True,
    ) -> None: ...
    @property
    def _value(self) -> modes.Casting | None: ...

def for_function(name: str, x: Tensor, *, narrows: bool = True) -> Tensor:
    """An operand, in the dtype that autocast wants for the function of some name."""

def _cast(name: str, x: Tensor, dtype: DType) -> Tensor: ...

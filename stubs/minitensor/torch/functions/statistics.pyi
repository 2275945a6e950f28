# Made from the source by tools/make_stubs.py.
"""Histograms, covariances, integrals, and reductions that leave out NaN."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, function, method

def _skipping_nan(native: Function) -> Function: ...
@method
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`; or if those are equal, over all the values."""

@function
def gradient(input: Tensor, *, spacing: Any = None, dim: Any = None, edge_order: int = 1) -> Any:
    """The slopes along some axes, by central differences."""

def _histogram(input: Tensor, bins: Any = 100, **options: Any) -> Any: ...
def _histogramdd(
    input: Tensor, bins: Any, range: Any = None, *args: Any, **options: Any
) -> Any: ...

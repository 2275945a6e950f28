# Made from the source by tools/make_stubs.py.
"""Weight norm and spectral norm, as parametrizations."""

from typing import Any, TypeVar
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.nn.utils.weight_norms import Lengths, PowerMethod

__all__ = ["spectral_norm", "weight_norm"]
_M = TypeVar("_M", bound=Module)

class _WeightNorm(Module):
    def __init__(self, lengths: Lengths) -> None: ...
    def forward(self, g: Tensor, v: Tensor) -> Tensor: ...
    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]: ...

class _SpectralNorm(Module):
    _u: Tensor
    _v: Tensor

    def __init__(self, weight: Tensor, method: PowerMethod) -> None: ...
    def forward(self, weight: Tensor) -> Tensor: ...
    def right_inverse(self, weight: Tensor) -> Tensor: ...

def _present(caller: str, module: Module, name: str) -> Tensor: ...
def weight_norm(module: _M, name: str = "weight", axis: int | None = 0) -> _M:
    """Learn a weight as lengths and directions, like `nn.utils.weight_norm`, whose keys also load.

    >>> list(nn.utils.parametrizations.weight_norm(nn.Linear(2, 3, bias=False)).state_dict())
    ['parametrizations.weight.original0', 'parametrizations.weight.original1']
    """

def _rename(name: str, module: Module, state: dict[str, Any], prefix: str, *_: object) -> None: ...
def spectral_norm(
    module: _M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    axis: int | None = None,
) -> _M:
    """Divide a weight by its largest singular value, like `nn.utils.spectral_norm`.

    In training, the estimate improves whenever the weight is read.

    >>> layer = nn.utils.parametrizations.spectral_norm(nn.Linear(3, 1))
    >>> round(mt.linalg.matrix_norm(layer.weight, ord=2).item(), 3)
    1.0
    """

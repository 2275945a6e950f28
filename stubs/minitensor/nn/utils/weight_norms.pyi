# Made from the source by tools/make_stubs.py.
"""Weight norm and spectral norm, with their tensors kept beside the module's others."""

import dataclasses
from typing import Self, TypeVar
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.nn.computed import Rule
from minitensor.nn.module import Module

_M = TypeVar("_M", bound=Module)

@dataclasses.dataclass(frozen=True)
class Lengths(Rule):
    """A weight is g * v / ‖v‖, with a norm for each slice along `axis`, or with None just one."""

    axis: int | None

    @classmethod
    def along(cls, axis: int | None, weight: Tensor) -> Self: ...
    def of(self, v: Tensor) -> Tensor: ...
    def joined(self, g: Tensor, v: Tensor) -> Tensor: ...
    def read(self, module: Module, name: str) -> Tensor: ...

@dataclasses.dataclass(frozen=True)
class PowerMethod(Rule):
    """A weight is divided by u @ matrix @ v, where u and v tend to its first singular vectors."""

    axis: int
    steps: int
    eps: float

    @classmethod
    def checked(
        cls, module: Module, weight: Tensor, steps: int, eps: float, axis: int | None
    ) -> Self: ...
    def matrix(self, weight: Tensor) -> Tensor: ...
    def starts(self, weight: Tensor) -> list[Tensor]: ...
    @no_grad()
    def refine(self, matrix: Tensor, u: Tensor, v: Tensor, steps: int) -> None: ...
    def _turn(self, vector: Tensor, towards: Tensor) -> None: ...
    def _unit(self, x: Tensor) -> Tensor: ...
    def scaled(self, weight: Tensor, u: Tensor, v: Tensor) -> Tensor: ...
    def read(self, module: Module, name: str) -> Tensor: ...

@no_grad()
def weight_norm(module: _M, name: str = "weight", axis: int | None = 0) -> _M:
    """Learn a weight as g * v / ‖v‖, with a length g for each slice along `axis`, or one in all.

    The weight is worked out whenever it is read, so give it its first values before this.

    >>> layer = nn.utils.weight_norm(nn.Linear(2, 3, bias=False))
    >>> {key: x.shape for key, x in layer.state_dict().items()}
    {'weight_g': (3, 1), 'weight_v': (3, 2)}
    """

@no_grad()
def spectral_norm(
    module: _M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    axis: int | None = None,
) -> _M:
    """Divide a weight by its largest singular value, with `axis` as the rows of its matrix.

    That is estimated by steps of the power method, in each call in training. `axis` is the
    outputs' by default. What is learnt is `<name>_orig`, so write any first values to that.

    >>> list(nn.utils.spectral_norm(nn.Linear(2, 3, bias=False)).state_dict())
    ['weight_orig', 'weight_u', 'weight_v']
    """

def remove_weight_norm(module: _M, name: str = "weight") -> _M:
    """Make a weight an ordinary parameter again, with its present value.

    >>> list(nn.utils.remove_weight_norm(nn.utils.weight_norm(nn.Linear(2, 2))).state_dict())
    ['bias', 'weight']
    """

def remove_spectral_norm(module: _M, name: str = "weight") -> _M:
    """Make a weight an ordinary parameter again, with its present, divided value.

    >>> list(nn.utils.remove_spectral_norm(nn.utils.spectral_norm(nn.Linear(2, 2))).state_dict())
    ['bias', 'weight']
    """

@no_grad()
def _removed(norm: str, module: _M, name: str, kind: type[Rule], parts: tuple[str, ...]) -> _M: ...

# Made from the source by tools/make_stubs.py.
"""Filling parameters with their first values. Each function writes in place, unrecorded.

>>> layer = nn.Linear(4, 2)
>>> nn.init.kaiming_normal_(layer.weight, nonlinearity="relu") is layer.weight
True
"""

import math
from typing import Literal, TypeAlias
from minitensor.core import dtypes
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.ops.random import Generator

__all__ = [
    "calculate_gain",
    "constant_",
    "dirac_",
    "eye_",
    "kaiming_normal_",
    "kaiming_uniform_",
    "normal_",
    "ones_",
    "orthogonal_",
    "sparse_",
    "trunc_normal_",
    "uniform_",
    "xavier_normal_",
    "xavier_uniform_",
    "zeros_",
]
FanMode: TypeAlias = Literal["fan_in", "fan_out"]

def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor for weights that makes up for an activation. `param` is leaky_relu's slope.

    >>> nn.init.calculate_gain("selu")
    0.75
    """

@no_grad()
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with one value.

    >>> nn.init.constant_(mt.empty(2), 0.5).tolist()
    [0.5, 0.5]
    """

def zeros_(tensor: Tensor) -> Tensor:
    """Fill with zeros.

    >>> nn.init.zeros_(mt.ones(2)).tolist()
    [0.0, 0.0]
    """

def ones_(tensor: Tensor) -> Tensor:
    """Fill with ones.

    >>> nn.init.ones_(mt.empty(2)).tolist()
    [1.0, 1.0]
    """

@no_grad()
def eye_(tensor: Tensor) -> Tensor:
    """Fill a matrix with ones on its diagonal and zeros elsewhere.

    >>> nn.init.eye_(mt.empty(2, 3)).tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]
    """

@no_grad()
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Fill a convolution's weight so that it passes on as many channels as it can, unchanged.

    >>> nn.init.dirac_(mt.empty(1, 1, 3)).tolist()
    [[[0.0, 1.0, 0.0]]]
    """

@no_grad()
def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with values drawn evenly from [a, b); so are both parts of a complex one.

    >>> round(nn.init.uniform_(mt.empty(10_000), 1, 3).mean().item())
    2
    """

@no_grad()
def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with values from a normal distribution.

    >>> round(nn.init.normal_(mt.empty(10_000), std=3).std().item())
    3
    """

@no_grad()
def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Fill with normal values that lie in [a, b]. The bounds are values, not multiples of `std`.

    >>> bool(abs(nn.init.trunc_normal_(mt.empty(1000))).max() <= 2)
    True
    """

def _normal_within(
    low: float, high: float, like: Tensor, tries: int, generator: Generator | None
) -> Tensor:
    """Standard normal values in an interval: those of some tries that are not rejected."""

def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Glorot and Bengio's uniform values, of variance 2 gain² / (fan_in + fan_out).

    >>> round(nn.init.xavier_uniform_(mt.empty(300, 100)).var().item(), 3)
    0.005
    """

def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Glorot and Bengio's normal values, of variance 2 gain² / (fan_in + fan_out).

    >>> round(nn.init.xavier_normal_(mt.empty(300, 100)).var().item(), 3)
    0.005
    """

def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: FanMode = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """He's uniform values, of variance gain² / fan. `a` is the slope of a leaky_relu.

    >>> round(nn.init.kaiming_uniform_(mt.empty(300, 100)).var().item(), 2)
    0.02
    """

def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: FanMode = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """He's normal values, of variance gain² / fan. `a` is the slope of a leaky_relu.

    >>> round(nn.init.kaiming_normal_(mt.empty(300, 100)).var().item(), 2)
    0.02
    """

@no_grad()
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Fill with a random matrix of orthonormal rows or columns. Axes after the first are joined.

    >>> q = nn.init.orthogonal_(mt.empty(2, 5))
    >>> mt.allclose(q @ q.T, mt.eye(2), atol=1e-5)
    True
    """

@no_grad()
def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """Fill a matrix with normal values, but for a fraction of each column, which is zero.

    >>> mt.count_nonzero(nn.init.sparse_(mt.empty(10, 2), 0.7), 0).tolist()
    [3, 3]
    """

def _checked(name: str, tensor: Tensor, fewest: int = 0, most: float = math.inf) -> Tensor: ...
def _drawn_dtype(name: str, tensor: Tensor) -> dtypes.DType: ...
def _shifted_into(tensor: Tensor, values: Tensor, shift: complex) -> Tensor: ...
def _fans(name: str, weight: Tensor) -> tuple[int, int]:
    """How many inputs feed each output, and how many outputs each input feeds."""

def _fan(name: str, weight: Tensor, mode: FanMode) -> int: ...

"""Filling parameters with their first values. Each function writes in place, unrecorded.

>>> layer = nn.Linear(4, 2)
>>> nn.init.kaiming_normal_(layer.weight, nonlinearity="relu") is layer.weight
True
"""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import DTypeError, ShapeError, type_name
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.ops.random import Generator, ends_within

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

_LINEAR = ["linear", *(f"conv{kind}{n}d" for kind in ("", "_transpose") for n in (1, 2, 3))]
_GAINS = dict.fromkeys(_LINEAR, 1.0) | {"sigmoid": 1.0, "tanh": 5 / 3, "selu": 3 / 4}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor for weights that makes up for an activation. `param` is leaky_relu's slope.

    >>> nn.init.calculate_gain("selu")
    0.75
    """
    slope = 0.01 if param is None else param
    gains = _GAINS | {"relu": math.sqrt(2), "leaky_relu": math.sqrt(2 / (1 + slope**2))}
    if nonlinearity not in gains:
        raise ValueError(f"calculate_gain: {nonlinearity!r} is not one of {list(gains)}")
    return gains[nonlinearity]


@no_grad()
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with one value.

    >>> nn.init.constant_(mt.empty(2), 0.5).tolist()
    [0.5, 0.5]
    """
    return _checked("constant_", tensor).fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    """Fill with zeros.

    >>> nn.init.zeros_(mt.ones(2)).tolist()
    [0.0, 0.0]
    """
    return constant_(tensor, False)


def ones_(tensor: Tensor) -> Tensor:
    """Fill with ones.

    >>> nn.init.ones_(mt.empty(2)).tolist()
    [1.0, 1.0]
    """
    return constant_(tensor, True)


@no_grad()
def eye_(tensor: Tensor) -> Tensor:
    """Fill a matrix with ones on its diagonal and zeros elsewhere.

    >>> nn.init.eye_(mt.empty(2, 3)).tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]
    """
    rows, columns = _checked("eye_", tensor, 2, 2).shape
    return tensor.copy_(mt.eye(rows, columns, dtype=tensor.dtype, device=tensor.device))


@no_grad()
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Fill a convolution's weight so that it passes on as many channels as it can, unchanged.

    >>> nn.init.dirac_(mt.empty(1, 1, 3)).tolist()
    [[[0.0, 1.0, 0.0]]]
    """
    outputs, inputs, *kernel = _checked("dirac_", tensor, 3).shape
    if groups < 1 or outputs % groups:
        raise ShapeError(f"dirac_: {outputs} output channels do not divide into {groups} groups")
    identity = mt.eye(outputs // groups, inputs, dtype=tensor.dtype, device=tensor.device)
    tensor.zero_()[(..., *[n // 2 for n in kernel])] = mt.tile(identity, (groups, 1))
    return tensor


@no_grad()
def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with values drawn evenly from [a, b); so are both parts of a complex one.

    >>> round(nn.init.uniform_(mt.empty(10_000), 1, 3).mean().item())
    2
    """
    dtype = _drawn_dtype("uniform_", tensor)
    if not -math.inf < a <= b < math.inf:
        raise ValueError(f"uniform_: [{a}, {b}] is not a finite interval")
    unit = 1 + 1j if dtype in dtypes.COMPLEX else 1
    u = mt.rand(tensor.shape, dtype=dtype, device=tensor.device, generator=generator)
    values = (u - unit / 2) * (b - a)
    # Rounding can reach the bounds, except in a wide dtype about 0, which is spared the kernels.
    if tensor.dtype in dtypes.HALF or (a != -b and dtype in dtypes.REAL):
        ends = ends_within("uniform_", a, b, tensor.dtype)
        return tensor.copy_(mt.clip(values + (a + b) / 2, *ends))
    return _shifted_into(tensor, values, unit * (a + b) / 2)


@no_grad()
def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with values from a normal distribution.

    >>> round(nn.init.normal_(mt.empty(10_000), std=3).std().item())
    3
    """
    dtype = _drawn_dtype("normal_", tensor)
    if not std >= 0:
        raise ValueError(f"normal_: std must not be negative, got {std}")
    z = mt.randn(tensor.shape, dtype=dtype, device=tensor.device, generator=generator)
    return _shifted_into(tensor, z * std, mean)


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
    dtype = _drawn_dtype("trunc_normal_", tensor)
    if dtype in dtypes.COMPLEX:
        raise DTypeError(f"trunc_normal_: {dtype} has no order, so it cannot be truncated")
    if not (0 < std < math.inf and a < b and math.isfinite(mean)):
        raise ValueError(f"trunc_normal_: needs std > 0 and a < b, got {mean=}, {std=}, {a=}, {b=}")
    low, high = (a - mean) / std, (b - mean) / std
    z = mt.empty(0, dtype=dtype, device=tensor.device)
    while z.size < tensor.size:
        z = mt.concat([z, _normal_within(low, high, z, tensor.size - z.size + 64, generator)])
    ends = ends_within("trunc_normal_", a, math.nextafter(b, math.inf), tensor.dtype)
    return tensor.copy_(mt.clip(z[: tensor.size].reshape(tensor.shape) * std + mean, *ends))


def _normal_within(
    low: float, high: float, like: Tensor, tries: int, generator: Generator | None
) -> Tensor:
    """Standard normal values in an interval: those of some tries that are not rejected."""
    if low <= 0 <= high and high - low > 2:
        z = mt.randn(tries, dtype=like.dtype, device=like.device, generator=generator)
        return z[(z >= low) & (z <= high)]
    # Few would fall in a narrow or distant interval, so draw evenly and keep by the density.
    peak = min(max(low, 0), high)
    reach = 50 / (math.sqrt(peak * peak + 50) + abs(peak))  # beyond, it is e⁻²⁵ of the peak's
    start, stop = max(low - peak, -reach), min(high - peak, reach)
    u, luck = mt.rand(2, tries, dtype=like.dtype, device=like.device, generator=generator)
    offset = start + u * (stop - start)
    return peak + offset[luck < mt.exp(-offset * (peak + offset / 2))]


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Glorot and Bengio's uniform values, of variance 2 gain² / (fan_in + fan_out).

    >>> round(nn.init.xavier_uniform_(mt.empty(300, 100)).var().item(), 3)
    0.005
    """
    bound = gain * math.sqrt(6 / max(sum(_fans("xavier_uniform_", tensor)), 1))
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Glorot and Bengio's normal values, of variance 2 gain² / (fan_in + fan_out).

    >>> round(nn.init.xavier_normal_(mt.empty(300, 100)).var().item(), 3)
    0.005
    """
    std = gain * math.sqrt(2 / max(sum(_fans("xavier_normal_", tensor)), 1))
    return normal_(tensor, 0.0, std, generator)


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
    bound = calculate_gain(nonlinearity, a) * math.sqrt(3 / _fan("kaiming_uniform_", tensor, mode))
    return uniform_(tensor, -bound, bound, generator)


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
    std = calculate_gain(nonlinearity, a) / math.sqrt(_fan("kaiming_normal_", tensor, mode))
    return normal_(tensor, 0.0, std, generator)


@no_grad()
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Fill with a random matrix of orthonormal rows or columns. Axes after the first are joined.

    >>> q = nn.init.orthogonal_(mt.empty(2, 5))
    >>> mt.allclose(q @ q.T, mt.eye(2), atol=1e-5)
    True
    """
    dtype = _drawn_dtype("orthogonal_", tensor)
    rows, columns = len(_checked("orthogonal_", tensor, 2)), math.prod(tensor.shape[1:])
    tall = max(rows, columns), min(rows, columns)
    q, r = mt.linalg.qr(mt.randn(tall, dtype=dtype, device=tensor.device, generator=generator))
    q = q * mt.sign(mt.linalg.diagonal(r))  # LAPACK's choice of signs would bias the draw
    return tensor.copy_(gain * (q.T if rows < columns else q).reshape(tensor.shape))


@no_grad()
def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """Fill a matrix with normal values, but for a fraction of each column, which is zero.

    >>> mt.count_nonzero(nn.init.sparse_(mt.empty(10, 2), 0.7), 0).tolist()
    [3, 3]
    """
    rows = len(_checked("sparse_", tensor, 2, 2))
    if not 0 <= sparsity <= 1:
        raise ValueError(f"sparse_: sparsity must be in [0, 1], got {sparsity}")
    normal_(tensor, 0.0, std, generator)
    order = mt.argsort(mt.rand(tensor.shape, device=tensor.device, generator=generator), 0)
    return tensor.copy_(mt.where(order < math.ceil(sparsity * rows), 0, tensor))


def _checked(name: str, tensor: Tensor, fewest: int = 0, most: float = math.inf) -> Tensor:
    if not isinstance(tensor, Tensor):
        hint = "; the layer may have no bias" if tensor is None else ""
        raise TypeError(f"{name}: expected a tensor, got {type_name(type(tensor))}{hint}")
    if not fewest <= tensor.ndim <= most:
        wanted = fewest if fewest == most else f"at least {fewest}"
        raise ShapeError(f"{name}: the tensor needs {wanted} axes, but has shape {tensor.shape}")
    return tensor


def _drawn_dtype(name: str, tensor: Tensor) -> dtypes.DType:
    if _checked(name, tensor).dtype not in dtypes.FLOATING:
        raise DTypeError(f"{name}: the tensor must have a floating dtype, not {tensor.dtype}")
    return dtypes.compute_dtype(tensor.dtype)


def _shifted_into(tensor: Tensor, values: Tensor, shift: complex) -> Tensor:
    return tensor.copy_(values + shift if shift else values)


def _fans(name: str, weight: Tensor) -> tuple[int, int]:
    """How many inputs feed each output, and how many outputs each input feeds."""
    outputs, inputs, *kernel = _checked(name, weight, 2).shape
    return inputs * math.prod(kernel), outputs * math.prod(kernel)


def _fan(name: str, weight: Tensor, mode: FanMode) -> int:
    if mode not in ("fan_in", "fan_out"):
        raise ValueError(f"{name}: mode must be 'fan_in' or 'fan_out', not {mode!r}")
    return max(_fans(name, weight)[mode == "fan_out"], 1)

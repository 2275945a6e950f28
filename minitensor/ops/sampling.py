"""Random numbers whose parameters or shapes come from tensors.

A method that rejects some tries takes one number of the stream for each element, and hashes more
from that. So it too is elementwise, and the same on every device.
"""

from __future__ import annotations

import math

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU, DeviceLike
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DTypeLike, as_dtype
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Gradients, Keep, Transform
from minitensor.core.shapes import ShapeLike, as_ints, broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.creation import finished, options_like
from minitensor.ops.families import cast, in_double
from minitensor.ops.gamma import Drift
from minitensor.ops.random import Generator, Randn, bits_at
from minitensor.ops.special import Special
from minitensor.scalar_math import Scalar, gammas

_normal_at = Randn.scalar


def rand_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`rand` with the shape of `x`, and by default its dtype and device.

    >>> mt.rand_like(mt.ones(2, 3)).shape
    (2, 3)
    """
    options = options_like("rand_like", x, dtype, device)
    return mt.rand(**options, generator=generator, requires_grad=requires_grad)


def randn_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`randn` with the shape of `x`, and by default its dtype and device.

    >>> mt.randn_like(mt.ones(2, dtype=mt.float64)).dtype
    minitensor.float64
    """
    options = options_like("randn_like", x, dtype, device)
    return mt.randn(**options, generator=generator, requires_grad=requires_grad)


def randint_like(
    x: Tensor,
    /,
    low: int = 0,
    high: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
) -> Tensor:
    """`randint` with the shape of `x`, and by default its dtype and device.

    As in `range`, one bound alone is the upper one.

    >>> mt.randint_like(mt.ones(2), 7, 8)
    tensor([7., 7.], shape=(2,), dtype=float32)
    """
    bounds = (0, low) if high is None else (low, high)
    return mt.randint(
        *bounds, **options_like("randint_like", x, dtype, device), generator=generator
    )


def normal(
    mean: Tensor | float = 0.0,
    std: Tensor | float = 1.0,
    shape: ShapeLike | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """mean + std * randn(shape), so both get gradients. The shape is by default the one of theirs.

    >>> mt.normal(0.0, 0.1, (2, 3)).shape
    (2, 3)
    >>> mt.normal(mt.tensor([1.0, 2.0]), 0.0)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """
    mean, std = (
        x if isinstance(x, int | float | np.generic) else as_tensor("normal", x)
        for x in (mean, std)
    )
    tensors = [x for x in (mean, std) if isinstance(x, Tensor)]
    own = mt.broadcast_shapes(*[x.shape for x in tensors])
    shape = own if shape is None else as_ints("normal", shape)
    if not broadcasts_to(own, shape):
        raise ShapeError(f"normal: a mean and std of shape {own} do not broadcast to {shape}")
    dtype = as_dtype(
        mt.result_type(*tensors, 1.0) if tensors and dtype is None else dtype,
        dtypes.default_float(),
    )
    if dtype not in dtypes.FLOATING:
        raise DTypeError(f"normal: {dtype} is not a floating dtype")
    spread = std if isinstance(std, Tensor) else mt.tensor(std, dtype=dtypes.float64)
    require(spread >= 0, spread, "normal: std must not be negative")
    places = [x.device for x in tensors if x.ndim or x.device is not CPU]
    place = places[0] if places else device
    z = mt.randn(shape, dtype=dtypes.compute_dtype(dtype), device=place, generator=generator)
    return finished(cast(z * std + mean, dtype), device, requires_grad)


def bernoulli(
    x: Tensor, /, p: float | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Ones with the probabilities `x`, and otherwise zeros. With `p`, `x` gives only the form.

    >>> mt.bernoulli(mt.tensor([0.0, 1.0]))
    tensor([0., 1.], shape=(2,), dtype=float32)
    """
    x = as_tensor("bernoulli", x)
    (chances,), _ = in_double("bernoulli", x.detach() if p is None else p)
    require((chances >= 0) & (chances <= 1), chances, "bernoulli: probabilities must be in [0, 1]")
    # In double precision, or every chance below 2**-24 would count as that.
    return cast(rand_like(x, dtype=dtypes.float64, generator=generator) < chances, x.dtype)


def _open_unit(draw: int, seed: Scalar) -> Scalar:
    """The draw-th number, in (0, 1), of an element's own stream."""
    return (np.float64(np.int64(bits_at(draw, seed) >> np.uint64(12))) + 0.5) * 2.0**-52


class Rejection(Special):
    """A draw for each parameter and seed."""

    transforms = (Transform.CAST, Transform.NONE)

    def draw(self, parameters: Tensor, generator: Generator | None) -> Tensor:
        seeds = randint_like(parameters, 2**64, dtype=dtypes.uint64, generator=generator)
        return apply(self, parameters, seeds)


class Poisson(Rejection):
    differentiable = False

    @staticmethod
    def scalar(rate: Scalar, seed: Scalar) -> Scalar:
        if rate < 10.0:  # by inverting the distribution function
            count, left, mass = 0.0, _open_unit(0, seed), math.exp(-rate)
            while left > mass > 2.0**-60:
                count, left = count + 1.0, left - mass
                mass *= rate / count
            return count
        # Hörmann's transformed rejection with squeeze (1993).
        b = 0.931 + 2.53 * math.sqrt(rate)
        a, height = -0.059 + 0.02483 * b, 1.1239 + 1.1328 / (b - 3.4)
        for draw in range(0, 2000, 2):
            u, v = _open_unit(draw, seed) - 0.5, _open_unit(draw + 1, seed)
            edge = 0.5 - abs(u)
            count = np.floor((2.0 * a / edge + b) * u + rate + 0.43)
            if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
                return count
            if count >= 0.0 and (edge >= 0.013 or v <= edge):
                bound = math.log(v * height / (a / (edge * edge) + b) * rate)
                if bound <= gammas.log_weight(count + 1.0, rate):
                    return count
        return math.nan


def poisson(x: Tensor, /, generator: Generator | None = None) -> Tensor:
    """Counts from Poisson distributions with the rates `x`, in a floating dtype.

    >>> mt.poisson(mt.tensor([0.0]))
    tensor([0.], shape=(1,), dtype=float32)
    """
    (rates,), dtype = in_double("poisson", as_tensor("poisson", x).detach())
    require(
        (rates >= 0) & (rates < math.inf), rates, "poisson: rates must be finite and at least 0"
    )
    return cast(Poisson().draw(rates, generator), dtype)


class LogGamma(Rejection):
    """The logarithm of a draw from a gamma distribution, by Marsaglia and Tsang's method (2000)."""

    keeps = Keep.OPERANDS | Keep.RESULT

    @staticmethod
    def scalar(a: Scalar, seed: Scalar) -> Scalar:
        if not 0.0 < a < math.inf:
            return math.nan
        # Below 1, a draw for a + 1 is scaled down.
        shrink = math.log(_open_unit(0, seed)) / a if a < 1.0 else 0.0
        d = (a + 1.0 if a < 1.0 else a) - 1.0 / 3.0
        for draw in range(1, 2000, 2):
            z = _normal_at(draw, seed)
            step = z / (3.0 * math.sqrt(d))
            if step > -1.0:
                log_v = 3.0 * math.log1p(step)
                bound = 0.5 * z * z + d * (log_v - step * (3.0 + step * (3.0 + step)))
                if math.log(_open_unit(draw + 1, seed)) < bound:
                    return math.log(d) + log_v + shrink
        return math.nan

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, seed: Tensor) -> Gradients:
        # The draw moves so as to stay the same quantile: Figurnov, Mohamed and Mnih (2018).
        return grad * apply(Drift(), a, out), None


def log_standard_gamma(concentration: Tensor, generator: Generator | None = None) -> Tensor:
    """The logarithms, in float64, of draws from gamma distributions of rate 1, with gradients."""
    return LogGamma().draw(in_double("gamma", concentration)[0][0], generator)

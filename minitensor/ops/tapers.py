"""Window functions. A periodic one, as `stft` wants, is a symmetric one without its last value."""

from __future__ import annotations

import math
from collections.abc import Callable

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike, as_dtype
from minitensor.core.errors import DTypeError
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.ops.creation import finished
from minitensor.ops.families import cast


def _window(
    name: str,
    curve: Callable[[Tensor], Tensor],
    length: int,
    periodic: bool,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    requires_grad: bool,
) -> Tensor:
    """Samples of a curve from -1 to 1."""
    dtype = as_dtype(dtype, dtypes.default_float())
    if dtype not in dtypes.REAL:
        raise DTypeError(f"{name}: {dtype} is not a real floating dtype")
    if as_int(name, length) < 0:
        raise ValueError(f"{name}: the length must not be negative, got {length}")
    places = mt.arange(length, dtype=dtypes.float64, device=device)
    span = length if periodic else length - 1
    values = curve((2 * places - span) / span) if length > 1 else mt.ones_like(places)
    return finished(cast(values, dtype), None, requires_grad)


def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Hann's window: one arch of a raised cosine.

    >>> mt.hann_window(4)
    tensor([0. , 0.5, 1. , 0.5], shape=(4,), dtype=float32)
    """

    def curve(t: Tensor) -> Tensor:
        return 0.5 + 0.5 * mt.cos(math.pi * t)

    return _window("hann_window", curve, window_length, periodic, dtype, device, requires_grad)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Hamming's window: `alpha`, less `beta` times one period of a cosine.

    >>> mt.hamming_window(4)
    tensor([0.08, 0.54, 1.  , 0.54], shape=(4,), dtype=float32)
    """

    def curve(t: Tensor) -> Tensor:
        return alpha + beta * mt.cos(math.pi * t)

    return _window("hamming_window", curve, window_length, periodic, dtype, device, requires_grad)


def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Blackman's window, a sum of three cosines.

    >>> mt.blackman_window(4)
    tensor([0.  , 0.34, 1.  , 0.34], shape=(4,), dtype=float32)
    """

    def curve(t: Tensor) -> Tensor:
        cosine = mt.cos(math.pi * t)  # in factors, so that the ends are exactly 0
        return (1 + cosine) * (0.34 + 0.16 * cosine)

    return _window("blackman_window", curve, window_length, periodic, dtype, device, requires_grad)


def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Bartlett's window, a triangle.

    >>> mt.bartlett_window(5, periodic=False)
    tensor([0. , 0.5, 1. , 0.5, 0. ], shape=(5,), dtype=float32)
    """

    def curve(t: Tensor) -> Tensor:
        return 1 - mt.abs(t)

    return _window("bartlett_window", curve, window_length, periodic, dtype, device, requires_grad)


def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Kaiser's window. A larger `beta` makes it narrower, with lower side lobes.

    >>> mt.kaiser_window(3, False, 2.0)
    tensor([0.43867627, 1.        , 0.43867627], shape=(3,), dtype=float32)
    """

    def curve(t: Tensor) -> Tensor:
        peak = mt.full((), abs(beta), dtype=dtypes.float64)
        x = peak * mt.sqrt(1 - t * t)
        return mt.i0e(x) / mt.i0e(peak) * mt.exp(x - peak)

    return _window("kaiser_window", curve, window_length, periodic, dtype, device, requires_grad)

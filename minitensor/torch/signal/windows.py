"""`torch.signal.windows`."""

from __future__ import annotations

import math
from typing import Any

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import factory
from minitensor.torch.door.tables import Function, public


def _window(shape: Function) -> Function:
    """A window from a symmetric one in float64. A periodic one is a longer one without its end."""

    def _make(M: int, *, sym: bool = True, dtype: Any, device: Any, **options: Any) -> Tensor:
        if M < 0:
            raise ValueError(f"a window's length cannot be negative, got {M}")
        if options.get("center") is not None and sym:
            raise ValueError("a symmetric window takes no center")
        length = M if sym or M < 2 else M + 1
        values = shape(mt.arange(length, dtype=mt.float64, device=device), **options)
        return mt.astype(values[:M], dtype or mt.get_default_dtype())

    return factory(_make)


def _of_native(native: Function) -> Function:
    return lambda n, **options: native(len(n), False, dtype=n.dtype, device=n.device, **options)


def _centred(n: Tensor, name: str, width: float, center: float | None = None) -> Tensor:
    if width <= 0:
        raise ValueError(f"a window's {name} must be positive, got {width}")
    return (n - ((len(n) - 1) / 2 if center is None else center)) / width


def _cosines(n: Tensor, a: Any) -> Any:
    if len(n) < 2:
        return mt.ones_like(n)
    angles = n * (2 * math.pi / (len(n) - 1))
    return sum([(-1) ** k * weight * mt.cos(k * angles) for k, weight in enumerate(a)])


_SHAPES: dict[str, Function] = {
    "bartlett": _of_native(mt.bartlett_window),
    "blackman": _of_native(mt.blackman_window),
    "hamming": _of_native(mt.hamming_window),
    "hann": _of_native(mt.hann_window),
    "kaiser": _of_native(mt.kaiser_window),
    "cosine": lambda n: mt.sin((n + 0.5) * (math.pi / max(len(n), 1))),
    "exponential": lambda n, center=None, tau=1.0: mt.exp(-abs(_centred(n, "tau", tau, center))),
    "gaussian": lambda n, std=1.0: mt.exp(-0.5 * _centred(n, "std", std) ** 2),
    "general_cosine": _cosines,
    "general_hamming": lambda n, alpha=0.54: _cosines(n, [alpha, 1 - alpha]),
    "nuttall": lambda n: _cosines(n, [0.3635819, 0.4891775, 0.1365995, 0.0106411]),
}
globals().update({name: public(_window(f), name) for name, f in _SHAPES.items()})
__all__ = list(_SHAPES)

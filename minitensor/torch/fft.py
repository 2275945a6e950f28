"""`torch.fft`."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.shapes import as_ints
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import factory
from minitensor.torch.door.tables import Function, public

_OPPOSITE = {"backward": "forward", "forward": "backward"}


def _along_one(native: Function) -> Function:
    return lambda input, n=None, dim=-1, norm=None: native(input, n, dim, norm or "backward")


def _along_several(native: Function, default: tuple[int, ...] | None) -> Function:
    def _transform(input: Tensor, s: Any = None, dim: Any = default, norm: Any = None) -> Any:
        if dim is None and s is not None:
            dim = range(-len(s), 0)
        axes = None if dim is None else as_ints("dim", dim)
        return native(input, s=s, axes=axes, norm=norm or "backward")

    return _transform


def _hfftn(x: Tensor, *, s: Any, axes: Any, norm: Any) -> Tensor:
    opposite: Any = _OPPOSITE.get(norm, norm)
    return mt.fft.irfftn(x.conj(), s=s, axes=axes, norm=opposite)


def _ihfftn(x: Tensor, *, s: Any, axes: Any, norm: Any) -> Tensor:
    opposite: Any = _OPPOSITE.get(norm, norm)
    return mt.conj(mt.fft.rfftn(x, s=s, axes=axes, norm=opposite))


def _frequencies(native: Function) -> Function:
    return factory(lambda n, d=1.0, **options: native(n, d=d, **options))


def _shift(native: Function) -> Function:
    return lambda input, dim=None: native(input, axes=dim)


_SEVERAL: dict[str, Function] = {
    "fft": mt.fft.fftn,
    "ifft": mt.fft.ifftn,
    "rfft": mt.fft.rfftn,
    "irfft": mt.fft.irfftn,
    "hfft": _hfftn,
    "ihfft": _ihfftn,
}
_TABLE = {
    **{name: _along_one(getattr(mt.fft, name)) for name in _SEVERAL},
    **{f"{name}2": _along_several(f, (-2, -1)) for name, f in _SEVERAL.items()},
    **{f"{name}n": _along_several(f, None) for name, f in _SEVERAL.items()},
    "fftfreq": _frequencies(mt.fft.fftfreq),
    "rfftfreq": _frequencies(mt.fft.rfftfreq),
    "fftshift": _shift(mt.fft.fftshift),
    "ifftshift": _shift(mt.fft.ifftshift),
}
globals().update({name: public(f, name) for name, f in _TABLE.items()})
__all__ = list(_TABLE)

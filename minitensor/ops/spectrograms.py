"""The short-time Fourier transform, and its inverse."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, conjugate, widened
from minitensor.ops.sliding import overlap_add

PadMode: TypeAlias = Literal["reflect", "constant", "replicate", "circular"]


def _with_zeros(x: Tensor, before: int, after: int) -> Tensor:
    left, right = (
        mt.zeros((*x.shape[:-1], n), dtype=x.dtype, device=x.device) for n in (before, after)
    )
    return mt.concat([left, x, right], -1)


def _padded(x: Tensor, width: int, mode: PadMode) -> Tensor:
    length = x.shape[-1]
    if mode == "constant":
        return _with_zeros(x, width, width)
    if length <= (width if mode == "reflect" else 0):
        raise ShapeError(
            f"stft: {length} samples are too few to {mode} {width} at each end; use a smaller "
            'n_fft, or pad_mode="constant"'
        )
    ends = mt.arange(-width, 0, device=x.device), mt.arange(length, length + width, device=x.device)
    if mode == "reflect":
        left, right = -ends[0], 2 * (length - 1) - ends[1]
    else:
        left, right = (
            i % length if mode == "circular" else mt.clip(i, 0, length - 1) for i in ends
        )
    return mt.concat([mt.take(x, left, -1), x, mt.take(x, right, -1)], -1)


def _framing(
    name: str, x: Tensor, n_fft: int, hop: int | None, width: int | None, window: Tensor | None
) -> tuple[int, Tensor]:
    """The hop, and the window in the middle of `n_fft` values."""
    n_fft = as_int(name, n_fft)
    hop = n_fft // 4 if hop is None else as_int(name, hop)
    width = n_fft if width is None else as_int(name, width)
    if hop < 1 or not 0 < width <= n_fft:
        raise ValueError(
            f"{name}: needs hop_length > 0 and 0 < win_length <= n_fft, got hop_length={hop}, "
            f"win_length={width} and n_fft={n_fft}"
        )
    if window is None:
        window = mt.ones(width, dtype=dtypes.real_dtype(x.dtype), device=x.device)
    window = as_tensor(name, window)
    window = cast(window, mt.result_type(window, dtypes.real_dtype(x.dtype)))
    if window.shape != (width,):
        raise ShapeError(
            f"{name}: the window has shape {window.shape}, but win_length is {width}; give its "
            "length as win_length"
        )
    before = (n_fft - width) // 2
    return hop, _with_zeros(window, before, n_fft - width - before)


def stft(
    x: Tensor,
    /,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: PadMode = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool = True,
) -> Tensor:
    """The spectra of frames of signals along the last axis, as (..., frequencies, frames).

    A frame has `n_fft` samples and begins every `hop_length`, by default a quarter of that. It is
    multiplied by the window, of `win_length` values, which by default is flat. `center` pads the
    signal, so that frame t is centred on sample t * hop_length. Real input is by default
    `onesided`, with no negative frequencies. Without `return_complex`, a last axis holds the parts.

    >>> mt.stft(mt.randn(8000), 256, window=mt.hann_window(256)).shape
    (129, 126)
    """
    x = widened(as_tensor("stft", x))[0]
    if not x.ndim:
        raise ShapeError("stft: expected a signal or a stack of them, got a 0-d tensor")
    if pad_mode not in get_args(PadMode):
        raise ValueError(f"stft: pad_mode must be one of {get_args(PadMode)}, not {pad_mode!r}")
    hop, window = _framing("stft", x, n_fft, hop_length, win_length, window)
    is_real = mt.result_type(x, window) in dtypes.REAL
    if onesided and not is_real:
        raise DTypeError("stft: a complex signal or window has no symmetry, so cannot be onesided")
    x = _padded(x, n_fft // 2, pad_mode) if center else x
    if x.shape[-1] < n_fft:
        raise ShapeError(f"stft: {x.shape[-1]} samples do not fill a frame of n_fft={n_fft}")
    transform = mt.fft.rfft if (is_real if onesided is None else onesided) else mt.fft.fft
    frames = mt.unfold(x, -1, n_fft, hop) * window
    spectra = transform(frames, norm="ortho" if normalized else "backward").mT
    return spectra if return_complex else mt.stack([spectra.real, spectra.imag], -1)


def istft(
    x: Tensor,
    /,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signals whose `stft`, with the same arguments, is nearest to `x`.

    They are cut, or padded with zeros, to `length`. The windows must cover every sample.

    >>> signal, window = mt.randn(1000), mt.hann_window(64)
    >>> spectra = mt.stft(signal, 64, window=window)
    >>> mt.allclose(mt.istft(spectra, 64, window=window, length=1000), signal, atol=1e-5)
    True
    """
    x = as_tensor("istft", x)
    if x.dtype not in dtypes.COMPLEX:
        raise DTypeError(f"istft: expected complex spectra, not {x.dtype}; see complex and polar")
    hop, window = _framing("istft", x, n_fft, hop_length, win_length, window)
    if onesided is None:
        onesided = x.shape[-2:-1] != (n_fft,)
    bins = n_fft // 2 + 1 if onesided else n_fft
    if x.ndim < 2 or x.shape[-2] != bins or not x.shape[-1]:
        raise ShapeError(
            f"istft: expected shape (..., {bins}, frames) for this n_fft, got {x.shape}"
        )
    if return_complex and onesided:
        raise ValueError("istft: a onesided spectrum is a real signal's; drop return_complex")
    if length is not None and as_int("istft", length) < 0:
        raise ValueError(f"istft: length must not be negative, got {length}")
    transform = mt.fft.irfft if onesided else mt.fft.ifft
    frames = transform(x.mT, n_fft, norm="ortho" if normalized else "backward") * conjugate(window)
    count, start = x.shape[-1], n_fft // 2 if center else 0
    whole = n_fft + hop * (count - 1)
    kept = slice(start, whole - start if length is None else start + length)
    signal = overlap_add(frames if return_complex else frames.real, -1, hop, whole)[..., kept]
    squares = mt.square(mt.abs(window))
    cover = overlap_add(squares.broadcast_to((count, n_fft)), 0, hop, whole)[kept]
    rule = "istft: the windows must cover every sample (try center=True, or a shorter hop), so "
    require(cover > 1e-11 * mt.max(squares), cover, rule + "the sum of their squares must not be 0")
    signal = signal / cover
    return signal if length is None else _with_zeros(signal, 0, length - signal.shape[-1])

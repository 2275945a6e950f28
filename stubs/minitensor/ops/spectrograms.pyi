# Made from the source by tools/make_stubs.py.
"""The short-time Fourier transform, and its inverse."""

from typing import Literal, TypeAlias
from minitensor.core.tensor import Tensor

PadMode: TypeAlias = Literal["reflect", "constant", "replicate", "circular"]

def _with_zeros(x: Tensor, before: int, after: int) -> Tensor: ...
def _padded(x: Tensor, width: int, mode: PadMode) -> Tensor: ...
def _framing(
    name: str, x: Tensor, n_fft: int, hop: int | None, width: int | None, window: Tensor | None
) -> tuple[int, Tensor]:
    """The hop, and the window in the middle of `n_fft` values."""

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

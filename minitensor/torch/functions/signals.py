"""Short-time Fourier transforms, and their windows."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import factory
from minitensor.torch.door.tables import functions, method


@method
def stft(input: Tensor, n_fft: int, *args: Any, **options: Any) -> Any:
    """The spectra of overlapping frames. For a real signal, `return_complex` must be given."""
    if len(args) < 8 and options.get("return_complex") is None:
        window = args[2] if len(args) > 2 else options.get("window")
        if not any(x is not None and x.dtype in dtypes.COMPLEX for x in (input, window)):
            raise RuntimeError("stft: for a real signal, give return_complex=True")
        options["return_complex"] = True
    return mt.stft(input, n_fft, *args, **options)


@method
def istft(input: Tensor, n_fft: int, *args: Any, **options: Any) -> Tensor:
    """The signals that have these spectra. For real ones, only the first half of each is read."""
    names = "hop_length win_length window center normalized onesided length return_complex"
    options |= dict(zip(names.split()[: len(args)], args, strict=True))
    is_whole = input.shape[-2:-1] == (n_fft,) and not options.get("onesided")
    if is_whole and not options.get("return_complex"):
        input, options["onesided"] = input[..., : n_fft // 2 + 1, :], True
    return mt.istft(input, n_fft, **options)


functions(
    {
        f"{name}_window": factory(getattr(mt, f"{name}_window"))
        for name in ("bartlett", "blackman", "hamming", "hann", "kaiser")
    }
)

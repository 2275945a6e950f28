# Made from the source by tools/make_stubs.py.
"""Short-time Fourier transforms, and their windows."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import method

@method
def stft(input: Tensor, n_fft: int, *args: Any, **options: Any) -> Any:
    """The spectra of overlapping frames. For a real signal, `return_complex` must be given."""

# Made from the source by tools/make_stubs.py.
"""Window functions. A periodic one, as `stft` wants, is a symmetric one without its last value."""

from collections.abc import Callable
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor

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

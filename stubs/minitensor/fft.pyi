# Made from the source by tools/make_stubs.py.
"""Fourier transforms: the array API's `fft` extension, on NumPy's kernels.

`n` and `s` are the lengths to transform, to which the input is cut or padded with zeros. `norm`
says which direction is divided by the length: "backward", "forward", or "ortho" for its root in
each. Half precision and integers are transformed in single precision.
"""

from collections.abc import Sequence
from typing import ClassVar, Literal, TypeAlias
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Gradients, Op
from minitensor.core.shapes import Axes
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]
Norm: TypeAlias = Literal["backward", "ortho", "forward"]
_OPPOSITE: dict[str, Norm] = ...

class Fourier(Op):
    """A transform of length `n` along one axis."""

    n: int
    axis: int
    norm: Norm
    unscaled: ClassVar[Norm] = ...

    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def numpy_into(self, x: Array, out: Array) -> None: ...
    def adjoint(self, op: type[Fourier], grad: Tensor, length: int) -> Tensor:
        """The opposite transform, cut or padded to the operand's length."""

class Fft(Fourier):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Ifft(Fourier):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Rfft(Fourier):
    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Irfft(Fourier):
    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def _transform(
    name: str,
    last: type[Fourier],
    x: Tensor,
    s: Sequence[int | None] | None,
    axes: Axes,
    norm: Norm,
) -> Tensor:
    """Transform some axes: the last with `last`, and the others with Fft or Ifft to match."""

def fft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The discrete Fourier transform along an axis."""

def fftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`fft` over several axes, by default all."""

def ifft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `fft` along an axis."""

def ifftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`ifft` over several axes, by default all."""

def rfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The transform of real input, without the negative frequencies, along an axis."""

def rfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`rfft` over several axes, by default all; only the last is halved."""

def irfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `rfft`, by default of even length, along an axis."""

def irfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`irfft` over several axes, by default all; only the last is halved."""

def hfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The real transform of a signal with Hermitian symmetry, given by its first half."""

def ihfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `hfft`."""

def _frequencies(
    name: str,
    first: int,
    stop: int,
    span: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> Tensor: ...
def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequency of each element of an `fft` of `n` samples that are `d` apart."""

def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequency of each element of an `rfft` of `n` samples that are `d` apart."""

def _shifted(name: str, x: Tensor, axes: Axes, direction: int) -> Tensor: ...
def fftshift(x: Tensor, /, *, axes: Axes = None) -> Tensor:
    """A spectrum with its zero frequency moved to the middle."""

def ifftshift(x: Tensor, /, *, axes: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""

"""Fourier transforms: the array API's `fft` extension, on NumPy's kernels.

`n` and `s` are the lengths to transform, to which the input is cut or padded with zeros. `norm`
says which direction is divided by the length: "backward", "forward", or "ortho" for its root in
each. Half precision and integers are transformed in single precision.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Gradients, Keep, Op
from minitensor.core.shapes import Axes, as_axes, as_axis, as_int, as_ints, with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, conjugate, widened
from minitensor.ops.slices import narrow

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

# A transform's adjoint is the transform in the other direction, with the same factor.
_OPPOSITE: dict[str, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
_LARGE = 1 << 13  # elements


class Fourier(Op):
    """A transform of length `n` along one axis."""

    n: int
    axis: int
    norm: Norm

    keeps = Keep.NOTHING
    unscaled: ClassVar[Norm] = "backward"  # the norm with which it is a plain sum

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(with_length(x.shape, self.axis, self.n), dtypes.complex_dtype(dtype))

    def numpy_into(self, x: Array, out: Array) -> None:
        transform = getattr(np.fft, self.name)
        if not x.size:  # padded with zeros, for which NumPy's irfft leaves a value unset
            out[...] = 0
        elif self.norm == self.unscaled and out.size >= _LARGE and out.real.dtype == np.float32:
            # Where it need not scale, NumPy widens to double precision, at a third of the speed.
            transform(x, self.n, self.axis, _OPPOSITE[self.norm], out)
            out.view(np.float32)[...] *= self.n
        else:
            transform(x, self.n, self.axis, self.norm, out)

    def adjoint(self, op: type[Fourier], grad: Tensor, length: int) -> Tensor:
        """The opposite transform, cut or padded to the operand's length."""
        result = apply(op(self.n, self.axis, _OPPOSITE[self.norm]), grad)
        missing = length - result.shape[self.axis]
        if missing <= 0:
            return narrow(result, self.axis, 0, length)
        zeros = mt.zeros(
            with_length(result.shape, self.axis, missing), dtype=result.dtype, device=grad.device
        )
        return mt.concat([result, zeros], self.axis)


class Fft(Fourier):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (self.adjoint(Ifft, grad, x.shape[self.axis]),)


class Ifft(Fourier):
    unscaled = "forward"

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (self.adjoint(Fft, grad, x.shape[self.axis]),)


class Rfft(Fourier):
    accepts = dtypes.REAL

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(with_length(x.shape, self.axis, self.n // 2 + 1), dtypes.complex_dtype(dtype))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (self.adjoint(Ifft, grad, x.shape[self.axis]),)


class Irfft(Fourier):
    unscaled = "forward"

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(with_length(x.shape, self.axis, self.n), dtypes.real_dtype(dtype))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        # Each frequency but the first, and the last of an even length, also stands for its mirror.
        share, k = (
            self.adjoint(Rfft, grad, x.shape[self.axis]),
            mt.arange(x.shape[self.axis], device=grad.device),
        )
        mirrored = ((k > 0) & (2 * k < self.n)).reshape(
            with_length((1,) * x.ndim, self.axis, k.size)
        )
        return (mt.where(mirrored, 2 * share, share),)


def _transform(
    name: str,
    last: type[Fourier],
    x: Tensor,
    s: Sequence[int | None] | None,
    axes: Axes,
    norm: Norm,
) -> Tensor:
    """Transform some axes: the last with `last`, and the others with Fft or Ifft to match."""
    x = widened(as_tensor(name, x))[0]
    if norm not in _OPPOSITE:
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    if last is Rfft and x.dtype in dtypes.COMPLEX:
        raise DTypeError(
            f"{name}: the input must be real, not {x.dtype}; use fft for complex input"
        )
    if axes is None:
        axes = range(x.ndim) if s is None else range(-len(s), 0)
    places = [as_axis(name, axis, x.ndim) for axis in as_ints(name, axes)]
    lengths = [None] * len(places) if s is None else list(s)
    if len(lengths) != len(places) or (not places and last in (Rfft, Irfft)):
        raise ShapeError(
            f"{name}: s={s} and axes={axes} must name the same, nonzero, number of axes"
        )
    steps = []
    for i, (axis, n) in enumerate(zip(places, lengths, strict=True)):
        op = last if i == len(places) - 1 else Fft if last in (Fft, Rfft) else Ifft
        if n is None:
            n = 2 * (x.shape[axis] - 1) if op is Irfft else x.shape[axis]
        n = x.shape[axis] if n == -1 and name.endswith("n") else as_int(name, n)
        if n < 1:
            raise ShapeError(
                f"{name}: cannot transform {n} points along axis {axis} of shape {x.shape}"
            )
        steps.append(op(n, axis, norm))
    for step in steps if last is Irfft else reversed(steps):
        x = apply(step, cast(x, dtypes.complex_dtype(x.dtype)) if isinstance(step, Irfft) else x)
    return x if steps else x.astype(dtypes.complex_dtype(x.dtype))


def fft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The discrete Fourier transform along an axis."""
    return _transform("fft", Fft, x, [n], [axis], norm)


def fftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`fft` over several axes, by default all."""
    return _transform("fftn", Fft, x, s, axes, norm)


def ifft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `fft` along an axis."""
    return _transform("ifft", Ifft, x, [n], [axis], norm)


def ifftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`ifft` over several axes, by default all."""
    return _transform("ifftn", Ifft, x, s, axes, norm)


def rfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The transform of real input, without the negative frequencies, along an axis."""
    return _transform("rfft", Rfft, x, [n], [axis], norm)


def rfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`rfft` over several axes, by default all; only the last is halved."""
    return _transform("rfftn", Rfft, x, s, axes, norm)


def irfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `rfft`, by default of even length, along an axis."""
    return _transform("irfft", Irfft, x, [n], [axis], norm)


def irfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`irfft` over several axes, by default all; only the last is halved."""
    return _transform("irfftn", Irfft, x, s, axes, norm)


def hfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The real transform of a signal with Hermitian symmetry, given by its first half."""
    return _transform(
        "hfft", Irfft, conjugate(as_tensor("hfft", x)), [n], [axis], _OPPOSITE.get(norm, norm)
    )


def ihfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `hfft`."""
    return mt.conj(_transform("ihfft", Rfft, x, [n], [axis], _OPPOSITE.get(norm, norm)))


def _frequencies(
    name: str,
    first: int,
    stop: int,
    span: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> Tensor:
    dtype = as_dtype(dtype, dtypes.default_float())
    if dtype not in dtypes.REAL:
        raise DTypeError(f"{name}: {dtype} is not a real floating dtype")
    if span == 0 or stop <= 0:
        raise ValueError(f"{name}: n must be positive, and d must not be zero")
    return cast(mt.arange(first, stop, dtype=dtypes.float64, device=device) / span, dtype)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequency of each element of an `fft` of `n` samples that are `d` apart."""
    return ifftshift(
        _frequencies("fftfreq", -(as_int("fftfreq", n) // 2), (n + 1) // 2, n * d, dtype, device)
    )


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequency of each element of an `rfft` of `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", 0, as_int("rfftfreq", n) // 2 + 1, n * d, dtype, device)


def _shifted(name: str, x: Tensor, axes: Axes, direction: int) -> Tensor:
    x = as_tensor(name, x)
    places = as_axes(name, axes, x.ndim)
    return mt.roll(x, [direction * (x.shape[axis] // 2) for axis in places], places)


def fftshift(x: Tensor, /, *, axes: Axes = None) -> Tensor:
    """A spectrum with its zero frequency moved to the middle."""
    return _shifted("fftshift", x, axes, 1)


def ifftshift(x: Tensor, /, *, axes: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted("ifftshift", x, axes, -1)

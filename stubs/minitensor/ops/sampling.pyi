# Made from the source by tools/make_stubs.py.
"""Random numbers whose parameters or shapes come from tensors.

A method that rejects some tries takes one number of the stream for each element, and hashes more
from that. So it too is elementwise, and the same on every device.
"""

from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.op import Gradients
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.ops.random import Generator
from minitensor.ops.special import Special
from minitensor.scalar_math import Scalar

def rand_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`rand` with the shape of `x`, and by default its dtype and device.

    >>> mt.rand_like(mt.ones(2, 3)).shape
    (2, 3)
    """

def randn_like(
    x: Tensor,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`randn` with the shape of `x`, and by default its dtype and device.

    >>> mt.randn_like(mt.ones(2, dtype=mt.float64)).dtype
    minitensor.float64
    """

def randint_like(
    x: Tensor,
    /,
    low: int = 0,
    high: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
) -> Tensor:
    """`randint` with the shape of `x`, and by default its dtype and device.

    As in `range`, one bound alone is the upper one.

    >>> mt.randint_like(mt.ones(2), 7, 8)
    tensor([7., 7.], shape=(2,), dtype=float32)
    """

def normal(
    mean: Tensor | float = 0.0,
    std: Tensor | float = 1.0,
    shape: ShapeLike | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """mean + std * randn(shape), so both get gradients. The shape is by default the one of theirs.

    >>> mt.normal(0.0, 0.1, (2, 3)).shape
    (2, 3)
    >>> mt.normal(mt.tensor([1.0, 2.0]), 0.0)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """

def bernoulli(
    x: Tensor, /, p: float | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Ones with the probabilities `x`, and otherwise zeros. With `p`, `x` gives only the form.

    >>> mt.bernoulli(mt.tensor([0.0, 1.0]))
    tensor([0., 1.], shape=(2,), dtype=float32)
    """

def _open_unit(draw: int, seed: Scalar) -> Scalar:
    """The draw-th number, in (0, 1), of an element's own stream."""

class Rejection(Special):
    """A draw for each parameter and seed."""

    def draw(self, parameters: Tensor, generator: Generator | None) -> Tensor: ...

class Poisson(Rejection):
    @staticmethod
    def scalar(rate: Scalar, seed: Scalar) -> Scalar: ...

def poisson(x: Tensor, /, generator: Generator | None = None) -> Tensor:
    """Counts from Poisson distributions with the rates `x`, in a floating dtype.

    >>> mt.poisson(mt.tensor([0.0]))
    tensor([0.], shape=(1,), dtype=float32)
    """

class LogGamma(Rejection):
    """The logarithm of a draw from a gamma distribution, by Marsaglia and Tsang's method (2000)."""

    @staticmethod
    def scalar(a: Scalar, seed: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, seed: Tensor) -> Gradients: ...

def log_standard_gamma(concentration: Tensor, generator: Generator | None = None) -> Tensor:
    """The logarithms, in float64, of draws from gamma distributions of rate 1, with gradients."""

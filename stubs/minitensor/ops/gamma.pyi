# Made from the source by tools/make_stubs.py.
"""The gamma function's logarithm, its derivatives and their kin."""

from collections.abc import Callable
from minitensor.core.op import Gradients
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.special import Special

def _lgamma(x: float) -> float: ...

class Lgamma(Special):
    def numpy(self, x: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def lgamma(x: Operand, /) -> Tensor:
    """log|Γ(x)|. For a positive integer, it is the logarithm of (x - 1)!.

    >>> mt.lgamma(mt.tensor([1.0, 5.0]))  # log 1 and log 24
    tensor([0.       , 3.1780539], shape=(2,), dtype=float32)
    """

def mvlgamma(x: Operand, /, p: int) -> Tensor:
    """The logarithm of the gamma function in `p` dimensions, for x > (p - 1) / 2.

    >>> mt.mvlgamma(mt.tensor([2.0]), 2)
    tensor([0.4515827], shape=(1,), dtype=float32)
    """

class Digamma(Special):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class Trigamma(Special):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def digamma(x: Operand, /) -> Tensor:
    """The derivative of `lgamma`. It is -inf at 0, and NaN at the negative integers.

    >>> mt.digamma(mt.tensor([1.0, 2.0]))
    tensor([-0.5772157 ,  0.42278433], shape=(2,), dtype=float32)
    """

def polygamma(n: int, x: Operand, /) -> Tensor:
    """The n-th derivative of `digamma`.

    >>> mt.polygamma(1, mt.tensor([1.0]))  # π² / 6
    tensor([1.644934], shape=(1,), dtype=float32)
    """

def _slope(function: Callable[[Tensor], Tensor], x: Tensor, scale: Tensor) -> Tensor:
    """A derivative that has no closed form, to about ten digits, by central differences.

    `scale` is a distance over which the function is smooth.
    """

class Zeta(Special):
    def vjp(self, grad: Tensor, out: Tensor, s: Tensor, q: Tensor) -> Gradients: ...

def zeta(x: Operand, q: Operand, /) -> Tensor:
    """Hurwitz's zeta function: the sum of (q + k) ** -x for k from 0. It is NaN for x < 1.

    >>> mt.zeta(mt.tensor([2.0, 4.0]), 1)
    tensor([1.644934 , 1.0823232], shape=(2,), dtype=float32)
    """

class Drift(Special):
    """How fast the logarithm of a gamma distribution's quantile moves with its concentration."""

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, log_x: Tensor) -> Gradients: ...

class Igamma(Special):
    upper: bool

    def vjp(
        self, grad: Tensor, out: Tensor, a: Tensor, x: Tensor, *constants: Tensor
    ) -> Gradients: ...

def _incomplete(name: str, a: Operand, x: Operand, upper: bool) -> Tensor: ...
def igamma(a: Operand, x: Operand, /) -> Tensor:
    """The regularised lower incomplete gamma function: the gamma distribution's mass below x.

    >>> mt.igamma(1, mt.tensor([0.0, 1.0]))  # 1 - exp(-x)
    tensor([0.        , 0.63212055], shape=(2,), dtype=float32)
    """

def igammac(a: Operand, x: Operand, /) -> Tensor:
    """1 - igamma(a, x), accurate for large x.

    >>> mt.igammac(1, mt.tensor([50.0]))  # exp(-x)
    tensor([1.9287499e-22], shape=(1,), dtype=float32)
    """

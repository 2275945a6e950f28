"""The gamma function's logarithm, its derivatives and their kin."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.op import Gradients
from minitensor.core.shapes import as_int
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, in_double
from minitensor.ops.special import Special, evaluate
from minitensor.scalar_math import gammas


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # Python's way to say infinity
        return math.inf


class Lgamma(Special):
    scalar = staticmethod(gammas.lgamma)

    def numpy(self, x: Array) -> Array:
        return np.array([_lgamma(value) for value in x.flat]).reshape(x.shape)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * digamma(x),)


def lgamma(x: Operand, /) -> Tensor:
    """log|Γ(x)|. For a positive integer, it is the logarithm of (x - 1)!.

    >>> mt.lgamma(mt.tensor([1.0, 5.0]))  # log 1 and log 24
    tensor([0.       , 3.1780539], shape=(2,), dtype=float32)
    """
    return evaluate(Lgamma(), x)


def mvlgamma(x: Operand, /, p: int) -> Tensor:
    """The logarithm of the gamma function in `p` dimensions, for x > (p - 1) / 2.

    >>> mt.mvlgamma(mt.tensor([2.0]), 2)
    tensor([0.4515827], shape=(1,), dtype=float32)
    """
    if as_int("mvlgamma", p) < 1:
        raise ValueError(f"mvlgamma: p must be at least 1, got {p}")
    (x,), dtype = in_double("mvlgamma", x)
    require(~(x <= (p - 1) / 2), x, f"mvlgamma: with p={p}, x must be above {(p - 1) / 2}")
    terms = lgamma(x[..., None] - mt.arange(0, p / 2, 0.5, device=x.device))
    return cast(mt.sum(terms, -1) + p * (p - 1) / 4 * math.log(math.pi), dtype)


class Digamma(Special):
    scalar = staticmethod(gammas.digamma)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad * apply(Trigamma(), x),)


class Trigamma(Special):
    scalar = staticmethod(gammas.trigamma)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (-2 * grad * zeta(3, x),)


def digamma(x: Operand, /) -> Tensor:
    """The derivative of `lgamma`. It is -inf at 0, and NaN at the negative integers.

    >>> mt.digamma(mt.tensor([1.0, 2.0]))
    tensor([-0.5772157 ,  0.42278433], shape=(2,), dtype=float32)
    """
    return evaluate(Digamma(), x)


def polygamma(n: int, x: Operand, /) -> Tensor:
    """The n-th derivative of `digamma`.

    >>> mt.polygamma(1, mt.tensor([1.0]))  # π² / 6
    tensor([1.644934], shape=(1,), dtype=float32)
    """
    if not 0 <= as_int("polygamma", n) <= 170:  # whose factorial is the last that is finite
        raise ValueError(f"polygamma: n must be from 0 to 170, got {n}")
    if n < 2:
        return evaluate(Trigamma() if n else Digamma(), x, name="polygamma")
    (x,), dtype = in_double("polygamma", x)
    return cast(zeta(n + 1, x) * ((-1.0) ** (n + 1) * math.factorial(n)), dtype)


def _slope(function: Callable[[Tensor], Tensor], x: Tensor, scale: Tensor) -> Tensor:
    """A derivative that has no closed form, to about ten digits, by central differences.

    `scale` is a distance over which the function is smooth.
    """
    h = scale.detach() / 1024
    near, far = (function(x + step) - function(x - step) for step in (h, 2 * h))
    return (8 * near - far) / (12 * h)


class Zeta(Special):
    scalar = staticmethod(gammas.zeta)

    def vjp(self, grad: Tensor, out: Tensor, s: Tensor, q: Tensor) -> Gradients:
        return (
            lambda: grad * _slope(lambda s: zeta(s, q), s, mt.clip(s - 1, max=1)),
            lambda: -grad * s * zeta(s + 1, q),
        )


def zeta(x: Operand, q: Operand, /) -> Tensor:
    """Hurwitz's zeta function: the sum of (q + k) ** -x for k from 0. It is NaN for x < 1.

    >>> mt.zeta(mt.tensor([2.0, 4.0]), 1)
    tensor([1.644934 , 1.0823232], shape=(2,), dtype=float32)
    """
    return evaluate(Zeta(), x, q)


class Drift(Special):
    """How fast the logarithm of a gamma distribution's quantile moves with its concentration."""

    scalar = staticmethod(gammas.drift)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, log_x: Tensor) -> Gradients:
        return (
            lambda: grad * _slope(lambda a: apply(self, a, log_x), a, a),
            lambda: grad * (digamma(a) - log_x + apply(self, a, log_x) * (mt.exp(log_x) - a)),
        )


class Igamma(Special):
    upper: bool

    scalar = staticmethod(gammas.incomplete)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, x: Tensor, *constants: Tensor) -> Gradients:
        grad = -grad if self.upper else grad
        # At either end the mass is settled, whatever `a` is.
        ends = (x == 0) | mt.isinf(x)
        inner = mt.where(ends, 1, x)

        def of_a() -> Tensor:
            weight = mt.exp(a * mt.log(inner) - inner - lgamma(a))
            return mt.where(ends, 0, -grad * weight * apply(Drift(), a, mt.log(inner)))

        def of_x() -> Tensor:
            finite = mt.where(mt.isinf(x), 1, x)
            density = mt.exp(mt.xlogy(a - 1, finite) - finite - lgamma(a))
            return mt.where(mt.isinf(x), 0, grad * density)

        return of_a, of_x, None, None


def _incomplete(name: str, a: Operand, x: Operand, upper: bool) -> Tensor:
    wide, dtype = in_double(name, a, x)
    eps = gammas.EPS if dtype is dtypes.float64 else 2.0**-32
    return cast(apply(Igamma(upper), *wide, upper, eps), dtype)


def igamma(a: Operand, x: Operand, /) -> Tensor:
    """The regularised lower incomplete gamma function: the gamma distribution's mass below x.

    >>> mt.igamma(1, mt.tensor([0.0, 1.0]))  # 1 - exp(-x)
    tensor([0.        , 0.63212055], shape=(2,), dtype=float32)
    """
    return _incomplete("igamma", a, x, False)


def igammac(a: Operand, x: Operand, /) -> Tensor:
    """1 - igamma(a, x), accurate for large x.

    >>> mt.igammac(1, mt.tensor([50.0]))  # exp(-x)
    tensor([1.9287499e-22], shape=(1,), dtype=float32)
    """
    return _incomplete("igammac", a, x, True)

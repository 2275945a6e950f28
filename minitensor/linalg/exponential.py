"""The matrix exponential."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Keep
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack, adjoint, run, square
from minitensor.ops.families import nonzero_divisor

# The numerator of the Padé approximant of degree 13, and the norm up to which that is as good as
# double precision (Higham, 2005).
_PADE = [math.comb(13, k) / math.perm(26, k) for k in range(14)]
_REACH = 5.37


def _norm(a: Array) -> Array:
    return np.asarray(abs(a).sum(-2).max(-1))


class MatrixExp(Lapack):
    """By scaling and squaring, each matrix by its own count."""

    keeps = Keep.OPERANDS

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape, dtype)

    def compute(self, a: Array) -> Any:
        if not a.size:
            return a
        stack = a.astype(np.result_type(a, np.float64)).reshape(-1, *a.shape[-2:])
        finite = np.isfinite(_norm(stack))
        stack[~finite] = 0
        # Roots of the norms of powers can be far smaller than the norm, and each needless squaring
        # would lose a digit (Al-Mohy and Higham, 2009).
        norm = np.maximum(_norm(stack), _REACH)
        unit = stack / norm[:, None, None]
        fourth = np.linalg.matrix_power(unit, 4)
        growth = np.maximum(_norm(fourth) ** (1 / 4), _norm(fourth @ unit) ** (1 / 5))
        halvings = np.ceil(np.log2(np.maximum(norm * growth / _REACH, 1))).astype(int)
        x = stack * (0.5**halvings)[:, None, None]
        identity, second = np.eye(a.shape[-1]), x @ x
        fourth = second @ second
        powers = [identity, second, fourth, fourth @ second]
        even, odd = (
            sum(c * power for c, power in zip(terms, powers, strict=False))
            + powers[3] @ sum(c * power for c, power in zip(terms[4:], powers[1:], strict=True))
            for terms in (_PADE[0::2], _PADE[1::2])
        )
        odd = x @ odd
        result = identity + 2 * np.linalg.solve(even - odd, odd)
        for done in range(halvings.max()):
            rest = result[halvings > done]
            result[halvings > done] = rest @ rest
        result[~finite] = np.nan
        return result.reshape(a.shape)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        # The derivative in a direction is the corner of the exponential of a matrix of blocks.
        size = mt.linalg.matrix_norm(grad.detach(), keepdims=True)
        size, h, n = nonzero_divisor(size), adjoint(a), a.shape[-1]
        top, bottom = mt.concat([h, grad / size], -1), mt.concat([mt.zeros_like(h), h], -1)
        return (apply(self, mt.concat([top, bottom], -2))[..., :n, n:] * size,)


def matrix_exp(x: Tensor, /) -> Tensor:
    """The sum of xᵏ / k! for each square matrix. One with an infinity or a NaN gives NaN.

    >>> mt.linalg.matrix_exp(mt.tensor([[0.0, 2.0], [0.0, 0.0]]))
    tensor([[1., 2.],
            [0., 1.]], shape=(2, 2), dtype=float32)
    """
    return run(MatrixExp(), square("matrix_exp", x))[0]

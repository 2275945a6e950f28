"""Scaled dot-product attention."""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply_many, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape, broadcast, broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import of_one_dtype
from minitensor.nn.functional.noise import check_probability
from minitensor.ops.attention import Attention
from minitensor.ops.families import cast
from minitensor.ops.random import reserve

_NAME = "scaled_dot_product_attention"


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """softmax(query @ key.mT * scale + mask) @ value, in memory that is linear in the lengths.

    The shapes are (..., L, E), (..., S, E) and (..., S, V), and `scale` defaults to 1/√E. A boolean
    mask is true where a query may see a key, and a float one is added. With `is_causal`, query i
    sees the keys up to i. A query that sees no key gives zeros. With `enable_gqa`, each head of the
    keys and values, along axis -3, serves a group of the query's.

    >>> x = mt.ones(2, 4, 10, 8)
    >>> nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True).shape
    (2, 4, 10, 8)
    """
    check_probability(_NAME, dropout_p)
    operands, _ = of_one_dtype(_NAME, query=query, key=key, value=value)
    q, k, v = [x._spec.shape for x in operands]
    if min(len(q), len(k), len(v)) < 2 or q[-1] != k[-1] or k[-2] != v[-2]:
        raise ShapeError(
            f"{_NAME}: the query {q}, key {k} and value {v} are not (..., L, E), (..., S, E) and "
            "(..., S, V)"
        )
    groups = _groups(q, k, v) if enable_gqa else 1
    scores = (*_batch(q, k, v, groups), q[-2], k[-2])
    if attn_mask is not None:
        operands.append(_additive(as_tensor(_NAME, attn_mask), scores, operands[0]))
    if groups > 1:
        operands = [_grouped(x, q[-3], groups) for x in operands]
    if dropout_p:
        operands.append(reserve(math.prod(scores)))
    scale = max(q[-1], 1) ** -0.5 if scale is None else float(scale)
    op = Attention(scale, bool(is_causal), attn_mask is not None, float(dropout_p))
    out = apply_many(op, *operands)[0]
    return out.flatten(-4, -3) if groups > 1 else out


def _groups(q: Shape, k: Shape, v: Shape) -> int:
    """How many of the query's heads share each of the key's."""
    if min(len(q), len(k), len(v)) < 3 or k[-3] != v[-3] or not k[-3] or q[-3] % k[-3]:
        raise ShapeError(
            f"{_NAME}: with enable_gqa, the heads of the query {q} must be a multiple of those of "
            f"the key {k} and value {v}"
        )
    return q[-3] // k[-3]


def _batch(q: Shape, k: Shape, v: Shape, groups: int) -> Shape:
    if q[:-2] == k[:-2] == v[:-2]:
        return q[:-2]
    try:
        return broadcast([q[:-2], *[x[:-2] if groups == 1 else (*x[:-3], 1) for x in (k, v)]])
    except ShapeError:
        raise ShapeError(
            f"{_NAME}: the batch axes of the query {q}, key {k} and value {v} do not broadcast; "
            "for fewer heads of keys, pass enable_gqa=True"
        ) from None


def _additive(mask: Tensor, scores: Shape, query: Tensor) -> Tensor:
    if not broadcasts_to(mask.shape, scores):
        raise ShapeError(
            f"{_NAME}: a mask of shape {mask.shape} does not broadcast to the scores, {scores}"
        )
    if mask.dtype is dtypes.bool_:
        return mt.where(mask, mt.zeros((), dtype=query.dtype), -math.inf)
    if mask.dtype not in dtypes.REAL:
        raise DTypeError(
            f"{_NAME}: the mask must be bool or float, not {mask.dtype}; try mask != 0"
        )
    return mask if mask.dtype is query.dtype else cast(mask, dtypes.compute_dtype(query.dtype))


def _grouped(x: Tensor, heads: int, groups: int) -> Tensor:
    """A view with an axis for the heads within a group, along which the keys broadcast."""
    if x.ndim < 3:
        return x
    within = groups if x.shape[-3] == heads else 1
    return x.reshape(*x.shape[:-3], x.shape[-3] // within, within, *x.shape[-2:])

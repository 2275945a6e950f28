"""Attention with several heads."""

from __future__ import annotations

import functools
import math

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn import functional, init
from minitensor.nn.functional.noise import check_probability
from minitensor.nn.layer import blank
from minitensor.nn.linear import Linear
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter
from minitensor.ops.families import cast, widened


class MultiheadAttention(Module):
    """Projects queries, keys and values, attends in several heads, and projects the joined result.

    The query is (L, N, E) and the key and value (S, N, ...); with `batch_first` N comes first, and
    it may be left out. A bool mask is true where attention is **not** allowed, which is the reverse
    of `scaled_dot_product_attention`'s; a float one is added to the scores. With
    `need_weights=False` the L × S weights are never held in memory.

    >>> x = mt.ones(5, 2, 8)
    >>> output, weights = nn.MultiheadAttention(8, num_heads=2)(x, x, x, need_weights=False)
    >>> output.shape, weights
    ((5, 2, 8), None)
    """

    embed_dim: int
    num_heads: int
    head_dim: int
    dropout: float
    add_zero_attn: bool
    kdim: int
    vdim: int
    batch_first: bool
    in_proj_weight: Parameter | None  # or, if kdim or vdim differs from embed_dim, the next three
    q_proj_weight: Parameter | None
    k_proj_weight: Parameter | None
    v_proj_weight: Parameter | None
    in_proj_bias: Parameter | None
    bias_k: Parameter | None
    bias_v: Parameter | None
    out_proj: Linear

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        if embed_dim < 1 or num_heads < 1 or embed_dim % num_heads:
            raise ValueError(
                f"MultiheadAttention: embed_dim {embed_dim} does not divide into {num_heads} heads"
            )
        check_probability("MultiheadAttention", dropout)
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim

        def made(wanted: bool, *shape: int) -> Parameter | None:
            return blank(shape, device, dtype) if wanted else None

        joint = self.kdim == self.vdim == embed_dim
        self.in_proj_weight = made(joint, 3 * embed_dim, embed_dim)
        self.q_proj_weight = made(not joint, embed_dim, embed_dim)
        self.k_proj_weight = made(not joint, embed_dim, self.kdim)
        self.v_proj_weight = made(not joint, embed_dim, self.vdim)
        self.in_proj_bias = made(bias, 3 * embed_dim)
        self.bias_k = made(add_bias_kv, 1, 1, embed_dim)
        self.bias_v = made(add_bias_kv, 1, 1, embed_dim)
        self.out_proj = Linear(embed_dim, embed_dim, bias, device, dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for weight in _present(self.in_proj_weight, *self._separate_weights()):
            init.xavier_uniform_(weight)
        for bias in _present(self.in_proj_bias, self.out_proj.bias):
            init.zeros_(bias)
        for extra in _present(self.bias_k, self.bias_v):
            init.xavier_normal_(extra)

    def extra_repr(self) -> str:
        shown = "embed_dim", "num_heads", "dropout", "batch_first"
        return ", ".join(f"{name}={getattr(self, name)}" for name in shown)

    def _separate_weights(self) -> list[Tensor]:
        return _present(self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output, and the weights, (N, L, S), or unaveraged (N, heads, L, S), or None.

        `key_padding_mask` is (N, S), and `attn_mask` (L, S) or (N * heads, L, S). `is_causal` lets
        query i see only the keys up to i; an `attn_mask` given with it may hide more.
        """
        self._check(query, key, value)
        batched = query.ndim == 3
        q, k, v = map(self._in_heads, self._projected(query, key, value))
        scores = (*q.shape[:-1], k.shape[-2])
        masks = _masks(scores, key_padding_mask, attn_mask, q)
        k, v = self._extended(k, self.bias_k), self._extended(v, self.bias_v)
        extra_keys = k.shape[-2] - scores[-1]
        if is_causal and (need_weights or extra_keys):  # otherwise the kernel skips what is hidden
            hidden = mt.full(scores[-2:], -math.inf, dtype=q.dtype, device=q.device)
            masks.append(mt.triu(hidden, k=1))
            is_causal = False
        mask = functools.reduce(mt.add, masks) if masks else None
        if mask is not None and extra_keys:
            mask = functional.pad(mask, (0, extra_keys))

        p, weights = self.dropout if self.training else 0.0, None
        if need_weights:
            weights = functional.dropout(_weights(q, k, mask), p)
            heads = weights @ v
            weights = mt.mean(weights, -3) if average_attn_weights else weights
        else:
            heads = functional.scaled_dot_product_attention(q, k, v, mask, p, is_causal)
        joined = mt.moveaxis(heads, -2, int(batched and self.batch_first)).flatten(-2)
        return self.out_proj(joined), weights

    def _check(self, query: Tensor, key: Tensor, value: Tensor) -> None:
        q, k, v = [as_tensor("MultiheadAttention", x).shape for x in (query, key, value)]
        batch = 0 if self.batch_first else 1
        if not (
            len(q) == len(k) == len(v) in (2, 3)
            and (q[-1], k[-1], v[-1]) == (self.embed_dim, self.kdim, self.vdim)
            and k[:-1] == v[:-1]
            and (len(q) == 2 or q[batch] == k[batch])
        ):
            queries, keys = ("N, L", "N, S") if self.batch_first else ("L, N", "S, N")
            raise ShapeError(
                f"MultiheadAttention: the query {q}, key {k} and value {v} are not "
                f"({queries}, {self.embed_dim}), ({keys}, {self.kdim}) and ({keys}, {self.vdim}), "
                f"as batch_first={self.batch_first} asks"
            )

    def _projected(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, ...]:
        joint, bias = self.in_proj_weight, self.in_proj_bias
        if joint is not None and query is key is value:  # one product for all three
            return mt.chunk(functional.linear(query, joint, bias), 3, -1)
        weights = self._separate_weights() if joint is None else mt.chunk(joint, 3)
        biases = [None] * 3 if bias is None else mt.chunk(bias, 3)
        return tuple(map(functional.linear, (query, key, value), weights, biases))

    def _in_heads(self, x: Tensor) -> Tensor:
        """A projection as (N, heads, length, head_dim), or so without N."""
        split = x.reshape(*x.shape[:-1], self.num_heads, self.head_dim)
        return mt.moveaxis(split, int(x.ndim == 3 and self.batch_first), -2)

    def _extended(self, x: Tensor, learnt: Tensor | None) -> Tensor:
        """Keys or values, followed by the learnt one and the zero one if there are such."""
        if learnt is not None:
            row = learnt.reshape(self.num_heads, 1, self.head_dim)
            x = mt.concat([x, row.broadcast_to((*x.shape[:-2], 1, self.head_dim))], -2)
        return functional.pad(x, (0, 0, 0, 1)) if self.add_zero_attn else x


def _present(*tensors: Tensor | None) -> list[Tensor]:
    return [x for x in tensors if x is not None]


def _masks(scores: Shape, padding: Tensor | None, mask: Tensor | None, q: Tensor) -> list[Tensor]:
    """The masks that are given, as terms to add to the scores."""
    batch, plane, terms = scores[:-3], scores[-2:], []
    if padding is not None:
        term = _additive("key_padding_mask", padding, [(*batch, plane[1])], q)
        terms.append(term.reshape(*batch, 1, 1, plane[1]))
    if mask is not None:
        term = _additive("attn_mask", mask, [plane, (math.prod(scores[:-2]), *plane)], q)
        terms.append(term if term.ndim == 2 else term.reshape(scores))
    return terms


def _additive(name: str, mask: Tensor, shapes: list[Shape], q: Tensor) -> Tensor:
    mask = as_tensor("MultiheadAttention", mask)
    if mask.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise ShapeError(f"MultiheadAttention: {name} must have shape {wanted}, not {mask.shape}")
    if mask.dtype is dtypes.bool_:
        return mt.where(mask, -math.inf, mt.zeros((), dtype=q.dtype, device=q.device))
    if mask.dtype not in dtypes.REAL:
        raise DTypeError(
            f"MultiheadAttention: {name} must be float, or bool and true where attention is not "
            f"allowed, but it is {mask.dtype}"
        )
    return cast(mask, q.dtype)


def _weights(q: Tensor, k: Tensor, mask: Tensor | None) -> Tensor:
    """The softmax of the scores, with zeros for a query that may see no key."""
    q, dtype = widened(q)
    scores = (q * q.shape[-1] ** -0.5) @ cast(k, q.dtype).mT
    if mask is None:
        return cast(mt.softmax(scores), dtype)
    blind = mt.all(mask == -math.inf, -1, keepdims=True)
    return cast(mt.where(blind, 0, mt.softmax(scores + mt.where(blind, 0, mask))), dtype)

# Made from the source by tools/make_stubs.py.
"""Attention with several heads."""

from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.linear import Linear
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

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
    in_proj_weight: Parameter | None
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
    ) -> None: ...
    def _reset_parameters(self) -> None: ...
    def extra_repr(self) -> str: ...
    def _separate_weights(self) -> list[Tensor]: ...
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

    def _check(self, query: Tensor, key: Tensor, value: Tensor) -> None: ...
    def _projected(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, ...]: ...
    def _in_heads(self, x: Tensor) -> Tensor:
        """A projection as (N, heads, length, head_dim), or so without N."""

    def _extended(self, x: Tensor, learnt: Tensor | None) -> Tensor:
        """Keys or values, followed by the learnt one and the zero one if there are such."""

def _present(*tensors: Tensor | None) -> list[Tensor]: ...
def _masks(scores: Shape, padding: Tensor | None, mask: Tensor | None, q: Tensor) -> list[Tensor]:
    """The masks that are given, as terms to add to the scores."""

def _additive(name: str, mask: Tensor, shapes: list[Shape], q: Tensor) -> Tensor: ...
def _weights(q: Tensor, k: Tensor, mask: Tensor | None) -> Tensor:
    """The softmax of the scores, with zeros for a query that may see no key."""

"""The Transformer: its encoder, its decoder, and their layers."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias, TypeVar

import minitensor as mt
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.nn import functional, init
from minitensor.nn.attention import MultiheadAttention
from minitensor.nn.containers import ModuleList
from minitensor.nn.dropout import Dropout
from minitensor.nn.linear import Linear
from minitensor.nn.module import Module
from minitensor.nn.normalization import LayerNorm

Activation: TypeAlias = Literal["relu", "gelu"] | Callable[[Tensor], Tensor]
_M = TypeVar("_M", bound=Module)


class _Block(Module):
    """Parts that each have a residual connection, a norm and a dropout. The last is a network."""

    self_attn: MultiheadAttention
    linear1: Linear
    dropout: Dropout
    linear2: Linear
    norm_first: bool
    norm1: LayerNorm
    norm2: LayerNorm
    dropout1: Dropout
    dropout2: Dropout
    activation: Callable[[Tensor], Tensor]

    _attentions: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        if not callable(activation) and activation not in ("relu", "gelu"):
            raise ValueError(
                f"{type(self).__name__}: activation must be 'relu', 'gelu' or a function, "
                f"not {activation!r}"
            )
        for name in self._attentions:
            attention = MultiheadAttention(
                d_model, nhead, dropout, bias, batch_first=batch_first, device=device, dtype=dtype
            )
            self.add_module(name, attention)
        self.linear1 = Linear(d_model, dim_feedforward, bias, device, dtype)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, bias, device, dtype)
        self.norm_first = norm_first
        parts = range(1, len(self._attentions) + 2)
        for k in parts:
            self.add_module(
                f"norm{k}", LayerNorm(d_model, layer_norm_eps, True, bias, device, dtype)
            )
        for k in parts:
            self.add_module(f"dropout{k}", Dropout(dropout))
        self.activation = activation if callable(activation) else getattr(functional, activation)

    def _attended(
        self,
        x: Tensor,
        attention: MultiheadAttention,
        norm: LayerNorm,
        dropout: Dropout,
        memory: Tensor | None,
        masks: tuple[Tensor | None, Tensor | None, bool],
    ) -> Tensor:
        query, (mask, padding, is_causal) = norm(x) if self.norm_first else x, masks
        keys = query if memory is None else memory
        x = x + dropout(attention(query, keys, keys, padding, False, mask, is_causal=is_causal)[0])
        return x if self.norm_first else norm(x)

    def _fed_forward(self, x: Tensor, norm: LayerNorm, dropout: Dropout) -> Tensor:
        hidden = self.activation(self.linear1(norm(x) if self.norm_first else x))
        x = x + dropout(self.linear2(self.dropout(hidden)))
        return x if self.norm_first else norm(x)


class TransformerEncoderLayer(_Block):
    """Self-attention and then a two-layer network, each with a residual connection and a norm.

    The norms follow the residual sums, or with `norm_first` come before each part. Shapes and
    masks are as for MultiheadAttention.

    >>> layer = nn.TransformerEncoderLayer(8, nhead=2, dim_feedforward=16, batch_first=True)
    >>> layer(mt.randn(2, 5, 8), is_causal=True).shape
    (2, 5, 8)
    """

    _attentions = ("self_attn",)

    def forward(
        self,
        src: Tensor,
        src_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = src_mask, src_key_padding_mask, is_causal
        x = self._attended(src, self.self_attn, self.norm1, self.dropout1, None, masks)
        return self._fed_forward(x, self.norm2, self.dropout2)


class TransformerDecoderLayer(_Block):
    """Self-attention, attention to the encoder's output, `memory`, and then a two-layer network.

    The options are those of TransformerEncoderLayer.

    >>> layer = nn.TransformerDecoderLayer(8, nhead=2, dim_feedforward=16)
    >>> layer(mt.randn(3, 2, 8), memory=mt.randn(5, 2, 8), tgt_is_causal=True).shape
    (3, 2, 8)
    """

    multihead_attn: MultiheadAttention
    norm3: LayerNorm
    dropout3: Dropout

    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        memory = as_tensor("TransformerDecoderLayer", memory)
        masks = tgt_mask, tgt_key_padding_mask, tgt_is_causal
        x = self._attended(tgt, self.self_attn, self.norm1, self.dropout1, None, masks)
        masks = memory_mask, memory_key_padding_mask, memory_is_causal
        x = self._attended(x, self.multihead_attn, self.norm2, self.dropout2, memory, masks)
        return self._fed_forward(x, self.norm3, self.dropout3)


def _copies(name: str, layer: _M, count: int) -> ModuleList[_M]:
    if count < 0:
        raise ValueError(f"{name}: num_layers must not be negative, got {count}")
    return ModuleList(copy.deepcopy(layer) for _ in range(count))


class TransformerEncoder(Module):
    """Copies of an encoder layer, which all start with its weights, and then an optional norm.

    The last two arguments choose among PyTorch's ways of running it, and change nothing here.

    >>> nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16), 2)(mt.randn(5, 2, 8)).shape
    (5, 2, 8)
    """

    layers: ModuleList[TransformerEncoderLayer]
    num_layers: int
    norm: Module | None

    def __init__(
        self,
        encoder_layer: TransformerEncoderLayer,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        self.layers = _copies("TransformerEncoder", encoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm

    def forward(
        self,
        src: Tensor,
        mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool | None = None,
    ) -> Tensor:
        for layer in self.layers:
            src = layer(src, mask, src_key_padding_mask, bool(is_causal))
        return src if self.norm is None else self.norm(src)


class TransformerDecoder(Module):
    """Copies of a decoder layer, which all start with its weights, and then an optional norm.

    >>> decoder = nn.TransformerDecoder(nn.TransformerDecoderLayer(8, 2, 16), num_layers=2)
    >>> decoder(mt.randn(3, 2, 8), memory=mt.randn(5, 2, 8)).shape
    (3, 2, 8)
    """

    layers: ModuleList[TransformerDecoderLayer]
    num_layers: int
    norm: Module | None

    def __init__(
        self, decoder_layer: TransformerDecoderLayer, num_layers: int, norm: Module | None = None
    ) -> None:
        self.layers = _copies("TransformerDecoder", decoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        masks = tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask
        for layer in self.layers:
            tgt = layer(tgt, memory, *masks, bool(tgt_is_causal), memory_is_causal)
        return tgt if self.norm is None else self.norm(tgt)


class Transformer(Module):
    """An encoder and a decoder, each ending in a LayerNorm. Every matrix starts Xavier-uniform.

    Nothing is hidden by default: to train a decoder, pass `tgt_is_causal=True` or a `tgt_mask`.

    >>> model = nn.Transformer(8, nhead=2, num_encoder_layers=1, num_decoder_layers=1)
    >>> model(mt.randn(5, 2, 8), mt.randn(3, 2, 8), tgt_is_causal=True).shape
    (3, 2, 8)
    """

    encoder: Module
    decoder: Module
    d_model: int
    nhead: int
    batch_first: bool

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        sizes = d_model, nhead, dim_feedforward, dropout, activation
        options = *sizes, layer_norm_eps, batch_first, norm_first, bias, device, dtype
        norm = functools.partial(LayerNorm, d_model, layer_norm_eps, True, bias, device, dtype)
        if custom_encoder is None:
            encoding = TransformerEncoderLayer(*options)
            custom_encoder = TransformerEncoder(encoding, num_encoder_layers, norm())
        if custom_decoder is None:
            decoding = TransformerDecoderLayer(*options)
            custom_decoder = TransformerDecoder(decoding, num_decoder_layers, norm())
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for _, parameter in self._from_each_module(Module._own_parameters):
            if parameter.ndim > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        # By keyword, which is how a custom encoder or decoder expects them.
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        output: Tensor = self.decoder(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )
        return output

    @staticmethod
    def generate_square_subsequent_mask(
        sz: int, device: DeviceLike | None = None, dtype: DTypeLike | None = None
    ) -> Tensor:
        """The float mask that hides each query's later keys.

        >>> nn.Transformer.generate_square_subsequent_mask(2).tolist()
        [[0.0, -inf], [0.0, 0.0]]
        """
        return mt.triu(mt.full((sz, sz), -math.inf, dtype=dtype, device=device), k=1)

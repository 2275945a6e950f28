# Made from the source by tools/make_stubs.py.
"""The Transformer: its encoder, its decoder, and their layers."""

from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias, TypeVar
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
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
        layer_norm_eps: float = 1e-05,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def _attended(
        self,
        x: Tensor,
        attention: MultiheadAttention,
        norm: LayerNorm,
        dropout: Dropout,
        memory: Tensor | None,
        masks: tuple[Tensor | None, Tensor | None, bool],
    ) -> Tensor: ...
    def _fed_forward(self, x: Tensor, norm: LayerNorm, dropout: Dropout) -> Tensor: ...

class TransformerEncoderLayer(_Block):
    """Self-attention and then a two-layer network, each with a residual connection and a norm.

    The norms follow the residual sums, or with `norm_first` come before each part. Shapes and
    masks are as for MultiheadAttention.

    >>> layer = nn.TransformerEncoderLayer(8, nhead=2, dim_feedforward=16, batch_first=True)
    >>> layer(mt.randn(2, 5, 8), is_causal=True).shape
    (2, 5, 8)
    """

    def forward(
        self,
        src: Tensor,
        src_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor: ...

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
    ) -> Tensor: ...

def _copies(name: str, layer: _M, count: int) -> ModuleList[_M]: ...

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
    ) -> None: ...
    def forward(
        self,
        src: Tensor,
        mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool | None = None,
    ) -> Tensor: ...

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
    ) -> None: ...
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
    ) -> Tensor: ...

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
        layer_norm_eps: float = 1e-05,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def _reset_parameters(self) -> None: ...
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
    ) -> Tensor: ...
    @staticmethod
    def generate_square_subsequent_mask(
        sz: int, device: DeviceLike | None = None, dtype: DTypeLike | None = None
    ) -> Tensor:
        """The float mask that hides each query's later keys.

        >>> nn.Transformer.generate_square_subsequent_mask(2).tolist()
        [[0.0, -inf], [0.0, 0.0]]
        """

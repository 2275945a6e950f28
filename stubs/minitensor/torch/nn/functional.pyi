# Made from the source by tools/make_stubs.py.
"""`torch.nn.functional`: the native functions, with PyTorch's arguments and second spellings."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

def old_reduction(options: dict[str, Any]) -> None:
    """Turn `size_average` and `reduce` into the `reduction` that they stand for."""

def alike(input: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Broadcast one side of a loss to the other. (N, 1) against (N,) is left to be refused."""

def _broadcasting(loss: Function) -> Function: ...
def _along_dim(f: Function) -> Function: ...
def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Drop whole channels, which are on axis 1 whatever the rank."""

def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in mode "nearest"."""

def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in mode "bilinear", with the corners aligned."""

def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    *,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> Any:
    """What a `MultiheadAttention` with these weights gives."""

def _with(name: str, **options: bool) -> Function: ...

__all__ = list(_names)

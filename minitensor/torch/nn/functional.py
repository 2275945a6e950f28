"""`torch.nn.functional`: the native functions, with PyTorch's arguments and second spellings."""

from __future__ import annotations

import functools
from typing import Any

import minitensor as mt
from minitensor import nn
from minitensor.core.tensor import Tensor
from minitensor.nn import functional as native
from minitensor.torch.door.signatures import adapted, public_names
from minitensor.torch.door.tables import Function, public, renamed

_OLD = "size_average reduce reduction"
# The functions and layers of the losses, and what PyTorch takes after their positional arguments.
LOSSES = {
    ("binary_cross_entropy", "BCELoss"): _OLD,
    ("binary_cross_entropy_with_logits", "BCEWithLogitsLoss"): f"{_OLD} pos_weight",
    ("cosine_embedding_loss", "CosineEmbeddingLoss"): _OLD,
    (
        "cross_entropy",
        "CrossEntropyLoss",
    ): "size_average ignore_index reduce reduction label_smoothing",
    ("hinge_embedding_loss", "HingeEmbeddingLoss"): _OLD,
    ("kl_div", "KLDivLoss"): f"{_OLD} log_target",
    ("l1_loss", "L1Loss"): _OLD,
    ("margin_ranking_loss", "MarginRankingLoss"): _OLD,
    ("mse_loss", "MSELoss"): _OLD,
    ("multi_margin_loss", "MultiMarginLoss"): _OLD,
    ("multilabel_margin_loss", "MultiLabelMarginLoss"): _OLD,
    ("multilabel_soft_margin_loss", "MultiLabelSoftMarginLoss"): _OLD,
    ("nll_loss", "NLLLoss"): "size_average ignore_index reduce reduction",
    ("poisson_nll_loss", "PoissonNLLLoss"): "size_average eps reduce reduction",
    ("smooth_l1_loss", "SmoothL1Loss"): f"{_OLD} beta",
    ("soft_margin_loss", "SoftMarginLoss"): _OLD,
    ("triplet_margin_loss", "TripletMarginLoss"): _OLD,
}


def old_reduction(options: dict[str, Any]) -> None:
    """Turn `size_average` and `reduce` into the `reduction` that they stand for."""
    average, reduce = options.pop("size_average", None), options.pop("reduce", None)
    if reduce is not None and not reduce:
        options["reduction"] = "none"
    elif average is not None or reduce is not None:
        options["reduction"] = "mean" if average is None or average else "sum"


def alike(input: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Broadcast one side of a loss to the other. (N, 1) against (N,) is left to be refused."""
    if isinstance(target, Tensor) and input._spec.shape != target._spec.shape:
        shape = mt.broadcast_shapes(input.shape, target.shape)
        if shape in (input.shape, target.shape):
            return mt.broadcast_to(input, shape), mt.broadcast_to(target, shape)
    return input, target


def _broadcasting(loss: Function) -> Function:
    @functools.wraps(loss)
    def call(input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Any:
        return loss(*alike(input, target), *args, **kwargs)

    return call


def _along_dim(f: Function) -> Function:
    def call(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Any:
        x = input if dtype is None else mt.astype(input, dtype, copy=False)
        if not x.ndim:
            return f(x[None], dim or 0)[0]
        return f(x, int(x.ndim not in (1, 3)) if dim is None else dim)

    return public(call, f.__name__)


softmax, log_softmax = _along_dim(native.softmax), _along_dim(native.log_softmax)
softmin = _along_dim(native.softmin)


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Drop whole channels, which are on axis 1 whatever the rank."""
    drop = {2: native.dropout, 3: native.dropout1d, 5: native.dropout3d}
    return drop.get(input.ndim, native.dropout2d)(input, p, training, inplace)


def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in mode "nearest"."""
    return native.interpolate(input, size, scale_factor, "nearest")


def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in mode "bilinear", with the corners aligned."""
    return native.interpolate(input, size, scale_factor, "bilinear", True)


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
    layer = object.__new__(nn.MultiheadAttention)
    vars(layer).update(
        embed_dim=embed_dim_to_check,
        num_heads=num_heads,
        head_dim=embed_dim_to_check // num_heads,
        kdim=key.shape[-1],
        vdim=value.shape[-1],
        dropout=dropout_p,
        training=training,
        add_zero_attn=add_zero_attn,
        batch_first=False,
        in_proj_weight=None if use_separate_proj_weight else in_proj_weight,
        q_proj_weight=q_proj_weight,
        k_proj_weight=k_proj_weight,
        v_proj_weight=v_proj_weight,
        in_proj_bias=in_proj_bias,
        bias_k=bias_k,
        bias_v=bias_v,
        out_proj=lambda x: native.linear(x, out_proj_weight, out_proj_bias),
    )
    options = key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal
    return layer.forward(query, key, value, *options)


def _with(name: str, **options: bool) -> Function:
    f = getattr(native, name)
    return lambda *args, **kwargs: f(*args, **kwargs | options)


_names = public_names(native)
for (_name, _), _later in LOSSES.items():
    _names[_name] = adapted(_names[_name], _later, convert=old_reduction)
for _name in ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss"):
    _names[_name] = _broadcasting(_names[_name])
for _name in ("glu", "normalize", "cosine_similarity", "pairwise_distance"):
    _names[_name] = public(adapted(_names[_name]), _name)
for _name in ("relu", "leaky_relu", "elu", "celu", "selu", "rrelu", "hardtanh", "threshold"):
    _names[f"{_name}_"] = _with(_name, inplace=True)
for _name in [name for name in _names if "max_pool" in name]:
    _names[f"{_name}_with_indices"] = _with(_name, return_indices=True)
_names |= {
    "Tensor": Tensor,
    "dropout2d": dropout2d,
    "gumbel_softmax": adapted(native.gumbel_softmax, "eps dim", ignored="eps"),
    "log_softmax": log_softmax,
    "multi_head_attention_forward": multi_head_attention_forward,
    "sigmoid": renamed(mt.sigmoid),
    "softmax": softmax,
    "softmin": softmin,
    "tanh": renamed(mt.tanh),
    "upsample": native.interpolate,
    "upsample_bilinear": upsample_bilinear,
    "upsample_nearest": upsample_nearest,
}
globals().update(_names)
__all__ = list(_names)

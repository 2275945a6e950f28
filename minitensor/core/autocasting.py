"""Autocast: which functions narrow their operands, which widen them, and the cast itself.

A function hands its name and each tensor to `as_tensor`, and an op has the name of its function,
so the tables below are all that a function needs to take part. They follow PyTorch's.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import minitensor as mt
from minitensor.core import dtypes, modes
from minitensor.core.device_array import address_of
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import DTypeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import LEAF, node_of, version_of
from minitensor.core.switches import Switch

if TYPE_CHECKING:
    from minitensor.core.tensor import Tensor


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


NARROWED: frozenset[str] = _names("""
    matmul linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d prelu
    scaled_dot_product_attention vecdot bilinear einsum
""")
_WIDENED_ANYWHERE = _names("""
    cross_entropy nll_loss binary_cross_entropy binary_cross_entropy_with_logits mse_loss l1_loss
    smooth_l1_loss huber_loss kl_div ctc_loss poisson_nll_loss cosine_embedding_loss
    hinge_embedding_loss margin_ranking_loss multi_margin_loss multilabel_margin_loss
    soft_margin_loss triplet_margin_loss prod cdist grid_sample
""")
WIDENED: dict[str, frozenset[str]] = {
    "cpu": _WIDENED_ANYWHERE
    | _names("""
        quantile nanquantile trace polar avg_pool3d max_pool3d adaptive_avg_pool3d
        adaptive_max_pool3d max_unpool2d max_unpool3d cholesky qr solve inv pinv lstsq eig eigh
        eigvals eigvalsh svd svdvals matrix_rank
    """),
    "cuda": _WIDENED_ANYWHERE
    | _names("""
        acos asin cosh sinh tan erfinv exp expm1 log log10 log1p log2 pow square reciprocal rsqrt
        softplus softmax log_softmax softmin logsumexp sum cumulative_sum cumulative_prod norm
        vector_norm matrix_norm normalize cosine_similarity layer_norm group_norm rms_norm
        interpolate
    """),
}
_ELIGIBLE = dtypes.HALF | {dtypes.float32}


class autocast(Switch):
    """Run products and convolutions in half precision, in a `with` block or as a decorator.

    Losses, and other functions that need the range, run in float32. Weights and their gradients
    keep their dtypes, and float64 is left alone. `enabled=False` switches an outer block off.

    >>> layer = nn.Linear(2, 3)
    >>> with mt.autocast("cpu"):
    ...     layer(mt.ones(2)).dtype
    minitensor.bfloat16
    """

    _variable = modes.autocasting
    _change: dict[str, DType | None]

    def __init__(
        self,
        device_type: DeviceLike,
        dtype: DTypeLike | None = dtypes.bfloat16,
        enabled: bool = True,
    ) -> None:
        dtype = as_dtype(dtype, dtypes.bfloat16)
        if enabled and dtype not in _ELIGIBLE:
            raise DTypeError(f"autocast: cannot narrow to {dtype}; use mt.bfloat16 or mt.float16")
        self._change = {Device(str(device_type)).type: dtype if enabled else None}

    @property
    def _value(self) -> modes.Casting | None:
        narrow = (modes.casting() or modes.Narrow())._replace(**self._change)
        return modes.Casting(narrow, self._variable.get()[0]) if any(narrow) else None


def for_function(name: str, x: Tensor, *, narrows: bool = True) -> Tensor:
    """An operand, in the dtype that autocast wants for the function of some name."""
    state: modes.Casting | None = modes.autocasting.get()[0]
    if state is None or x.dtype not in _ELIGIBLE:
        return x
    place = x.device.type
    dtype = getattr(state.narrow, place)
    if dtype is None or not (name in WIDENED[place] or (narrows and name in NARROWED)):
        return x
    dtype = dtype if name in NARROWED else dtypes.float32
    if dtype is x.dtype:
        return x
    base = x if x._base is None else x._base
    node = node_of(base)
    # A weight is a leaf that requires grad or a frozen parameter, or a view of either.
    if not (isinstance(base, mt.nn.Parameter) if node is None else node.op is LEAF):
        return _cast(name, x, dtype)
    version = version_of(x)
    casts = state.weights.setdefault(version, {})
    key = address_of(x._data), x._spec, dtype, node if is_grad_enabled() else None
    if key not in casts or casts[key][0] != version.count:
        casts[key] = version.count, _cast(name, x, dtype)
    kept: Tensor = casts[key][1]
    return kept


def _cast(name: str, x: Tensor, dtype: DType) -> Tensor:
    reason = "stays in" if dtype is dtypes.float32 else "runs in"
    with modes.remark(f"autocast: {x.dtype} cast to {dtype}, because {name} {reason} {dtype}"):
        return x.astype(dtype)

"""Which functions autocast narrows and which it widens, against PyTorch's results."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import minitensor as mt
from minitensor.core import autocasting

# Calls on two (4, 4) matrices: x in either precision, and y in float32.
ON_BOTH = """
    x @ y | lib.einsum("ij,jk", x, y) | lib.linalg.vecdot(x, y) | lib.kron(x, x) | x + y | x * 2
    F.cross_entropy(x, labels) | F.cross_entropy(x, y) | F.nll_loss(x, labels) | F.mse_loss(x, x)
    F.l1_loss(x, x) | F.smooth_l1_loss(x, x) | F.huber_loss(x, x) | F.kl_div(x, x, reduction="sum")
    F.binary_cross_entropy_with_logits(x, x) | F.poisson_nll_loss(x, x) | F.soft_margin_loss(x, x)
    F.cosine_embedding_loss(x, x, labels) | F.hinge_embedding_loss(x, 2 * y - 1)
    F.margin_ranking_loss(x, x, 2 * y - 1) | F.multi_margin_loss(x, labels)
    F.triplet_margin_loss(x, x, x)
    lib.prod(x) | lib.sum(x) | lib.mean(x) | lib.var(x) | lib.logsumexp(x, 0) | lib.cdist(x, x)
    lib.acos(x) | lib.asin(x) | lib.cosh(x) | lib.sinh(x) | lib.tan(x) | lib.erfinv(x) | lib.exp(x)
    lib.expm1(x) | lib.log(x) | lib.log10(x) | lib.log1p(x) | lib.log2(x) | x**2 | x**x | x**0.5
    lib.square(x) | lib.reciprocal(x) | lib.rsqrt(x) | lib.sqrt(x) | lib.tanh(x) | lib.sigmoid(x)
    F.relu(x) | F.gelu(x) | F.silu(x) | F.softplus(x) | F.softmax(x, -1) | F.log_softmax(x, -1)
    F.softmin(x, -1) | F.normalize(x) | F.cosine_similarity(x, x) | F.dropout(x) | F.mish(x)
    F.rms_norm(x, (4,)) | F.embedding(labels, x) | lib.linalg.vector_norm(x)
"""
# PyTorch refuses these on a GPU, or cannot describe them without one.
ON_THE_CPU = """
    x[0] @ y | x[0] @ y[0] | F.linear(x, y, y[0]) | F.prelu(x, y[0])
    F.conv1d(x[None], y[..., None]) | F.conv_transpose1d(x[None], y[..., None])
    F.conv2d(x[None], y[None, None]) | F.conv_transpose2d(x[None], y[None, None])
    F.conv3d(x[None, None], y[None, None, None]) | F.scaled_dot_product_attention(x, y, y)
    F.conv_transpose3d(x[None, None], y[None, None, None]) | F.layer_norm(x, (4,), y[0], y[0])
    F.group_norm(x[None], 2, y[0], y[0]) | F.batch_norm(x, None, None, y[0], y[0], True)
    F.max_pool2d(x[None], 2) | F.avg_pool2d(x[None], 2) | F.max_pool3d(x[None, None], 1)
    F.avg_pool3d(x[None, None], 1) | F.interpolate(x[None, None], 8, mode="bilinear")
    F.grid_sample(x[None, None], y.reshape(1, 2, 4, 2), align_corners=True) | lib.quantile(x, 0.5)
    lib.linalg.inv(x) | lib.linalg.cholesky(x) | lib.linalg.solve(x, y) | lib.linalg.svdvals(x)
    lib.linalg.eigh(x)[0] | lib.linalg.qr(x)[0]
"""


def dtype_of(lib, call, dtype, device="cpu"):
    x, y = (lib.eye(4, dtype=getattr(lib, name), device=device) for name in (dtype, "float32"))
    names = {"lib": lib, "F": lib.nn.functional, "x": x, "y": y}
    labels = lib.ones(4, dtype=lib.int64, device=device)
    return str(eval(call, names | {"labels": labels}).dtype).removeprefix("torch.")


def pytorchs(call, dtype, device):
    """Its tensors are only described, so no GPU is needed."""
    torch.set_autocast_dtype(device, torch.bfloat16)
    torch.set_autocast_enabled(device, True)
    try:
        with FakeTensorMode():
            return dtype_of(torch, call, dtype, device)
    finally:
        torch.set_autocast_enabled(device, False)


@pytest.mark.parametrize(
    ("device", "calls"), [("cpu", ON_BOTH + ON_THE_CPU), ("cuda", ON_BOTH)], ids=["cpu", "cuda"]
)
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_results_have_pytorchs_dtypes(device, calls, dtype, monkeypatch):
    monkeypatch.setitem(autocasting.WIDENED, "cpu", autocasting.WIDENED[device])
    calls = [x.strip() for x in calls.replace("\n", "|").split("|") if x.strip()]
    with mt.autocast("cpu"):
        ours = {call: dtype_of(mt, call, dtype) for call in calls}
    assert ours == {call: pytorchs(call, dtype, device) for call in calls}

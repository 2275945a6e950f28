"""The transforms and autocast on a GPU, against the CPU."""

import numpy as np

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F


def test_transforms_follow_the_cpus():
    def run(device):
        mt.manual_seed(0)
        w, x = mt.randn(2, 3, device=device), mt.randn(2, 3, device=device)
        labels, scales = mt.tensor([1, 0], device=device), mt.tensor([2.0, 3.0])  # 0-d on the host

        def loss(w, v, label, scale):
            out = mt.zeros(2, device=device)
            out[label] = scale
            noisy = mt.autograd.checkpoint(lambda v: F.dropout(w @ v), v)
            return F.cross_entropy(noisy * scale + out, label)

        axes, given = (None, 0, 0, 0), (x, labels, scales)
        return (
            mt.vmap(mt.grad(loss), axes)(w, *given),
            mt.grad(lambda w: mt.vmap(loss, axes)(w, *given).sum())(w),
            mt.jvp(lambda w: mt.vmap(loss, axes)(w, *given), (w,), (x,))[1],
        )

    for actual, expected in zip(run("cuda"), run("cpu"), strict=True):
        assert actual.device == "cuda"
        np.testing.assert_allclose(actual.tolist(), expected.tolist(), 1e-5, 1e-6)


def test_autocast_narrows_and_widens_on_its_own_device():
    layer, x = nn.Linear(3, 2).cuda(), mt.randn(2, 3, device="cuda")

    @mt.autocast("cuda", mt.float16)
    def forward(x):
        h = layer(x)
        return h, h.relu(), h.exp(), h.softmax(), x.cpu() @ x.cpu().T

    compiled = mt.compile(mt.no_grad()(forward), strict=True)
    for results in (forward(x), compiled(x), compiled(x)):
        assert [y.dtype for y in results] == [mt.float16] * 2 + [mt.float32] * 3
        np.testing.assert_allclose(results[2].tolist(), layer(x).exp().tolist(), 1e-2)
    forward(x)[2].sum().backward()
    assert layer.weight.grad.dtype is mt.float32

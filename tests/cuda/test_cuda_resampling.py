"""Resizing and warping on CUDA, against the CPU."""

import numpy as np
import pytest
from support import assert_close

import minitensor as mt
from minitensor.nn import functional as F


@pytest.mark.parametrize(
    "function",
    [
        lambda x, grid: F.interpolate(x, (7, 3)),
        lambda x, grid: F.interpolate(x, (7, 3), mode="bicubic"),
        lambda x, grid: F.interpolate(x, (2, 3), mode="bilinear", antialias=True),
        lambda x, grid: F.grid_sample(x, grid),
    ],
)
def test_values_and_gradients(function):
    rng = np.random.default_rng(0)
    arrays = [rng.uniform(-1.2, 1.2, shape).astype("f") for shape in [(2, 3, 4, 5), (2, 3, 2, 2)]]

    def results(device):
        inputs = [mt.tensor(x, device=device, requires_grad=True) for x in arrays]
        out = function(*inputs)
        return out.detach(), *mt.autograd.grad((out * out).sum(), inputs, materialize_grads=True)

    for got, expected in zip(results("cuda"), results("cpu"), strict=True):
        assert_close(got, expected.numpy(), ulps=16, scale=4)

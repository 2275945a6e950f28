"""Convolutions in half precision are summed in float32 and rounded once."""

import numpy as np
import pytest
from support import assert_close, numpy_dtype
from test_half_products import dtype  # noqa: F401

import minitensor as mt
from minitensor.nn import functional as F

pytestmark = pytest.mark.slow

# The input, the weight, and the options.
CASES = {
    "odd inputs": ((3, 7, 10, 38), (21, 7, 3, 3), {"padding": 1}),
    "odd rows": ((2, 70, 9, 13), (37, 70, 3, 3), {"padding": 1}),
    "strides": ((2, 6, 17, 24), (10, 3, 2, 5), {"stride": (3, 2), "padding": 2, "groups": 2}),
    "dilation": ((2, 67, 1, 604), (9, 67, 1, 3), {"dilation": 2}),
    "one tap": ((5, 19, 4, 4), (40, 19, 1, 1), {}),
    "depthwise": ((2, 19, 8, 8), (19, 1, 3, 3), {"groups": 19}),
}


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name, dtype):  # noqa: F811
    *shapes, options = CASES[name]
    rng, results = np.random.default_rng(0), []
    drawn = [rng.normal(size=shape).astype(numpy_dtype(dtype)) for shape in (*shapes, shapes[1][0])]
    for precision in (dtype, "float64"):
        operands = [mt.tensor(x, dtype=precision, requires_grad=True) for x in drawn]
        report = mt.explain(lambda operands=operands: F.conv2d(*operands, **options))
        assert [step.transforms for step in report.steps] == [()]
        seed = np.random.default_rng(1).integers(-8, 8, report.result.shape) / 8
        grads = mt.autograd.grad(report.result, operands, mt.tensor(seed, dtype=precision))
        results.append([report.result.detach(), *grads])
    for got, exact in zip(*results, strict=True):
        assert_close(got, exact.numpy(), dtype, 1.01, 0.1)

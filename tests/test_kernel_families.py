"""Each family of CPU kernels once, in float32, against NumPy in double precision.

This is what other platforms and the run with bounds checks must get right. The sizes are odd, and
large enough to be compiled and to be shared among threads.
"""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import minitensor as mt
from minitensor.nn import functional as F


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def standard(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def windows(x, size, stride):
    return sliding_window_view(x, (size, size), (2, 3))[:, :, ::stride, ::stride]


ROWS, IMAGES = (190, 181), (3, 5, 37, 41)
IDS = np.arange(190) * 7 % 181
FAMILIES = {
    "elementwise": (
        [ROWS, ROWS[::-1]],
        lambda x, y: mt.tanh(x) * y.T,
        lambda x, y: np.tanh(x) * y.T,
    ),
    "reduction": ([ROWS], lambda x: x.sum(0) + x.sum(), lambda x: x.sum(0) + x.sum()),
    "scan": ([ROWS], lambda x: mt.cumulative_sum(x, axis=1), lambda x: x.cumsum(1)),
    "gather": ([ROWS], lambda x: mt.take(x, mt.tensor(IDS), axis=1), lambda x: x[:, IDS]),
    "embedding": ([ROWS], lambda x: F.embedding(mt.tensor(IDS), x), lambda x: x[IDS]),
    "matmul": ([ROWS, (67, 181), (67,)], F.linear, lambda x, w, b: x @ w.T + b),
    "vector product": ([ROWS, (181,)], mt.matmul, np.matmul),
    "softmax": ([ROWS], mt.softmax, softmax),
    "log softmax": ([ROWS], mt.log_softmax, lambda x: np.log(softmax(x))),
    "cross entropy": (
        [ROWS],
        lambda x: F.cross_entropy(x, mt.tensor(IDS), reduction="none"),
        lambda x: -np.log(softmax(x)[np.arange(len(IDS)), IDS]),
    ),
    "layer norm": (
        [ROWS, (181,), (181,)],
        lambda x, w, b: F.layer_norm(x, 181, w, b),
        lambda x, w, b: standard(x, 1) * w + b,
    ),
    "batch norm": (
        [IMAGES],
        lambda x: F.batch_norm(x, None, None, training=True),
        lambda x: standard(x, (0, 2, 3)),
    ),
    "convolution": (
        [IMAGES, (19, 5, 3, 3)],
        F.conv2d,
        lambda x, w: np.einsum("nchwab,ocab->nohw", windows(x, 3, 1), w),
    ),
    "pointwise convolution": (
        [IMAGES, (19, 5, 1, 1)],
        F.conv2d,
        lambda x, w: np.einsum("nchw,oc->nohw", x, w[..., 0, 0]),
    ),
    "winograd": (
        [(2, 21, 13, 17), (45, 21, 3, 3)],
        F.conv2d,
        lambda x, w: np.einsum("nchwab,ocab->nohw", windows(x, 3, 1), w, optimize=True),
    ),
    "max pool": ([IMAGES], lambda x: F.max_pool2d(x, 3, 2), lambda x: windows(x, 3, 2).max((4, 5))),
    "average pool": (
        [IMAGES],
        lambda x: F.avg_pool2d(x, 3, 2),
        lambda x: windows(x, 3, 2).mean((4, 5)),
    ),
    "attention": (
        [(2, 70, 9), (2, 101, 9), (2, 101, 37)],
        F.scaled_dot_product_attention,
        lambda q, k, v: softmax(q @ k.mT / 3) @ v,
    ),
}


@pytest.fixture(autouse=True)
def _two_threads(threads):
    threads(2)


@pytest.mark.parametrize("name", FAMILIES)
def test_values_and_gradients(name):
    shapes, function, definition = FAMILIES[name]
    rng = np.random.default_rng(0)
    operands = [mt.tensor(rng.standard_normal(x, np.float32), requires_grad=True) for x in shapes]
    arrays = [x.detach().numpy().astype(np.float64) for x in operands]
    report, expected = mt.explain(function, *operands), definition(*arrays)
    assert "numba" in {step.backend for step in report.steps}
    np.testing.assert_allclose(report.result.detach().numpy(), expected, rtol=1e-4, atol=1e-4)

    seed = rng.standard_normal(expected.shape, np.float32)
    for i, grad in enumerate(mt.autograd.grad(report.result, operands, mt.tensor(seed))):
        step = 1e-8 * rng.standard_normal(shapes[i])
        ahead, behind = (
            definition(*arrays[:i], arrays[i] + x, *arrays[i + 1 :]) for x in (step, -step)
        )
        terms = grad.numpy() * step
        change = ((ahead - behind) * seed).sum() / 2
        assert terms.sum() == pytest.approx(change, abs=1e-4 * np.linalg.norm(terms))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_rounds_as_numpy_does(dtype):
    values = np.random.default_rng(0).standard_normal(5001, np.float32)
    narrow = mt.tensor(values).astype(dtype)
    expected = values.astype(narrow.numpy().dtype).astype(np.float32)
    np.testing.assert_array_equal(narrow.astype("float32").numpy(), expected)


def test_an_update_that_needs_the_norms():
    values, grad = np.random.default_rng(0).standard_normal((2, *ROWS), np.float32)
    weight = mt.tensor(values, requires_grad=True)
    weight.grad = mt.tensor(grad)
    mt.optim.Lamb([weight], lr=0.1, eps=1e-6, weight_decay=0.01).step()
    direction = grad / (np.abs(grad) + 1e-6) + 0.01 * values  # on the first step
    expected = values - 0.1 * direction * np.linalg.norm(values) / np.linalg.norm(direction)
    np.testing.assert_allclose(weight.detach().numpy(), expected, atol=1e-5)


def test_a_fault_in_a_kernel_reaches_python():
    with pytest.raises(IndexError, match="181"):
        F.embedding(mt.tensor([0] * 5000 + [181]), mt.ones(181, 8))

"""The kernels whose teams read packs: rows that are aligned or not, short or cut into segments."""

import contextlib
import math

import numpy as np
import pytest
from support import assert_close, placed, sample

import minitensor as mt
from minitensor.nn import functional as F


def drawn(shape, dtype="float32", low=-3, high=3):
    return sample(np.random.default_rng(0), shape, dtype, low, high)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((9001,), 0),
        ((5, 1027), 1),
        ((70, 3), 1),
        ((300, 40), 0),
        ((9000, 3), 0),
        ((4, 3, 49), (0, 2)),
        ((3, 0), 1),
    ],
)
@pytest.mark.parametrize("start", [0, 1])
def test_each_element_is_counted_once(shape, axis, start):
    x = drawn(start + math.prod(shape))
    there, x = placed(x, "cuda")[start:].reshape(shape), x[start:].reshape(shape)
    assert_close(there.sum(axis), x.sum(axis, float), "float32", ulps=1)
    if x.size and isinstance(axis, int):
        assert mt.round(there).argmax(axis).tolist() == np.round(x).argmax(axis).tolist()


def log_softmax(x):
    shifted = x.astype(float) - x.astype(float).max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def test_a_slowly_rising_row_does_not_gather_rounding():
    x = np.linspace(0, 1, 300_000, dtype="float32")
    assert_close(mt.log_softmax(placed(x, "cuda")), log_softmax(x), "float32", ulps=2)


def peak_of(function):
    before = mt.cuda.memory_allocated()
    mt.cuda.reset_peak_memory_stats()
    return function(), mt.cuda.max_memory_allocated() - before


@pytest.mark.parametrize(
    ("dtype", "autocasts", "reduction"),
    [("bfloat16", True, "mean"), ("bfloat16", False, "none"), ("float16", True, "mean")],
)
def test_cross_entropy_makes_no_wide_copy_of_the_logits(dtype, autocasts, reduction):
    x, labels = drawn((5, 3001), dtype), np.array([0, 3000, -100, 17, 1500])
    logits, targets = placed(x, "cuda").requires_grad_(), placed(labels, "cuda")

    def both():
        with mt.autocast("cuda", dtype) if autocasts else contextlib.nullcontext():
            loss = F.cross_entropy(logits, targets, reduction=reduction)
        return loss, *mt.autograd.grad(loss, logits, mt.ones_like(loss))

    (loss, grad), peak = peak_of(both)
    assert peak < 1.5 * x.nbytes
    counts, chosen = labels[:, None] >= 0, labels[:, None] == np.arange(3001)
    losses, share = -(log_softmax(x) * chosen).sum(1), 1 / 4 if reduction == "mean" else 1
    expected = losses.sum() / 4 if reduction == "mean" else losses
    assert_close(loss, expected, "float32" if autocasts else dtype)
    slopes = (np.exp(log_softmax(x)) - chosen) * counts * share
    assert_close(grad, slopes, dtype, ulps=1, scale=1e-4)


def test_half_logits_with_weights_to_second_order():
    x, found = drawn((3, 5), "bfloat16"), []
    for logits in (placed(x, "cuda"), mt.tensor(x, dtype="float64")):
        weight, labels = mt.arange(1.0, 6.0), mt.tensor([4, 0, 2], device=logits.device)
        loss = F.cross_entropy(logits.requires_grad_(), labels, weight)
        (grad,) = mt.autograd.grad(loss, logits, create_graph=True)
        found.append([loss, grad, *mt.autograd.grad(grad[0, 0], logits)])
    for ours, expected in zip(*found, strict=True):
        assert_close(ours.detach(), expected.detach().numpy(), "bfloat16", ulps=2, scale=0.01)


@pytest.mark.parametrize("second_order", [False, True])
@pytest.mark.parametrize(
    ("norm", "shape", "weights"),
    [
        (lambda x, *rest: F.batch_norm(x, None, None, *rest, True), (3, 5, 49), "float32"),
        (lambda x, *rest: F.layer_norm(x, 40, *rest), (6, 40), "bfloat16"),
    ],
    ids=["batch", "layer"],
)
def test_a_norm_reads_half_precision_as_it_lies(norm, shape, weights, second_order):
    arrays = drawn(shape, "bfloat16"), *drawn((2, shape[1]), weights)
    grad = sample(np.random.default_rng(1), shape, "bfloat16")

    def both(*tensors):
        out = norm(*[x.requires_grad_() for x in tensors[:3]])
        return out, *mt.autograd.grad(out, tensors[:3], tensors[3], create_graph=second_order)

    report = mt.explain(both, *[mt.tensor(x, device="cuda") for x in (*arrays, grad)])
    expected = both(*[mt.tensor(x, dtype="float64") for x in (*arrays, grad)])
    dtypes = ["bfloat16", "bfloat16", weights, weights]
    for ours, wanted, dtype in zip(report.result, expected, dtypes, strict=True):
        wanted, ulps = wanted.detach().numpy(), 1 if dtype == "bfloat16" else 16
        assert_close(ours.detach(), wanted, dtype, ulps, 1e-3 if ulps == 1 else abs(wanted).max())
    wide = str(mt.empty(shape)._spec.on(report.result[0].device))
    assert second_order or not any(wide in step.operands + step.results for step in report.steps)


@pytest.mark.parametrize("shape", [(2, 7, 7), (1, 3, 700), (2, 90, 2)])
def test_a_team_takes_a_large_window(shape):
    x = np.round(drawn(shape))
    there = placed(x, "cuda")
    assert_close(F.adaptive_avg_pool2d(there, 1), x.mean((1, 2), float, keepdims=True), "float32")
    _, places = F.adaptive_max_pool2d(there, 1, return_indices=True)
    assert places.reshape(-1).tolist() == x.reshape(len(x), -1).argmax(1).tolist()
    there[0, 1], there[0, 0, 0] = math.nan, math.nan
    _, places = F.adaptive_max_pool2d(there, 1, return_indices=True)
    assert places[0].item() == 2 * shape[2] - 1

"""The kernels of softmax and cross-entropy, on short rows and long ones, against SciPy."""

import numpy as np
import pytest
from scipy import special

import minitensor as mt
from minitensor.nn import functional as F

LENGTHS = [1, 2, 10, 31, 32, 300, 2100]


def logits(n):
    """Enough rows to be compiled, and to leave a block part full."""
    rng = np.random.default_rng(n)
    return (5 * rng.normal(size=(1100 // n + 5, n))).astype(np.float32)


@pytest.mark.parametrize("n", LENGTHS)
def test_softmax_and_its_log(n):
    x = logits(n)
    x[0] += 1e4
    x[1, 0], x[2, -1], x[3, 0], x[4] = -np.inf, np.nan, np.inf, -np.inf
    wide = x.astype(np.float64)
    with np.errstate(invalid="ignore"):
        shifted = wide - wide.max(1, keepdims=True)
    expected = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    np.testing.assert_allclose(mt.log_softmax(mt.tensor(x)).numpy(), expected, 3e-7, 3e-7)
    np.testing.assert_allclose(mt.softmax(mt.tensor(x)).numpy(), np.exp(expected), 4e-6)


@pytest.mark.parametrize("n", LENGTHS)
def test_cross_entropy_leaves_ignored_rows_out(n):
    x, rng = logits(n), np.random.default_rng(0)
    labels, seed = rng.integers(0, n, len(x)), rng.normal(size=(len(x), 1)).astype(np.float32)
    log_p, chosen = special.log_softmax(x.astype(np.float64), 1), np.eye(n)[labels]
    ignored = (np.arange(len(x)) < len(x) // 2) | (np.arange(len(x)) == len(x) - 2)
    x[ignored], labels[ignored], log_p[ignored], chosen[ignored] = np.nan, -100, 0, 1
    leaf = mt.tensor(x, requires_grad=True)
    losses = F.cross_entropy(leaf, mt.tensor(labels), reduction="none")
    losses.backward(mt.tensor(seed[:, 0]))
    np.testing.assert_allclose(losses.numpy(), -(log_p * chosen).sum(1), 3e-7, 3e-7)
    np.testing.assert_allclose(leaf.grad.numpy(), (np.exp(log_p) - chosen) * seed, atol=1e-6)

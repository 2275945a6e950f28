"""The gradient of a tensor that is used in slices, against NumPy's sum of them."""

import numpy as np
import pytest
from numpy import s_

import minitensor as mt

COVERING = [
    [s_[:, :1], s_[:, 3:], s_[:, 1:3]],
    [s_[1], s_[-1], s_[0]],
    [s_[..., 0], s_[..., 1:]],
]
OTHERS = [
    [s_[0], s_[0], s_[2]],  # these five have as many elements as the whole
    [s_[:, :2], s_[:, 1:3]],
    [s_[:, ::2], s_[:, 1::2]],
    [s_[:, 1::-1], s_[:, 2:]],
    [s_[None, 0], s_[1:]],
    [s_[:1], s_[2:1], s_[1:]],
    [s_[0], s_[1]],
    [s_[:2], s_[2], s_[:, 1], s_[1, 1]],
]


@pytest.mark.parametrize("keys", COVERING + OTHERS)
def test_the_slices_gradients_are_added_up(keys):
    x, expected = mt.randn(3, 4, dtype="float64", requires_grad=True), np.zeros((3, 4))
    seeds = [mt.randn_like(x[key]) for key in keys]
    for key, seed in zip(keys, seeds, strict=True):
        expected[key] += seed.numpy()
    report = mt.explain(mt.autograd.grad, [x[key] for key in keys], x, seeds)
    np.testing.assert_allclose(report.result[0].numpy(), expected, atol=1e-15)
    assert any(step.op == "concat" for step in report.steps) == (keys in COVERING)
    assert mt.autograd.gradgradcheck(lambda x: sum(x[key].sin().sum() for key in keys), x)


@pytest.mark.parametrize("keys", [COVERING[0], OTHERS[1]])
def test_slices_of_a_weight_that_a_vmaps_samples_share(keys):
    def loss(w, factor):
        return sum((w[key] * factor).sum() for key in keys)

    w, factors, uses = mt.ones(3, 4), mt.tensor([1.0, 2.0]), np.zeros((3, 4))
    for key in keys:
        uses[key] += 1
    assert mt.vmap(mt.grad(loss), (None, 0))(w, factors).tolist() == [
        uses.tolist(),
        (2 * uses).tolist(),
    ]
    total = mt.grad(lambda w: mt.vmap(loss, (None, 0))(w, factors).sum())(w)
    assert total.tolist() == (3 * uses).tolist()


@pytest.mark.parametrize(
    "window",
    [
        lambda x: x[1:, :, 1:3],
        lambda x: x[2, 0, None],
        lambda x: x[..., 3],
        lambda x: x[1, 0, 2, ...],
        lambda x: x[:, :, ::2],
        lambda x: x[1:, 0, 1:].T,
        lambda x: x.reshape(-1)[2:6],
        lambda x: x.reshape(2, 6)[:, :2],
    ],
)
def test_a_write_to_a_window_takes_over_its_gradient(window):
    seed = np.arange(1.0, 13).reshape(3, 1, 4)
    old = mt.zeros(3, 1, 4, dtype="float64", requires_grad=True)
    new = mt.zeros(window(seed).shape, dtype="float64", requires_grad=True)
    x = old.clone()
    window(x).copy_(new)
    x.backward(mt.tensor(seed))
    np.testing.assert_array_equal(new.grad, window(seed))
    window(seed)[...] = 0
    np.testing.assert_array_equal(old.grad, seed)

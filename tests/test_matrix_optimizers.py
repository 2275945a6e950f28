"""Muon and Adafactor, whose updates depend on a parameter's shape."""

import copy

import numpy as np
import pytest
from support import leaf
from test_optim import take_steps

import minitensor as mt
from minitensor import optim

both = pytest.mark.parametrize("make", [optim.Muon, optim.Adafactor])
GRADS = np.random.default_rng(0).integers(-8, 8, (6, 5, 3)) / 8


@pytest.mark.parametrize("grad", [GRADS[0], GRADS[0].T])
def test_muon_steps_along_the_nearest_orthogonal_matrix(grad):
    p = leaf(np.zeros(grad.shape), "float32")
    # Unlike the default coefficients, these converge.
    optimizer = optim.Muon([p], lr=1, ns_coefficients=(2, -1.5, 0.5), ns_steps=12)
    u, _, v = np.linalg.svd(grad, full_matrices=False)
    scale = max(1, grad.shape[0] / grad.shape[1]) ** 0.5
    np.testing.assert_allclose(take_steps(optimizer, p, [grad]), -scale * u @ v, atol=0.02)


def test_adafactor_is_exact_for_a_gradient_of_rank_one():
    p = leaf(np.full((2, 3), 4.0), "float32")
    optimizer, grad = optim.Adafactor([p], lr=0.25), np.outer([1e15, -2e15], [1, 3, -5])
    np.testing.assert_allclose(take_steps(optimizer, p, [grad]), 4 - np.sign(grad), rtol=1e-6)
    assert [optimizer.state[p][key].shape for key in ("row_var", "col_var")] == [(2, 1), (1, 3)]


@both
def test_half_precision_resumes_as_the_float32_run_rounded(make):
    p, q = (leaf(np.ones((5, 3)), dtype) for dtype in ("bfloat16", "float32"))
    take_steps(first := make([p], lr=0.1), p, GRADS[:3])
    (second := make([p := copy.deepcopy(p)])).load_state_dict(first.state_dict())
    take_steps(second, p, GRADS[3:])
    take_steps(make([q], lr=0.1), q, GRADS)
    assert second.state[p]["master"].tolist() == q.tolist()


@both
@pytest.mark.parametrize("shape", [(2, 3), (0, 3), (3, 0)])
def test_a_gradient_of_zeros_moves_nothing(make, shape):
    p = leaf(np.ones(shape), "float32")
    assert (take_steps(make([p], weight_decay=0), p, [np.zeros(shape)]) == 1).all()


@both
def test_a_replay_follows_the_options(make):
    def run(wrap):
        p = leaf(np.ones((5, 3)), "float32")
        optimizer = make([p], lr=0.5)

        @wrap
        def step(x):
            optimizer.zero_grad()
            (p * x).sum().backward()
            optimizer.step()

        for number, grad in enumerate(GRADS):
            step(mt.tensor(grad, dtype="float32"))
            changed = (
                {"ns_coefficients": (2, -1.5, 0.1 * number)}
                if make is optim.Muon
                else {"d": 1.0 + number}
            )
            optimizer.param_groups[0].update(changed)
        return p.numpy()

    np.testing.assert_allclose(
        run(lambda f: mt.compile(f, strict=True)), run(lambda f: f), atol=0.01
    )


@pytest.mark.parametrize(
    ("make", "p", "options", "match"),
    [
        (optim.Muon, leaf([1.0]), {}, r"must be a matrix, not of shape \(1,\)"),
        (optim.Muon, leaf([[1j]], "complex64"), {}, "must be real"),
        (optim.Muon, leaf([[1.0]]), {"ns_coefficients": (1, 2)}, "three numbers"),
        (optim.Muon, leaf([[1.0]]), {"adjust_lr_fn": "rms"}, "'original' or"),
        (optim.Muon, leaf([[1.0]]), {"momentum": 2}, "momentum"),
        (optim.Adafactor, leaf([1j], "complex64"), {}, "must be real"),
        (optim.Adafactor, leaf([1.0]), {"beta2_decay": 0.5}, "beta2_decay"),
        (optim.Adafactor, leaf([1.0]), {"eps": 1e-8}, "eps must be a pair"),
        (optim.Adafactor, leaf([1.0]), {"d": 0.5}, "d must be"),
    ],
)
def test_bad_arguments(make, p, options, match):
    with pytest.raises((ValueError, mt.DTypeError), match=match):
        make([p], **options)

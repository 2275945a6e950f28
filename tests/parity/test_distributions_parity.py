"""Distributions have PyTorch's shapes, values and gradients, in float64."""

import itertools

import numpy as np
import pytest
import torch
from distribution_table import TABLE, made

import minitensor as mt

each_distribution = pytest.mark.parametrize("name", TABLE)
ATTRIBUTES = """
    mean mode variance stddev probs logits loc scale covariance_matrix precision_matrix scale_tril
"""


@pytest.fixture(autouse=True)
def wide_constants():
    """PyTorch works out some constants, such as Multinomial's log(n!), in its default dtype."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def assert_same(ours, theirs, leaves=((), ())):
    """The values, and the gradients of a weighted sum of the finite ones."""
    expected = theirs.detach().numpy()
    assert ours.shape == expected.shape
    assert ours.numpy().dtype == expected.dtype
    np.testing.assert_allclose(ours.numpy(), expected, rtol=1e-8, atol=1e-10)
    if leaves[0] and theirs.requires_grad and np.isfinite(expected).all():
        weights = np.random.default_rng(0).normal(size=expected.shape)
        found = mt.autograd.grad(
            (ours * weights).sum(), leaves[0], retain_graph=True, allow_unused=True
        )
        wanted = torch.autograd.grad(
            theirs, leaves[1], torch.tensor(weights), retain_graph=True, allow_unused=True
        )
        for got, grad in zip(found, wanted, strict=True):
            np.testing.assert_allclose(
                0 if got is None else got.numpy(), 0 if grad is None else grad, rtol=1e-6, atol=1e-8
            )


def pair(name, change=lambda x: x):
    (ours, mine), (theirs, other) = (made(lib, name, change) for lib in (mt, torch))
    return ours, theirs, (mine, other)


def compare(ask, ours, theirs, leaves):
    """What PyTorch can answer, we answer alike."""
    try:
        expected = ask(theirs, torch)
    except (NotImplementedError, AttributeError):
        return
    assert_same(ask(ours, mt), expected, leaves)


@each_distribution
@pytest.mark.parametrize("expanded", [False, True])
def test_shapes_values_and_gradients(name, expanded):
    ours, theirs, leaves = pair(name)
    if expanded:
        ours, theirs = ours.expand((5, 2, 3)), theirs.expand((5, 2, 3))
    for key in ("batch_shape", "event_shape", "has_rsample", "has_enumerate_support"):
        assert getattr(ours, key) == getattr(theirs, key)
    assert ours.arg_constraints.keys() == theirs.arg_constraints.keys()
    for key in ("event_dim", "is_discrete"):
        assert getattr(ours.support, key) == getattr(theirs.support, key)
    for shape in [(), (1,), (4, 1), (0,)]:
        drawn = ours.sample(shape)
        assert drawn.shape == theirs._extended_shape(shape)
        assert drawn.numpy().dtype == theirs.sample().numpy().dtype
        assert not drawn.requires_grad
        assert not drawn.size or theirs.support.check(torch.tensor(drawn.numpy())).all()
    for key in ATTRIBUTES.split():
        compare(lambda d, _, key=key: getattr(d, key), ours, theirs, leaves)
    x, p = ours.sample((2,)).numpy(), np.linspace(0.01, 0.99, 6).reshape(2, 3)
    fewer_axes = x[(0,) * (1 + expanded + ("Uniform" not in name))]  # whose supports differ
    questions = [
        lambda d, lib: d.log_prob(lib.tensor(x)),
        lambda d, lib: d.log_prob(lib.tensor(fewer_axes)),
        lambda d, lib: d.entropy(),
        lambda d, lib: d.perplexity(),
        lambda d, lib: d.icdf(lib.tensor(p)),
        lambda d, lib: d.enumerate_support(),
        lambda d, lib: d.enumerate_support(expand=False),
    ]
    for ask in questions[: 4 if "vectors" in name else None]:
        compare(ask, ours, theirs, leaves)
    # PyTorch's incomplete gamma function has no gradient for the concentration.
    compare(
        lambda d, lib: d.cdf(lib.tensor(x)), ours, theirs, ((), ()) if name == "Gamma" else leaves
    )


def test_every_divergence_that_pytorch_has():
    compared = 0
    for first, second in itertools.product(TABLE, repeat=2):
        (p, their_p, of_p), (q, their_q, of_q) = pair(first), pair(second, lambda x: x * 0.9)
        if p.event_shape != q.event_shape:
            continue
        try:
            expected = torch.distributions.kl_divergence(their_p, their_q)
        except NotImplementedError:
            with pytest.raises(NotImplementedError, match="register_kl"):
                mt.distributions.kl_divergence(p, q)
            continue
        leaves = [a + b for a, b in zip(of_p, of_q, strict=True)]
        assert_same(mt.distributions.kl_divergence(p, q), expected, leaves)
        compared += 1
    assert compared > 60


@pytest.mark.parametrize(
    "name", [name for name in mt.distributions.constraints.__all__ if name.islower()]
)
def test_constraints(name):
    arguments = {"independent": None, "less_than": [1], "greater_than": [0], "greater_than_eq": [0]}
    values = np.array(
        [
            [[1, 0], [0, 1]],
            [[2, 0], [-1, 0.5]],
            [[0.5, 0.5], [0.5, 0.25]],
            [[0.25, 0.75], [3, 2]],
            [[-1, 0], [0, 1]],
        ]
    )

    def checked(lib):
        sets = lib.distributions.constraints
        found = getattr(sets, name)
        if name == "independent":
            found = found(sets.simplex, 1)
        elif callable(found):
            found = found(*arguments.get(name, [0, 2]))
        return (
            [found.check(lib.tensor(x)).tolist() for x in values],
            found.event_dim,
            found.is_discrete,
        )

    assert checked(mt) == checked(torch)

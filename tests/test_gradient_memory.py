"""A gradient in another shape becomes `.grad` with no copy, but only if nothing else holds it."""

import numpy as np
import pytest
from support import leaf

import minitensor as mt

VALUES = np.arange(6.0).reshape(2, 3)


def copies(function):
    return [step for step in mt.explain(function).steps if step.op == "astype"]


@pytest.mark.parametrize("batch", [(), (4,)])
def test_the_gradient_of_a_transposed_weight_is_not_copied(batch):
    x, w = mt.ones(*batch, 5, 3, dtype="float64"), leaf(VALUES)
    out = x @ w.T
    assert not copies(lambda: out.backward(mt.ones_like(out)))
    assert w.grad.is_contiguous()
    np.testing.assert_array_equal(w.grad, np.full((2, 3), x.size / 3))


def test_leaves_that_get_one_gradient_in_two_shapes_have_their_own():
    a, b, c = leaf(VALUES), leaf(VALUES.ravel()), leaf(VALUES.reshape(3, 2))
    ((a.flatten() + b + c.flatten()) * b.detach()).sum().backward()
    a.grad.zero_()
    c.grad += 1
    np.testing.assert_array_equal(a.grad, np.zeros((2, 3)))
    np.testing.assert_array_equal(b.grad, VALUES.ravel())
    np.testing.assert_array_equal(c.grad, VALUES.reshape(3, 2) + 1)


class Holding(mt.autograd.Function):
    held = None

    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return Holding.held


@pytest.mark.parametrize("way", ["seed", "hook", "function"])
@pytest.mark.parametrize("wrap", [lambda f: f, mt.compile], ids=["eager", "compiled"])
def test_a_gradient_that_the_user_holds_is_copied(way, wrap):
    x, flatten = leaf(VALUES), wrap(lambda x: x.flatten() + 1)
    held = Holding.held = mt.tensor(VALUES).flatten()
    for _ in range(4):
        out = flatten(x)
        if way == "hook":
            out.register_hook(lambda grad: held)
        out = Holding.apply(out) if way == "function" else out
        out.backward(held if way == "seed" else mt.ones_like(out))
    np.testing.assert_array_equal(x.grad, 4 * VALUES)
    np.testing.assert_array_equal(held, VALUES.ravel())


def test_a_recorded_gradient_does_not_share_what_its_graph_saved():
    x = leaf(VALUES)
    (slope,) = mt.autograd.grad(mt.exp(x.flatten()).sum(), x, create_graph=True)
    (bend,) = mt.autograd.grad(slope.sum(), x, retain_graph=True)
    bend.zero_()
    np.testing.assert_allclose(mt.autograd.grad(slope.sum(), x)[0], np.exp(VALUES))

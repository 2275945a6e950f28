"""Random programs of views, ops and writes: each transform agrees with plain calls."""

import numpy as np
from hypothesis import assume, given, settings
from test_properties import STEPS, run

import minitensor as mt

X, Y = np.random.default_rng(0).uniform(-1, 1, (2, 3, 2, 2))


def close(actual, expected, tolerance=1e-10):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_allclose(a.numpy(), b.numpy(), tolerance, tolerance)


@settings(max_examples=25)
@given(STEPS)
def test_a_program_under_each_transform(steps):
    def f(x, y):
        return mt.stack(run(mt, steps, x, y))

    def gradient(f):
        return mt.grad(lambda x, y: f(x, y).sin().sum(), (0, 1))

    def pairs(f):
        return mt.vmap(mt.vmap(f, (None, 0)), (0, None))

    def looped(f):
        return lambda x, y: mt.stack([mt.stack([f(a, b) for b in y]) for a in x])

    x, y, step = mt.tensor(X), mt.tensor(Y), 1e-6
    close([pairs(f)(x, y)], [looped(f)(x, y)])
    try:
        expected = gradient(looped(f))(x, y)
    except mt.AutogradError:  # the program writes over what a rule needs
        assume(False)
    close(gradient(pairs(f))(x, y), expected)
    of_x, of_y = pairs(gradient(f))(x, y)
    close([of_x.sum(1), of_y.sum(0)], expected)
    close(gradient(pairs(lambda x, y: mt.autograd.checkpoint(f, x, y)))(x, y), expected)
    above, below = (looped(f)(x + h * y, y - h * x) for h in (step, -step))
    close([mt.jvp(pairs(f), (x, y), (y, -x))[1]], [(above - below) / (2 * step)], 1e-6)

import math

import numpy as np
import pytest
from support import FLOATING, REAL, assert_close, leaf

import minitensor as mt
from minitensor.nn.utils import clip_grad_norm_, clip_grad_value_


def with_grad(values, dtype="float64"):
    p = leaf(np.zeros(np.shape(values)), dtype)
    p.grad = mt.tensor(values, dtype=dtype)
    return p


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize(("order", "norm"), [(2, 13), (1, 19), (math.inf, 12)])
def test_the_norm_is_of_all_the_gradients_together(dtype, order, norm):
    a, b = with_grad([3, -4], dtype), with_grad(12, dtype)
    params, grad = [a, b, a, leaf([1.0]), with_grad([], dtype)], a.grad
    assert clip_grad_norm_(params, 20, order).item() == pytest.approx(norm, rel=1e-6)
    assert grad.tolist() == [3, -4]
    assert clip_grad_norm_(iter(params), 2, order).item() == pytest.approx(norm, rel=1e-6)
    assert_close(grad, np.array([3, -4]) * 2 / (norm + 1e-6))
    assert_close(b.grad, 24 / (norm + 1e-6))


@pytest.mark.parametrize(("dtype", "size"), [("float16", 2.0**15), ("float32", 2.0**100)])
def test_the_norm_does_not_overflow(dtype, size):
    p = with_grad([size] * 16, dtype)
    assert clip_grad_norm_(p, 1).item() == 4 * size
    assert_close(p.grad, [0.25] * 16)


@pytest.mark.parametrize("bad", [math.inf, math.nan])
def test_a_norm_that_is_not_finite(bad):
    good, p = with_grad([5.0]), with_grad([bad])
    with pytest.raises(RuntimeError, match=str(bad)):
        clip_grad_norm_([good, p], 1, error_if_nonfinite=True)
    assert good.grad.item() == 5
    assert str(clip_grad_norm_([good, p], 1).item()) == str(bad)
    assert clip_grad_norm_([], 1).item() == 0


@pytest.mark.parametrize("dtype", REAL)
def test_values_are_clipped(dtype):
    p = with_grad([-3, 0.25, math.inf, math.nan], dtype)
    clip_grad_value_([p, leaf([1.0])], 0.5)
    np.testing.assert_array_equal(p.grad.tolist(), [-0.5, 0.25, 0.5, math.nan])


@pytest.mark.parametrize("clip", [clip_grad_norm_, clip_grad_value_])
def test_bad_arguments_change_nothing(clip):
    p, stretched = with_grad([5.0]), leaf([1.0, 1.0])
    stretched.grad = mt.broadcast_to(mt.ones((), dtype="float64"), (2,))
    for params, limit, error in [
        ([p], -1, ValueError),
        ([p], math.nan, ValueError),
        ([p], "1", TypeError),
        (mt.nn.Linear(1, 1), 1, TypeError),
        ([p, stretched], 1, ValueError),
    ]:
        with pytest.raises(error, match=clip.__name__):
            clip(params, limit)
    with pytest.raises(mt.DTypeError, match="clip_grad_norm_"):
        clip_grad_value_([p, with_grad([1j], "complex64")], 1)
    assert p.grad.item() == 5


@pytest.mark.parametrize("clip", [clip_grad_norm_, clip_grad_value_])
def test_a_used_up_generator_is_noticed(clip):
    parameters = mt.nn.Linear(1, 1).parameters()
    clip(parameters, 1)
    with pytest.warns(UserWarning, match="used up") as caught:
        clip(parameters, 1)
    assert caught[0].filename == __file__

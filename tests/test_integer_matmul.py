"""Products of integers are exact, and wrap around as NumPy's do."""

import numpy as np
import pytest

import minitensor as mt
from minitensor.nn import functional as F

SHAPES = [
    ((70, 131), (131, 300)),
    ((3, 1, 65, 9), (2, 9, 17)),
    ((130, 200), (200, 1)),
    ((200,), (200, 130)),
    ((5, 0), (0, 7)),
]


def any_values(shape, dtype):
    limits, rng = np.iinfo(dtype), np.random.default_rng(sum(shape))
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint64"])
def test_any_shape_and_layout(dtype):
    for left, right in SHAPES:
        a, b = any_values(left, dtype), any_values(right, dtype)
        x, y = mt.tensor(a), mt.tensor(b)
        np.testing.assert_array_equal((x @ y).numpy(), a @ b, strict=True)
        np.testing.assert_array_equal((x[..., ::2] @ y[..., ::2, :]), a[..., ::2] @ b[..., ::2, :])
        if x.ndim > 1:
            np.testing.assert_array_equal(y.mT @ x.mT, b.mT @ a.mT)


@pytest.mark.parametrize("compiled", [False, True])
def test_with_a_bias_and_a_later_op(compiled):
    def layer(x, weight, bias):
        return F.linear(x, weight, bias) * 3

    a, b, c = (any_values(shape, "int64") for shape in [(70, 131), (300, 131), (300,)])
    function = mt.compile(layer) if compiled else layer
    for _ in range(3):
        np.testing.assert_array_equal(function(*map(mt.tensor, (a, b, c))), (a @ b.T + c) * 3)


@pytest.mark.usefixtures("python_kernels")
def test_as_plain_python():
    a, b = any_values((3, 70), "int16"), any_values((70, 5), "int16")
    np.testing.assert_array_equal(mt.tensor(a) @ mt.tensor(b), a @ b)
